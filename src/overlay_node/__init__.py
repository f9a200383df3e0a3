"""Draws the video and its labels into both eyes."""
