"""Finds the belt of a cycle: the velocity of the floor, as feet show it that run on the spot or at the wrong speed.

Lengths are in leg lengths and speeds in leg lengths a second. Markers (3, L, K, F) are K points of each sole.
"""

from __future__ import annotations

import numpy as np

from ...maths.signals import smooth
from ...maths.vectors import Array, dot, flat, norm, unit

_SLOWEST = 0.05
_SHORTEST_STEP, _LOWEST_STEP = 0.12, 0.015


def find_belt(velocity: Array, heights: Array, body: Array, fps: float, loops: bool) -> Array:
    """(3, F); zero unless the feet step in a cycle. `heights` (L, K, F) count from each marker's own lowest.

    `velocity` is the markers', and `body` (3, F) that of the hips.
    """
    count, under_body = heights.shape[-1], flat(velocity - body[:, None, None])
    back = _way_back(under_body.mean(2), heights.mean(1), body, fps)
    if back is None:
        return np.zeros((3, count))
    low = (heights < 0.03) & (dot(under_body, back[:, None, None]) > 0)
    usual = np.median(flat(velocity)[:, low], 1, keepdims=True) if low.any() else np.zeros((3, 1))
    reach = max(int(0.6 * fps), 2)
    centres, found = np.arange(0, count, max(reach // 2, 1)), []
    for centre in centres.tolist():
        window = slice(max(min(centre - reach, count - 2 * reach), 0), max(centre + reach, 2 * reach))
        chosen = velocity[..., window][:, low[..., window]]
        found.append(np.median(chosen, 1) if chosen.shape[1] else usual[:, 0])
    belt = flat(smooth(np.array([np.interp(np.arange(count), centres, row) for row in np.array(found).T]), reach))
    if (loops or count < 2 * fps) and np.median(norm(belt - usual)) < 0.5 * norm(usual)[0]:
        belt = usual.repeat(count, 1)
    return belt if np.median(norm(belt)) > _SLOWEST * (1 + np.median(norm(body))) else 0 * belt


def _way_back(velocity: Array, heights: Array, body: Array, fps: float) -> Array | None:
    """(3, F): the way that feet go under the body while they are low, if nearly all of them keep stepping so.

    `velocity` (3, L, F) is theirs under the body. A step goes back low and comes forward high; a sway does not.
    """
    lowness, speed = heights.mean(1, keepdims=True) - heights, norm(velocity)
    usual = float(np.sqrt((speed**2).mean()))
    back = unit((velocity * lowness).sum((1, 2))[:, None]).repeat(heights.shape[1], 1)
    if np.median(norm(smooth(body, fps))) > 0.25 * usual:
        back = -unit(body)
    going = dot(velocity, back[:, None])
    agreement = (going * lowness).mean(1) / np.maximum(np.sqrt((speed**2).mean(1)) * lowness.std(1), 1e-9)
    strides = np.ptp((going - going.mean(1, keepdims=True)).cumsum(1), axis=1) / fps
    steps = (agreement > 0.25) & (strides > _SHORTEST_STEP) & (np.ptp(heights, axis=1) > _LOWEST_STEP)
    # In a cycle, some foot is on its way back nearly all the time.
    is_steady = np.mean(smooth(going.max(0), 0.1 * fps) > 0.2 * usual) > 0.7
    return back if steps.mean() > 0.7 and is_steady else None
