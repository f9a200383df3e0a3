"""Tells who is down, from silhouettes under a fixed camera."""
