"""Reads what the finder goes by: the bones that make up the body, their skin, and a sample of the clip."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from bpy.types import Object, Scene

from ...maths.vectors import Array
from ...skeleton.anatomy.ends import is_astray
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ...skeleton.stance.search import Evidence
from ..controls.generators import stands_for
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from ..scene.skin import skin_points
from ..scene.versions import active_curves

_SAMPLES = 96  # frames: enough that strides cancel in their mean


def read_evidence(rig: Object, pose: Clip) -> Evidence:
    above = body_bones(pose.skeleton)
    return Evidence(pose, above, skin_points(rig, set(above), np.inf))


def sample_clip(scene: Scene, rig: Object, skeleton: Skeleton) -> Clip | None:
    """Frames from all over the active action. None if there is none, or it has values that are not numbers."""
    ranges = [curve.range() for curve in active_curves(rig) if len(curve.keyframe_points)]
    if not ranges:
        return None
    first, last = min(span[0] for span in ranges), max(span[1] for span in ranges)
    # Steps of the golden ratio keep time with no gait.
    frames = np.unique(np.rint(first + (last - first) * (np.arange(1, _SAMPLES + 1) * 0.6180339887 % 1)))
    return sound_clip(scene, rig, skeleton, frames)


def sound_clip(scene: Scene, rig: Object, skeleton: Skeleton, frames: Array) -> Clip | None:
    """None if it has values that are not numbers, or a scale of zero."""
    wanted = Wanted({Place(rig)}, {Place(rig, bone) for bone in skeleton.names})
    with np.errstate(all="ignore"):
        clip = read_now(scene, wanted, frames, Dependencies()).clip(rig, skeleton)
    parts = [part for basis in clip.bases.values() for part in (basis.location, basis.rotation, basis.scale)]
    is_finite = all(np.isfinite(part).all() for part in (*parts, clip.armature.linear, clip.armature.origin))
    return clip if is_finite and all(basis.scale.all() for basis in clip.bases.values()) else None


@lru_cache(4)
def body_bones(skeleton: Skeleton) -> dict[str, str]:
    """The deforming bones, and the plain bones that end them, each with its parent among them. Parents come first."""
    bones = sorted(skeleton.names, key=lambda bone: len(skeleton.ancestors(bone)))
    deforming = {bone.name for bone in skeleton.bones if bone.deforms}
    if len(deforming) >= 4:
        ends = {bone for bone in bones if skeleton[bone].parent in deforming and is_end_marker(skeleton, bone)}
        bones = [bone for bone in bones if bone in deforming or bone in ends]
    bones = [bone for bone in bones if not is_astray(skeleton, bone)]
    above = _parents(skeleton, bones)
    bones.sort(key=lambda bone: len(_ancestors(above, bone)))
    return {bone: above[bone] for bone in bones}


def _parents(skeleton: Skeleton, bones: list[str]) -> dict[str, str]:
    """Each bone's nearest ancestor among them."""
    above = dict.fromkeys(bones, "")
    for bone in bones:
        names = (name for parent in skeleton.ancestors(bone) for name in stands_for(parent))
        fitting = (name for name in names if name in above and bone not in (name, *_ancestors(above, name)))
        above[bone] = next(fitting, "")
    return above


def _ancestors(above: dict[str, str], name: str) -> list[str]:
    names = []
    while name := above[name]:
        names.append(name)
    return names
