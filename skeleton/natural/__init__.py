"""Posing that knows the body. A body's axes are X to its left, Y to its back and Z up."""
