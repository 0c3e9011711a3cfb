"""Reads a clip on the armature that it belongs to, and leaves that as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ...errors import Code, Notice, SurefootError
from ...locomotion.retarget.body import Body, describe_body
from ...locomotion.retarget.performance import Performance, read_performance, with_its_posture, with_level_feet
from ...maths.batches import take
from ...maths.vectors import Array
from ...progress import Work
from ...rig.creature.physique import physique_of
from ...rig.creature.stance import store_built_stance
from ...rig.keys.active_clip import repeats
from ...rig.keys.results import made_by, playing
from ...rig.keys.stills import showing_stills, stills_of
from ...rig.scene import versions
from ...rig.scene.channels import PoseSnapshot, armature_of
from ...rig.scene.dependencies import split_path
from ...rig.scene.scratch_rig import stance_of
from ...rig.settings.access import settings_of
from ...rig.settings.format import check_format
from ...skeleton.natural.physique import Physique
from ..creature import creature_of
from ..feet.check_feet import needs_action
from ..parts.subject import Subject
from ..parts.survey import Survey, clip_frames, surveying

WRONG_CLIP = "Pick one of its own as the Clip"
_CLIP_BONES = 0.5  # of the bones that a clip keys: an armature that has fewer is not the one that it was made for


def check_source(source: Object, role: str) -> None:
    """`role` says in a message what it was picked as."""
    fault = ("", Code.OTHER)
    if source.type != "ARMATURE":
        fault = "is not an armature. Pick one", Code.NOT_AN_ARMATURE
    elif not source.users_scene:
        fault = "is in no scene. Link it to one, or pick another", Code.DELETED
    elif armature_of(source).is_editmode:
        fault = "is in Edit Mode. Leave Edit Mode", Code.WRONG_MODE
    elif armature_of(source).pose_position == "REST":
        fault = "shows its Rest Position. Switch it to Pose Position", Code.WRONG_MODE
    if fault[0]:
        raise SurefootError(f"The {role} '{source.name}' {fault[0]}.", fault[1])
    check_format(source)


def slot_for(rig: Object, action: Action, remedy: str) -> int:
    """The handle of the action's slot that keys the most bones of this armature."""
    if action == versions.active_action(rig):
        handles = [versions.slot_handle(rig)]
    else:
        handles = [slot.handle for slot in getattr(action, "slots", ())] or [0]
    keyed = {
        own: {split_path(curve.data_path)[0] for curve in versions.slot_curves(action, own)} - {""} for own in handles
    }
    best = max(handles, key=lambda own: len(keyed[own] & set(rig.pose.bones.keys())))
    if len(keyed[best] & set(rig.pose.bones.keys())) <= _CLIP_BONES * len(keyed[best]):
        raise SurefootError(f"'{action.name}' is no clip for the bones of '{rig.name}'. {remedy}.", Code.NO_CLIP)
    return best


@contextmanager
def performing(rig: Object, action: Action | None, remedy: str) -> Iterator[None]:
    """In the block it plays that action alone, from its stance. With none, it plays what it does."""
    if action is None:
        yield
        return
    slot, had_data = slot_for(rig, action, remedy), rig.animation_data is not None
    with ExitStack() as stack:
        stack.callback(PoseSnapshot(rig).restore)
        if not had_data:
            rig.animation_data_create()
            stack.callback(rig.animation_data_clear)
        old, stance = versions.active_action(rig), stance_of(rig) if made_by(versions.active_action(rig)) else {}
        left = {split_path(curve.data_path)[0] for curve in versions.active_curves(rig)} if old != action else set()
        stills = stills_of(rig, action) or {}
        stack.enter_context(playing(rig, action, slot))
        for bone in (bone for bone in rig.pose.bones if bone.name in left):  # or the other clip's pose would stay
            bone.matrix_basis = stance.get(bone.name, Matrix())
        stack.enter_context(showing_stills(rig, stills))
        yield


