"""Publishes the headset's stereo frames, calibration and pose."""
