"""Where an elbow or a knee points, for a limb in any direction.

Vectors (3, ...) are in the chest's or the pelvis's axes, mirrored to the left side. A pole that is given for one
direction is carried to any other by the shortest turn. That has one direction with no answer, the opposite one, which
is put where no limb can point. People's elbows then differ from the carried pole by a swivel that is fitted.

The fit is `tools/fit_elbows.py`, on captures from mocap.cs.cmu.edu, a database created with funding from NSF
EIA-0196217, and from the Open Motion Project by ACCAD, The Ohio State University (CC BY 3.0).
"""

from __future__ import annotations

import numpy as np

from ...maths.vectors import Array, across, dot, unit

ARM_DIRECTION = unit(np.array([[0.45], [-0.75], [-0.4]]))
ARM_POLE = unit(across(np.array([[0.0], [0.0], [-1.0]]), ARM_DIRECTION))
SWIVEL = (0.95, -0.47, 0.48, 0.22)  # radians


def carried_pole(direction: Array, pole: Array, to: Array) -> Array:
    """The `pole` of a limb that lies along `direction`, once the limb lies along `to`. All are unit vectors."""
    carried: Array = pole - (direction + to) * (dot(pole, to) / (1 + 1e-9 + dot(direction, to)))
    return carried


def swivel_terms(wrist: Array) -> Array:
    """What `SWIVEL` weighs (4, ...), for a wrist at that place from the shoulder, in arm lengths."""
    return np.concatenate([np.ones((1, *wrist.shape[1:])), wrist])


def elbow_swivel(wrist: Array) -> Array:
    """The turn about the arm from the carried pole to where people hold their elbow."""
    return dot(np.array(SWIVEL), swivel_terms(wrist))
