"""Vectors, rotations, signals and polylines on numpy arrays. Nothing here knows a joint.

Components come first and the batch comes last: vectors are (3, ..., B), rotations (3, 3, ..., B).
One item is a batch of one. Angles are radians.
"""
