"""Shared base of the zoo_ar nodes: values, geometry, video, OpenGL and the ROS boundary."""
