"""Overlap: each link of a chain trails its own motion on a damped spring, the further out the longer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import from_vector, to_vector
from ..maths.vectors import Array, cross, multiply, norm, transpose, unit
from .blend import made_legal
from .tree import Tree

_DAMPING = 0.6  # of the critical: it overshoots by about a tenth, once
_SPREAD = 1.0  # of the lag: how much longer the tip's end trails than the root's
_WIDEST = np.radians(120)  # that a link may trail by, so that a fast spin does not wind the chain up


@dataclass(frozen=True)
class Swing:
    """A chain's motion in the world at `times` (F,), in seconds.

    `frames` (3, 3, J, F) are its joints' rotations, `links` (3, J, F) lead on from each, and `root` is (3, F).
    If it loops, `lap` (3, 3) is how far the chain's parent has turned by the last frame.
    """

    times: Array
    frames: Array
    links: Array
    root: Array
    lap: Array | None = None


def trailing(swing: Swing, lag: float, turns_only: bool = False) -> Array:
    """(3, J, F): by what rotation vector, in the world, each link is behind. It starts in step, unless it loops.

    In a steady swing the tip is `lag` seconds late or, with `turns_only`, its rotation is. When the root speeds up or
    slows down the links are thrown about, but steady travel leaves them be. The springs are solved exactly for motion
    that is even between the frames, so the frame rate makes no difference.
    """
    if len(swing.times) < 2:
        return np.zeros(swing.links.shape)
    lengths, steps = norm(swing.links).mean(-1), np.diff(swing.times)
    length = max(float(lengths.sum()), 1e-30)
    delays = 1 + _SPREAD * ((lengths.cumsum() - lengths / 2) / length - 0.5)
    frequency = (2 * _DAMPING / (lag * delays / (delays[-1] if turns_only else 1)))[:, None]
    pole = frequency * complex(-_DAMPING, np.sqrt(1 - _DAMPING**2))
    spin = to_vector(multiply(swing.frames[..., 1:], transpose(swing.frames[..., :-1]))) / steps
    travel = np.diff(swing.root) / steps / length
    kicks = -_changes(spin, swing.lap) - cross(unit(swing.links[..., :-1]), _changes(travel, swing.lap)[:, None])
    decay = np.exp(pole * steps)
    pushes = kicks * decay - 2 * _DAMPING * frequency * spin * (decay - 1) / pole
    state = np.zeros(swing.links.shape, complex)
    for step in range(len(steps)):
        state[..., step + 1] = state[..., step] * decay[:, step] + pushes[..., step]
    if swing.lap is not None:  # add the start that comes round again
        fading = np.exp(pole * (swing.times - swing.times[0]))
        start = np.linalg.solve(swing.lap - fading[:, -1, None, None] * np.eye(3), state[..., -1].T[..., None])
        state += start.transpose(1, 0, 2) * fading
    behind = state.imag / pole.imag
    return np.asarray(behind / (1 + (norm(behind) / _WIDEST) ** 4) ** 0.25)


def _changes(speeds: Array, lap: Array | None) -> Array:
    """How much each step's speed (3, ..., F - 1) differs from that of the step before."""
    before = speeds[..., :1] if lap is None else np.tensordot(lap.T, speeds[..., -1:], 1)
    return np.diff(speeds, prepend=before)


def lagged(tree: Tree, behind: Array) -> Array:
    """The rotations (3, 3, J, B) that turn each link by `behind` (3, J, B), in solve space, within the limits."""
    wanted = multiply(from_vector(behind), tree.pose(tree.rotations).frames)
    rotations, frame = tree.rotations.copy(), None
    for joint, limit in enumerate(tree.limits):
        rest = tree.rests[:, :, joint] if frame is None else multiply(frame, tree.rests[:, :, joint])
        if not limit.fixed:
            turn = multiply(transpose(rest), wanted[:, :, joint])
            rotations[:, :, joint] = turn if limit.is_free else made_legal([limit], turn[:, :, None])[:, :, 0]
        frame = multiply(rest, rotations[:, :, joint])
    return rotations
