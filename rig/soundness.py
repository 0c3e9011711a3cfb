"""Refuses motion that no pose can be computed from, naming the place at fault."""

from collections.abc import Iterable

import numpy as np

from ..errors import SurefootError
from ..solvers.vectors import Array, determinant
from .channels import Place
from .sampling import Motion


def check_sound(
    subject: str, motion: Motion, bases: Iterable[Place], frames: Iterable[Place], points: Iterable[Place] = ()
) -> None:
    """`bases` and the matrices of `frames` must be numbers and have volume; `points` need only be numbers."""

    def refuse(place: Place, bad: Array, fault: str) -> None:
        frame = motion.frames[bad.reshape(-1, bad.shape[-1]).any(0).argmax()]
        raise SurefootError(f"{subject}: on frame {frame:g}, {place} {fault}.")

    def check_numbers(place: Place, *parts: Array) -> None:
        for part in parts:
            if not np.isfinite(part).all():
                refuse(place, ~np.isfinite(part), "has a transform that is not a number. Fix its keys or its parent's")

    flat = "has a scale of zero. Give it, and its parents, a scale other than zero"
    for place in bases:
        basis = motion.bases[place]
        check_numbers(place, basis.location, basis.values, basis.scale)
        if np.abs(basis.scale).min() < 1e-9:
            refuse(place, np.abs(basis.scale) < 1e-9, flat)
    solid = dict.fromkeys(step for place in frames for step in (Place(place.ob), place))
    for place in solid | dict.fromkeys(step for place in points for step in (Place(place.ob), place)):
        matrix = motion.matrices[place]
        check_numbers(place, matrix.origin, matrix.linear)
        if place in solid:
            thin = np.abs(determinant(matrix.linear)) <= 1e-9 * np.abs(matrix.linear).max((0, 1)) ** 3
            if thin.any():
                refuse(place, thin, flat)
