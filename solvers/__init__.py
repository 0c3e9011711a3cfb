"""Inverse kinematics on a solver-neutral chain of rigid joints. `solve.py` is the way in.

Arrays follow `maths`. J counts joints, and B the poses that are solved side by side.
"""
