"""Gives a solved limb its overlap."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.signals import cover
from ...maths.vectors import Array, clip, multiply, unapply
from ...solvers.lag import Swing, lagged
from ...solvers.limits import FIXED
from ...solvers.obstacles import Obstacle
from .limb_clip import LimbClip

_TRIES = 8  # shares of the lag that are tried against obstacles


def swing_of(limbs: Sequence[LimbClip], fps: float, loop: bool) -> Swing:
    """Of one limb on runs of frames, each of which starts on the last frame of the one before."""
    runs = []
    for index, limb in enumerate(limbs):
        (tree, point), to_world = limb.model, limb.space.inverted().widened(limb.count)
        pose, parent = tree.pose(tree.rotations), nearest_rotation(to_world.linear)
        links = np.concatenate([tree.offsets[:, 1:], point[:, None]], 1)
        links = np.einsum("abn,bcjn,cjn->ajn", to_world.linear, pose.frames, links)
        parts = limb.clip.frames / fps, multiply(parent[:, :, None], pose.frames), links, to_world.origin, parent
        runs.append([part[..., min(index, 1) :] for part in parts])
    times, frames, links, root, parent = (np.concatenate(parts, -1) for parts in zip(*runs, strict=True))
    return Swing(times, frames, links, root, parent[..., -1] @ parent[..., 0].T if loop else None)


def trailed(limb: LimbClip, behind: Array, share: Array, riding: Set[int]) -> LimbClip:
    """With its links turned by `share` (F,) of `behind` (3, J, F), in the world. The `riding` joints do not bend."""
    tree, parent = limb.model[0], widen(nearest_rotation(limb.space.inverted().linear), limb.count)
    limits = tuple(FIXED if joint in riding else limit for joint, limit in enumerate(tree.limits))
    rotations = lagged(replace(tree, limits=limits), unapply(parent[:, :, None], behind * share))
    return limb.turned(np.where(share > 0, limb.posed_like(rotations).rotations, limb.rotations))


def depths(limb: LimbClip, obstacles: Sequence[Obstacle]) -> Array:
    """(links, F): how deep each link is in the obstacles, which are in the world."""
    joints = [*(limb.clip.world(bone.name).origin for bone in limb.bones), limb.tip.origin]
    points = np.stack([widen(joint, limb.count) for joint in joints], 1)
    return np.asarray(np.max([obstacle.overlap(points)[0] for obstacle in obstacles], 0))


def clear_share(limb: LimbClip, behind: Array, riding: Set[int], obstacles: Sequence[Obstacle], slack: Array) -> Array:
    """(F,): how much of `behind` the limb can take before it is over `slack` (F,) deeper in an obstacle."""
    allowed, is_clear = depths(limb, obstacles) + slack, []
    for step in range(1, _TRIES + 1):
        tried = trailed(limb, behind, np.full(limb.count, step / _TRIES), riding)
        is_clear.append((depths(tried, obstacles) <= allowed).all(0))
    return np.asarray(np.cumprod(is_clear, 0).mean(0))


def eased_share(most: Array, radius: float, loop: bool) -> Array:
    """A share (F,) that is nowhere above `most`, and changes smoothly over `radius` frames."""
    if not loop or len(most) < 2:
        return clip(1 - cover(1 - most, radius), 0, 1)
    lap = len(most) - 1
    return eased_share(np.tile(most[:-1], 3), radius, False)[lap + np.arange(lap + 1) % lap]
