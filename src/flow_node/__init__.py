"""Dense optical flow with the camera's own motion removed."""
