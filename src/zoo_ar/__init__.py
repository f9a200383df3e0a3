"""Shared base of the zoo_ar nodes: values, geometry, video, OpenGL and the ROS boundary."""

import os

# OpenCV and FFmpeg read these as they load. A fault is reported once, as a ZooError, not by them.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
