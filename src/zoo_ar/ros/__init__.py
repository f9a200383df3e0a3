"""The ROS boundary: conversions and the base of every node."""
