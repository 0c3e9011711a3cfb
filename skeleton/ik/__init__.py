"""Inverse kinematics on a clip: states bones as the rigid chains of `solvers`, and takes the poses back."""
