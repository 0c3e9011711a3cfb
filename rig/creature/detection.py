"""Finds the creature in an armature, and stores it in the armature's settings."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, Notice, SurefootError
from ...skeleton.skeleton import Skeleton
from ...skeleton.stance.search import STANDS_WELL, Finding, find_as_posed, find_with_stance
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.scratch_rig import ScratchRig, scratch_rig
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of
from .corrections import store_finding
from .evidence import read_evidence, sample_clip
from .keyed_bones import keyed_bones, probed_bones
from .stance import has_own_stance, store_built_stance

_MOST_KEPT_NAMED = 3


def detect(scene: Scene, rig: Object, afresh: bool = False, new_stance: bool = False) -> list[Notice]:
    """Fill `legs` and `body`, keeping contacts and, unless `afresh`, corrections. Returns what is in doubt.

    `new_stance` gives up the stance that there is, even the animator's own.
    """
    settings, skeleton = settings_of(rig), read_skeleton(rig)
    finding, is_own = None, has_own_stance(rig) and not new_stance
    if is_own or (settings.body.stance and not (afresh or new_stance)):
        with scratch_rig(scene, rig) as copy:
            _check_transform(rig, copy)
            finding = find_as_posed(read_evidence(rig, copy.clip(skeleton)))
    # A built stance stays while it stands well, which it no longer does once the rig has been turned over.
    if not is_own and (finding is None or finding.found.score < STANDS_WELL):
        finding = _find_from_rest(scene, rig, skeleton)
        if finding is not None:
            store_built_stance(rig, finding.stance)
    if finding is None:
        raise SurefootError(
            f"Found no legs on '{rig.name}'. Stand it upright with Z up, or add them in the Creature panel.",
            Code.NO_LEGS,
        )
    found = finding.found
    with scratch_rig(scene, rig, only=probed_bones(rig, finding.skeleton, found)) as copy:
        legs, body, arms = keyed_bones(rig, copy, finding.skeleton, found)
        forward = np.linalg.solve(copy.world[:3, :3], found.forward)
    kept = store_finding(rig, legs, arms, body | {"forward": (forward / np.linalg.norm(forward)).tolist()}, afresh)
    if settings.body.bl_rna.properties["forward"].name in kept:
        found.doubts = [doubt for doubt in found.doubts if doubt.code != Code.FACING_GUESSED]
    if kept:
        more = f" and {len(kept) - _MOST_KEPT_NAMED} more" if len(kept) > _MOST_KEPT_NAMED else ""
        message = (
            f"Kept as set, though found otherwise: {', '.join(kept[:_MOST_KEPT_NAMED])}{more}. Start Over drops them"
        )
        found.doubts.append(Notice(message, Code.EDITS_KEPT))
    settings.body.doubts, settings.active_leg = "\n".join(found.doubts), 0
    return found.doubts


def _find_from_rest(scene: Scene, rig: Object, skeleton: Skeleton) -> Finding | None:
    with scratch_rig(scene, rig, at_rest=True) as copy:
        _check_transform(rig, copy)
        evidence = read_evidence(rig, copy.clip(skeleton))
    dependencies = Dependencies()
    if any(dependencies.constraints(Place(rig, bone)) for bone in skeleton.names if bone in evidence.above):
        return find_as_posed(evidence)  # constraints would undo a stance that was built on these bones
    return find_with_stance(evidence, sample_clip(scene, rig, skeleton))


def _check_transform(rig: Object, copy: ScratchRig) -> None:
    if not np.isfinite(copy.stance).all() or abs(np.linalg.det(copy.world)) < 1e-24:
        raise SurefootError(
            f"'{rig.name}' has a scale of zero, or a transform that is not a number. Reset it.", Code.BAD_TRANSFORM
        )
