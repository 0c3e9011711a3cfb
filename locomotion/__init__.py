"""Legged motion on arrays; nothing here knows Blender.

Arrays follow `maths`: components first, frames (F) last. Z is up. Lengths are world units, and every threshold
is a share of `size`, the length of a leg. A creature's own space has X forwards, Y to its left, and its origin
on the floor between its hips.
"""
