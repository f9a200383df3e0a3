"""The graph's topics, all relative, and its frames."""

LEFT, RIGHT = "hmd/left/image_raw", "hmd/right/image_raw"
LEFT_INFO, RIGHT_INFO = "hmd/left/camera_info", "hmd/right/camera_info"
POSE = "hmd/pose"
FLOW, CAMERA_MOTION = "flow/image", "flow/camera_motion"
DETECTIONS, ACTIONS = "animals/detections", "animals/actions"
DETECTIONS_3D, MARKERS = "animals/detections_3d", "animals/markers"
PROPOSALS = "animals/proposals"
LABEL_INFO = "animals/label_info"
ENABLE = "animals/enable"
POSTURES, DOWN = "posture/detections", "posture/down"
OVERLAY = "overlay/image"
FLOW_DEBUG, MOTION_DEBUG = "flow/debug_image", "animals/debug_image"
COMPRESSED = "/compressed"
"""The end of a topic that carries CompressedImage, as image_transport names it."""

WORLD_FRAME, HEAD_FRAME = "odom", "hmd_link"
LEFT_FRAME, RIGHT_FRAME = "hmd_left_optical_frame", "hmd_right_optical_frame"


def info_topic(image: str) -> str:
    """The camera_info that stands beside an image topic."""
    namespace, slash, _ = image.removesuffix(COMPRESSED).rpartition("/")
    return f"{namespace}{slash}camera_info" if image else ""
