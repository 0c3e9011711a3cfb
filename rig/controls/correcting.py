"""Closes what gaps are left once controls are roughly in place, by least squares on the rig as Blender evaluates it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array
from .rehearsal import Channel, Rehearsal, rotation_in, turn_vector

_NEAR = 2e-4  # of the size
_LEVER = 0.25  # of the size: the length at which an angle counts as a gap
_PROBE, _LONGEST = 0.004, 0.5  # radians, or shares of the size
_MOST_MODELS, _MOST_STEPS = 8, 8
_DAMPING = 1e-5
_NO_EFFECT = 3e-3
_YIELDING = 0.02


@dataclass(frozen=True)
class Aim:
    """The point `reach` along a bone should be at `position` (3,), and the bone have `rotation` (3, 3) if one is given.

    Both are in the armature. It may be `slack` times as far off as others, and one that `yields` gives way to them.
    `handle` is the IK control that carries it, if one does.
    """

    bone: str
    reach: float
    position: Array
    rotation: Array | None = None
    yields: bool = False
    slack: float = 1.0
    handle: str = ""

    def error(self, rehearsal: Rehearsal, size: float) -> Array:
        """(3 or 6,), in shares of the size."""
        own = rehearsal.matrix(self.bone)
        gap: Array = (self.position - own[:3, 3] - own[:3, 1] * self.reach) / size
        if self.rotation is None:
            return gap
        return np.concatenate([gap, _LEVER * turn_vector(self.rotation @ rotation_in(own[:3, :3]).T)])

    def is_met(self, rehearsal: Rehearsal, size: float) -> bool:
        return bool(np.linalg.norm(self.error(rehearsal, size)) < _NEAR * self.slack)


def correct(rehearsal: Rehearsal, aims: Sequence[Aim], stages: Sequence[Sequence[Channel]], size: float) -> None:
    """Change the channels of each stage in turn, as little as will do, until the aims are met."""
    for aim in aims:
        _lead(rehearsal, aim, size)
    for channels in stages:
        _descend(rehearsal, aims, channels, size, 1.0)
    firm = [aim for aim in aims if not aim.yields]
    if stages and len(firm) < len(aims) and not all(aim.is_met(rehearsal, size) for aim in firm):
        _descend(rehearsal, aims, stages[-1], size, _YIELDING)


def _lead(rehearsal: Rehearsal, aim: Aim, size: float) -> None:
    """Blender's IK stops a hair short of its target, which is made up for by moving that on."""
    if aim.handle and not aim.is_met(rehearsal, size):
        error, kept = aim.error(rehearsal, size), rehearsal.get([Channel(aim.handle, "location")])
        rehearsal.shift(aim.handle, error[:3] * size)
        if np.linalg.norm(aim.error(rehearsal, size)[:3]) > np.linalg.norm(error[:3]) / 2:
            rehearsal.set(kept)


def _descend(rehearsal: Rehearsal, aims: Sequence[Aim], channels: Sequence[Channel], size: float, give: float) -> None:
    """Gauss-Newton. An evaluation for each axis makes a model, which each step's outcome then amends (Broyden)."""
    axes = [(channel, axis) for channel in channels for axis in rehearsal.axes(channel)]

    def error() -> Array:
        return np.concatenate([aim.error(rehearsal, size) * (give if aim.yields else 1) for aim in aims])

    def take(step: Array) -> None:
        vectors: dict[Channel, Array] = {}
        for (channel, axis), amount in zip(axes, step, strict=True):
            if amount:
                vectors.setdefault(channel, np.zeros(3))[axis] = amount * (size if channel.name == "location" else 1)
        for channel, vector in vectors.items():
            rehearsal.nudge(channel, vector)

    def is_done() -> bool:
        return all(aim.is_met(rehearsal, size) for aim in aims)

    for attempt in range(_MOST_MODELS if axes else 0):
        if is_done():
            return
        now, kept, columns = error(), rehearsal.get(channels), []
        probe = _PROBE * (-1) ** attempt  # a limb at full reach answers to one side only
        for step in np.eye(len(axes)) * probe:
            take(step)
            columns.append((now - error()) / probe)
            rehearsal.set(kept)
        model, first, share = np.array(columns).T, float(now @ now), 1.0
        used = np.linalg.norm(model, axis=0) > _NO_EFFECT * give
        model = model * used
        for _ in range(_MOST_STEPS):
            damping = (_DAMPING * give**2 + 0.05 * float(now @ now)) / share**2
            step = np.linalg.solve(model.T @ model + damping * np.eye(len(axes)), model.T @ now)
            if np.abs(step).max() < 1e-7:
                break
            step *= share * min(1, _LONGEST / np.abs(step).max())
            take(step)
            if (after := error()) @ after >= now @ now:
                rehearsal.set(kept)
                share /= 3
                continue
            if is_done():
                return
            model += np.outer(now - after - model @ step, step) / (step @ step)
            now, kept, share = after, rehearsal.get(channels), min(1.0, 2 * share)
        if attempt and now @ now > 0.9 * first:
            return
