"""Inverse kinematics on numpy arrays; nothing here knows Blender.

Components come first and the batch comes last: vectors are (3, ..., B), rotations (3, 3, ..., B).
J counts joints. One pose is a batch of one. Angles are radians.
"""
