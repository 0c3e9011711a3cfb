"""Refuses motion that no pose can be computed from, naming the place at fault."""

from collections.abc import Iterable

import numpy as np

from ...errors import Code, SurefootError
from ...maths.vectors import Array, determinant
from .channels import Place
from .motion import Motion

_FLAT = "has a scale of zero. Give it, and its parents, a scale other than zero"


def check_transforms(
    subject: str, motion: Motion, bases: Iterable[Place], frames: Iterable[Place], points: Iterable[Place] = ()
) -> None:
    """`bases` and the matrices of `frames` must be numbers and have volume; `points` need only be numbers."""
    solid = [step for place in frames for step in (Place(place.ob), place)]
    for place in bases:
        basis = motion.bases[place]
        _check_numbers(subject, motion, place, basis.location, basis.values, basis.scale)
        if np.count_nonzero(thin := np.abs(basis.scale) < 1e-9):
            _refuse(subject, motion, place, thin, _FLAT)
    for place in dict.fromkeys(solid + [step for point in points for step in (Place(point.ob), point)]):
        matrix = motion.matrices[place]
        _check_numbers(subject, motion, place, matrix.origin, matrix.linear)
        if place in solid and np.count_nonzero(thin := np.abs(determinant(matrix.linear)) < 1e-24):
            _refuse(subject, motion, place, thin, _FLAT)


def _check_numbers(subject: str, motion: Motion, place: Place, *parts: Array) -> None:
    for part in parts:
        if np.count_nonzero(finite := np.isfinite(part)) < part.size:
            _refuse(
                subject, motion, place, ~finite, "has a transform that is not a number. Fix its keys or its parent's"
            )


def _refuse(subject: str, motion: Motion, place: Place, bad: Array, fault: str) -> None:
    frame = motion.frames[bad.reshape(-1, bad.shape[-1]).any(0).argmax()]
    raise SurefootError(f"{subject}: on frame {frame:g}, {place} {fault}.", Code.BAD_TRANSFORM)
