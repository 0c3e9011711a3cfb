"""Learns the gaits that a walk's settings name as its styles."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...errors import Code, SurefootError
from ...locomotion.gait.curves import GRAVITY
from ...locomotion.gait.gaits import Gait
from ...locomotion.learning.cycles import Take
from ...locomotion.learning.strides import NoGait, Strides, find_strides, travelling, with_a_belt
from ...locomotion.learning.styles import Moved, learn_gait
from ...locomotion.retarget.cycle import Stride, mean_stride
from ...maths.affine import Affine
from ...maths.vectors import Z
from ...progress import run
from ...remembering import Remembered
from ...rig.editing.baseline import digest_of
from ...rig.keys.results import rewind_travel
from ...rig.keys.stills import stills_of
from ...rig.keys.walk_action import WalkAction
from ...rig.scene import versions
from ...rig.scene.anchors import parents_anchor
from ...rig.scene.channels import Place, PoseSnapshot
from ...rig.scene.curves import CurveReader
from ...rig.scene.dependencies import split_path
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.scratch_rig import stance_of
from ...rig.settings.access import settings_of
from ...skeleton.bone import Basis
from ..parts.marks import StyleKey, read_cues, styles_in
from ..parts.subject import Subject
from ..parts.survey import Survey, clip_frames, surveying
from .reference import Casting
from .sources import body_of, borrowed, check_source, performance_in, performing

_FEWEST_FRAMES, _LAPS = 8, 2
_NOT_ITS_CLIP = "Pick the armature that it belongs to as the style's Rig"
_gaits = Remembered[Gait](16)


def with_styles(subject: Subject) -> Subject:
    """With the gaits of all the styles of its walk and its marks."""
    rig = subject.rig
    cues = read_cues(rig)[: 1 if settings_of(rig).walk.leader or settings_of(rig).walk.cycle != "NONE" else None]
    keys = dict.fromkeys(key for cue in cues for key in styles_in(cue.settings))
    return replace(subject, styles={key: _remembered(subject, key) for key in keys})


def _remembered(subject: Subject, key: StyleKey) -> Gait:
    action, owner = key[0], key[1] or subject.rig
    if owner != subject.rig:
        check_source(owner, "style's rig")
    creature, digest = subject.creature, hashlib.sha256()
    for bone in creature.skeleton.names:
        digest.update((np.round(creature.head(bone) / subject.size, 4) + 0.0).tobytes())
    legs = [(leg.bones.root, leg.foot, leg.control, leg.bones.toe, leg.pointed) for leg in creature.legs]
    made_from = (
        action.name,
        digest_of(action),
        json.dumps(stills_of(owner, action) or {}),
        digest.digest(),
        repr((legs, creature.body)),
        subject.timing,
    )
    # Another rig's anatomy is known only once it has been read.
    theirs = _anatomy_of(owner) if owner != subject.rig else round(subject.size, 5)
    return _gaits.get((subject.rig.session_uid, theirs, *made_from), lambda: _learn(subject, action, owner))


def _anatomy_of(rig: Object) -> object:
    settings = settings_of(rig)
    rests = tuple(bone.bone.matrix_local.copy().freeze() for bone in rig.pose.bones)
    parts = [(leg.root, leg.foot, leg.toe) for leg in settings.legs], stance_of(rig), settings.walk.life_size
    return rig.session_uid, rests, rig.scale[:], repr(parts)


def _learn(subject: Subject, action: Action, owner: Object) -> Gait:
    rig = subject.rig
    if owner == rig:
        with performing(rig, action, _NOT_ITS_CLIP), _refusing(action):
            return _own_gait(subject, action.name)
    stride, pose = stride_of(owner, action), PoseSnapshot(rig)
    made = WalkAction(rig, is_shot=False)
    with made.writer, _refusing(action):
        key_stride(subject, made, stride, owner.name)
        with performing(rig, made.writer.action, ""):
            gait = _own_gait(subject, action.name)
        made.writer.discard()
    pose.restore()
    return gait


@contextmanager
def _refusing(action: Action) -> Iterator[None]:
    try:
        yield
    except NoGait as fault:
        raise SurefootError(
            f"'{action.name}' cannot be a style, as {fault}. Pick a clip that walks or runs forwards.", Code.NO_GAIT
        ) from None


def _watched(subject: Subject, bones: list[str]) -> tuple[Strides, Survey]:
    """Of the clip that it plays, on whatever it hangs from."""
    subject = replace(subject, view=parents_anchor(subject.scene, Place(subject.rig)))
    survey = run(surveying(subject, clip_frames(subject, once=True), bones, completes=True))
    survey = replace(survey, found=with_a_belt(subject.creature, survey.clip, survey.found))
    survey = replace(survey, clip=travelling(survey.clip, survey.found))
    take = Take(subject.creature, subject.parts, survey.clip, subject.timing.fps, subject.timing.life_size)
    return find_strides(take, survey.laps, survey.found), survey


def stride_of(rig: Object, action: Action) -> Stride:
    """The mean one in a clip of that armature, which is left as it was."""
    with performing(rig, action, _NOT_ITS_CLIP), borrowed(rig) as (subject, _), _refusing(action):
        body = body_of(subject)
        strides, survey = _watched(subject, list(body.parents))
        return mean_stride(performance_in(subject, body, survey), strides, _beat(subject))


def key_stride(subject: Subject, made: WalkAction, stride: Stride, name: str) -> Casting:
    """As a loop that travels the way that the creature faces. `name` is its body's, for a message."""
    scene, fps = subject.scene, scene_fps(subject.scene)
    casting = Casting.of(subject, stride.played.body, name, stride.played.hinges, {})
    count = max(round(stride.beats * _beat(subject) * fps), _FEWEST_FRAMES)
    played = stride.repeated(count, _LAPS).carried(Affine(subject.creature.to_creature.inverted().linear, 0 * Z))
    rewind_travel(subject.rig)
    kept = slice(_LAPS * count, (_LAPS + 1) * count + 1)
    casting.key(made, replace(played, frames=played.frames + scene.frame_start), kept, 0 * Z, fps)
    return casting


