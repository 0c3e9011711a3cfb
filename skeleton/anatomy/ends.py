"""Where a last bone really ends. glTF and FBX store no tails, so importers make them up."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from bpy.types import Bone, Object

from ...maths.affine import Affine
from ...maths.vectors import Array, Y, norm
from ...rig.ik.hints import tail_meets_child
from ...rig.scene.scratch_rig import ScratchRig
from ...rig.scene.selection import is_end_marker
from ...rig.scene.skin import far_end, skin_points
from .symmetry import Skeleton

_ASIDE = 0.1  # how far a joint may lie beside a bone's axis, as a share of how far it lies along it


def has_true_tail(bone: Bone) -> bool:
    """Importers give a last bone its parent's length, or a stub, pointing anywhere."""
    if bone.children:
        return tail_meets_child(bone)
    parent = bone.parent
    return parent is not None and (bone.use_connect or (tail_meets_child(parent) and not _copies_length(bone)))


def _copies_length(bone: Bone) -> bool:
    return abs(bone.length - bone.parent.length) <= 1e-4 * bone.length


def gaps_to_end(bone: Bone, world: Affine, points: Array) -> Array:
    """(N,): how far points (3, N) are from where the bone may end, with `world` as its matrix.

    A last bone whose length is in doubt may end at any joint that it points at.
    """
    gaps = norm(points - world.carry(Y * bone.length))
    if bone.children or not bone.parent or is_end_marker(bone) or (has_true_tail(bone) and not _copies_length(bone)):
        return gaps
    along, link = world.inverted().carry(points)[1], (bone.head_local - bone.parent.head_local).length
    ends = world.carry(Y * along)
    aside = norm(points - ends)
    fits = (along > 0.25 * link) & (along < 2.5 * link) & (aside < _ASIDE * norm(ends - world.origin))
    return np.where(fits, aside, np.inf)


def ended_by_loose_feet(rig: Object, copy: ScratchRig, skeleton: Skeleton) -> Skeleton:
    """An exported IK rig's feet hang from its root, so its shins are last bones. They end where those feet start."""
    claims = []
    for leaf in skeleton.leaves:
        name, path = skeleton.names[leaf], skeleton.path_to(leaf)
        feet = np.setdiff1d(np.flatnonzero(np.isin(skeleton.parents, [-1, *path[:-3]])), path)
        if len(feet) and not skeleton.markers[leaf]:
            gaps = gaps_to_end(rig.data.bones[name], Affine.of(copy.stance[copy.index[name]]), skeleton.heads[:, feet])
            foot = int(feet[gaps.argmin()])
            reach = float(np.linalg.norm(skeleton.heads[:, foot] - skeleton.heads[:, leaf]))
            if gaps.min() < _ASIDE * reach:
                claims.append((reach, foot, leaf))
    tails, true_tails = skeleton.tails.copy(), skeleton.true_tails.copy()
    nearest = {foot: leaf for _, foot, leaf in sorted(claims, reverse=True)}  # a hanging arm may point at it too
    for foot, leaf in nearest.items():
        tails[:, leaf], true_tails[leaf] = skeleton.heads[:, foot], True
    return replace(skeleton, tails=tails, true_tails=true_tails)


def ended_by_skin(rig: Object, copy: ScratchRig, skeleton: Skeleton) -> Skeleton:
    """On an insect the last bone is a third of the leg. Its skin shows where its tail was."""
    ends = {skeleton.names[bone]: bone for bone in skeleton.leaves if not skeleton.markers[bone]}
    tails, true_tails = skeleton.tails.copy(), skeleton.true_tails.copy()
    for name, points in skin_points(rig, set(ends), np.inf).items() if ends else ():
        if (tip := far_end(rig.data.bones[name], points)) is not None:
            tails[:, ends[name]] = Affine.of(copy.stance[copy.index[name]]).carry(tip)[:, 0]
            true_tails[ends[name]] = True
    return replace(skeleton, tails=tails, true_tails=true_tails)
