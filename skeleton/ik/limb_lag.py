"""Gives a solved limb its overlap."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, multiply, unapply
from ...solvers.lag import Swing, lagged
from ...solvers.limits import FIXED
from .limb_clip import LimbClip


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
