"""Finds animals, names them, tracks them and reads their actions."""
