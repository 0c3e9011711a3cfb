"""Finds a pose in which a creature can be read, and builds a stance where its rest pose is none."""