def _beat(subject: Subject) -> float:
    return float(np.sqrt(subject.timing.life_size / GRAVITY))


def _own_gait(subject: Subject, name: str) -> Gait:
    with Subject.of(subject.scene, subject.rig, subject.creature) as subject:
        posed, riders = _posed_bones(subject)
        strides, survey = _watched(subject, list(riders.values()))
        reader = CurveReader(survey.laps.frames)
        bases = {bone: _on_laps(reader.basis(Place(subject.rig, bone)), survey) for bone in posed}
    return learn_gait(strides, Moved(bases, riders), name)


def _on_laps(basis: Basis, survey: Survey) -> Basis:
    at = survey.laps.samples_of
    return Basis(*(own[..., at % own.shape[-1]] for own in (basis.location, basis.rotation, basis.scale, basis.values)))


def _posed_bones(subject: Subject) -> tuple[list[str], dict[str, str]]:
    """Those that the clip poses and the walk does not steer; and those that ride the body, with what they follow."""
    rig, creature, stance = subject.rig, subject.creature, stance_of(subject.rig)
    skeleton, body, above = creature.skeleton, creature.body, creature.above_body
    keyed = {split_path(own.data_path)[0] for own in versions.active_curves(rig) if len(own.keyframe_points) > 1}
    keyed &= set(skeleton.names)
    reader = CurveReader(np.zeros(1))
    for bone in set(skeleton.names) - keyed:
        stands = np.array(stance[bone].to_quaternion().to_matrix()) if bone in stance else np.eye(3)
        keyed |= set() if np.allclose(reader.basis(Place(rig, bone)).rotation[..., 0], stands, atol=1e-4) else {bone}
    riders, steered = dict[str, str](), {body.bone, *above}
    for leg in creature.legs:
        steered |= {
            *leg.chain * (not leg.control),  # a rig's own IK starts from their keys
            *leg.poles,
            leg.foot,
            leg.carried,
            leg.bones.toe,
            leg.bones.heel_control,
            leg.bones.toe_control,
        }
    # A leg's own pole follows its knee, but one that legs share cannot.
    riders |= {
        pole: pole for pole, users in Counter(own for leg in creature.legs for own in leg.poles).items() if users > 1
    }
    for arm in body.arms:
        path = skeleton.path(arm.root, arm.hand, f"Arm '{arm.name}'")
        keyed |= set(path) if keyed.intersection(path) else set()
        riders |= {arm.control: arm.hand} | dict.fromkeys(arm.poles, arm.root) if arm.control else {}
    loose = {bone for bone in keyed - steered - {""} if skeleton[bone].parent in above and bone not in body.constrained}
    riders |= {
        bone: bone
        for bone in sorted(loose - set(riders))
        if subject.parts.outline.keys() & {bone, *skeleton.descendants(bone)}
    }
    return [bone for bone in skeleton.names if bone in keyed - steered - loose - set(riders)], riders
