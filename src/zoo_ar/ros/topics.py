"""The graph's topics, all relative, and its frames."""

LEFT, RIGHT = "hmd/left/image_raw", "hmd/right/image_raw"
LEFT_INFO, RIGHT_INFO = "hmd/left/camera_info", "hmd/right/camera_info"
POSE = "hmd/pose"
FLOW, CAMERA_MOTION = "flow/image", "flow/camera_motion"
DETECTIONS, ACTIONS = "animals/detections", "animals/actions"
DETECTIONS_3D, MARKERS = "animals/detections_3d", "animals/markers"
LABEL_INFO = "animals/label_info"
OVERLAY = "overlay/image"

WORLD_FRAME, HEAD_FRAME = "odom", "hmd_link"
LEFT_FRAME, RIGHT_FRAME = "hmd_left_optical_frame", "hmd_right_optical_frame"
