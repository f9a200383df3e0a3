"""Calibration, training, experiments and offline analysis for posture_node."""
