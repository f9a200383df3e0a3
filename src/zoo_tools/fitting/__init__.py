"""Fits a skinned body to calibrated silhouettes: the thesis's appendices A to C."""