@contextmanager
def borrowed(source: Object) -> Iterator[tuple[Subject, list[Notice]]]:
    """Its creature, and what is in doubt about it. If that has to be found, it is forgotten again."""
    settings = settings_of(source)
    body, is_fresh, had_stance, had_arms = (
        settings.body,
        not settings.legs,
        bool(settings.body.stance),
        bool(settings.body.arms),
    )
    unset = [name for name in body.bl_rna.properties.keys() if not body.is_property_set(name)]  # noqa: SIM118
    try:
        with creature_of(source) as (scene, creature, doubts), Subject.of(scene, source, creature) as subject:
            yield subject, [Notice(f"On '{source.name}': {doubt}", doubt.code) for doubt in doubts]
    finally:
        if is_fresh:
            settings.legs.clear()
            if not had_arms:
                body.arms.clear()
            if not had_stance:
                store_built_stance(source, {})
            for name in unset:
                if body.bl_rna.properties[name].type != "COLLECTION" and name != "rna_type":
                    body.property_unset(name)


def physique_for(subject: Subject) -> Physique:
    physique = physique_of(subject.scene, subject.rig)
    if physique is None or not physique.pelvis:
        raise SurefootError(
            f"The legs of '{subject.rig.name}' hang from no common bone. Correct them in the Creature panel.",
            Code.BAD_CREATURE,
        )
    return physique


def body_of(subject: Subject) -> Body:
    body = describe_body(subject.creature, subject.parts, physique_for(subject))
    if {key[:-1] + side for key in body.keys("leg") for side in "LR"} != set(body.keys("leg")) or len(
        body.keys("leg")
    ) != len(subject.creature.legs):
        raise SurefootError(
            f"The legs of '{subject.rig.name}' are not in pairs. Correct them in the Creature panel.", Code.BAD_CREATURE
        )
    return body


def performance_in(subject: Subject, body: Body, survey: Survey) -> Performance:
    """On all the laps of a survey that has read the body's bones."""
    played = read_performance(body, subject.creature, survey.clip, survey.found)
    played = with_its_posture(played) if settings_of(subject.rig).body.stance_built else played
    return played if all(leg.skinned for leg in subject.creature.legs) else with_level_feet(played)


@dataclass(frozen=True)
class Watched:
    """The `clip` of the armature `name`, at `fps`. It holds no Blender data, so it outlasts its file.

    Of what was `played`, the samples that are `kept` are the clip, and the others its laps. It began at `start` (3, 1).
    A loop `repeats` if its curves have Cycles modifiers.
    """

    name: str
    clip: str
    fps: float
    played: Performance
    kept: slice
    start: Array
    doubts: tuple[Notice, ...]
    repeats: bool

    def at_rate(self, fps: float) -> Watched:
        """It takes the nearest whole number of frames, so that a loop stays one."""
        if abs(fps / self.fps - 1) < 1e-6:
            return self
        frames, (first, last) = self.played.frames, self.played.frames[self.kept][[0, -1]]
        count = max(round((last - first) * fps / self.fps), 1)
        step = (last - first) / count or 1
        own = np.arange(np.ceil((frames[0] - first) / step), max((frames[-1] - first) / step + 1e-6, count + 1))
        played = self.played.at(np.interp(first + own * step, frames, np.arange(len(frames))), round(first) + own)
        return replace(self, fps=fps, played=played, kept=slice(int(-own[0]), int(-own[0]) + count + 1))


def watching(source: Object, action: Action | None) -> Work[Watched]:
    """That clip of the armature, or the one that it plays."""
    check_source(source, "source")
    with performing(source, action, WRONG_CLIP), borrowed(source) as (subject, doubts):
        clip, body = needs_action(source), body_of(subject)
        survey = yield from surveying(subject, clip_frames(subject, once=True), list(body.parents))
        start = take(survey.clip.track(""), survey.laps.own).origin[:, :1]
        goes_on = bool(survey.laps.extra) and repeats(versions.active_curves(source))
        played, kept = performance_in(subject, body, survey), survey.laps.own
        if survey.laps.extra and played.jumps_after(kept.stop - 1):  # only its legs end as they began
            played, kept = (
                played.at(np.arange(kept.start, kept.stop), played.frames[kept]),
                slice(0, kept.stop - kept.start),
            )
        return Watched(source.name, clip.name, subject.timing.fps, played, kept, start, tuple(doubts), goes_on)
