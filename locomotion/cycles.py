"""Which frames of a clip to use: not an added T-pose, and for a cycle the stretch that repeats best."""

from __future__ import annotations

import numpy as np

from ..maths.signals import rate
from ..maths.vectors import Array, norm


def stray_first_frame(joints: Array) -> bool:
    """Whether the first frame of `joints` (3, N, F) is a pose apart, such as an added T-pose."""
    steps = norm(np.diff(joints[..., :12])).max(0)
    return len(steps) > 3 and bool(
        steps[0] > 5 * np.median(steps[1:]) and steps[0] > 0.08 * np.ptp(joints[..., 0], axis=1).max()
    )


def best_loop(joints: Array, size: float, shortest: float) -> tuple[int, int]:
    """The two frames of `joints` (3, N, F), given from the hips, between which a clip repeats best."""
    step = max(1, joints.shape[-1] // 400)
    poses = np.concatenate([joints, rate(joints) * shortest / 4]).reshape(-1, joints.shape[-1])[:, ::step] / size
    squares = (poses * poses).sum(0)
    apart = np.sqrt(np.maximum(squares[:, None] + squares - 2 * poses.T @ poses, 0) / joints.shape[1])
    length = (np.arange(len(squares)) - np.arange(len(squares))[:, None]) * step
    # A pause matches itself, but goes nowhere.
    moved = np.concatenate([[0], norm(np.diff(poses)).cumsum()])
    cost = np.where(
        length >= min(shortest, length.max()), (apart + 0.01) / np.maximum(moved - moved[:, None], 1e-9) ** 0.5, np.inf
    )
    first, last = np.unravel_index(cost.argmin(), cost.shape)
    return int(first) * step, int(last) * step
