"""Planting a clip on its ground."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import Code, Notice
from ...locomotion.contacts.contact import Contact
from ...locomotion.contacts.footholds import Setting
from ...locomotion.contacts.merging import merged, with_edits
from ...locomotion.faults import Stage
from ...locomotion.fit.problem import TRUNK
from ...locomotion.followers import follow_ends
from ...locomotion.ground.carriage import Carriage
from ...locomotion.loops import CLOSED
from ...locomotion.planting import plant_clip
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.vectors import Array, norm
from ...progress import Work, part, run
from ...rig.controls.generators import check_legs_follow_controls
from ...rig.creature.reading import read_creature
from ...rig.creature.root_bone import added_root
from ...rig.editing.baseline import note_baseline
from ...rig.editing.polish import Polish, restore_stills
from ...rig.keys.active_clip import Repeat, digest
from ...rig.keys.carried import left_behind
from ...rig.keys.planted_action import eased_range, writing_planted
from ...rig.keys.results import made_by, mark, playing
from ...rig.keys.rig_poser import RigPoser
from ...rig.keys.tracks import Track
from ...rig.keys.writer import KeyWriter
from ...rig.scene import versions
from ...rig.scene.curves import CurveReader
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import bearers, has_belt, store_belt, store_contacts, stored_contacts
from ...rig.settings.references import curves_of_renamed_bones, follow_renames_in_clip, remember_bone
from ..creature import check_travel, creature_of
from ..editing.carrying import Carried
from ..editing.history import plant_polish, save_plant_polish
from ..editing.plant_polish import carry_into_plant, copy_own_keys
from ..editing.results import make_way
from ..parts.footing import Footing, after_source, ground_warnings, mark_landings, measuring
from ..parts.inspecting import in_own_lap, inspecting, own_lap
from ..parts.placing import Layout, balance_of, laying_out
from ..parts.plant_keys import posing
from ..parts.plant_request import Played, is_partly, source_of, timing_settings
from ..parts.subject import Steps, Subject
from ..parts.survey import clip_frames
from ..parts.viewing import viewed
from ..preflight import preflight
from ..report import count_text, frames_text, note_result
from .check_feet import FeetReport, check_contacts, list_findings, needs_action, never_down
from .reducing import reducing


@dataclass(frozen=True)
class PlantReport(FeetReport):
    """`before` is measured on the source and `footing` on the result.

    `unreached` are frames on which a foot cannot reach its place.
    `carried` and `not_carried` tell of the animator's edits.
    """

    before: Footing = field(default_factory=Footing)
    unreached: tuple[int, ...] = ()
    carried: tuple[str, ...] = ()
    not_carried: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Fitted:
    """`contacts` are by frame, for each of the rig's bearers; None for one that was not planted."""

    tracks: list[Track]
    share: Array
    repeat: Repeat | None
    contacts: list[list[Contact] | None]
    stage: Stage
    before: Footing
    unreached: tuple[int, ...]
    digest: str
    view: Carriage | None
    carried: Carried


def plant(
    rig: Object, *, find_again: bool = False, replace: bool = False, progress: Callable[[float], object] | None = None
) -> PlantReport:
    """Fix the active clip to the ground, in a new action, as `rig.surefoot.plant` describes.

    Planting a result again starts from its source, and uses its contacts as edited; `find_again` finds them anew.
    With `replace`, the last result makes way, unless it was edited or renamed.
    """
    return run(planting(rig, find_again, replace), progress)


def planting(
    rig: Object, find_again: bool = False, replaces: bool = False, steps: Steps | None = None
) -> Work[PlantReport]:
    """A clip that was taken from another body comes with its `steps`."""
    preflight(rig, uses_frames=True, writes_keys=True)
    current, settings = (needs_action(rig), versions.slot_handle(rig)), settings_of(rig).plant
    source, again = source_of(rig, current), made_by(current[0]) == "PLANT"
    with _subject(rig) as (subject, warnings):
        subject, partly = replace(subject, steps=steps), is_partly(rig, again)
        stored = [stored_contacts(bearer, current[0]) for bearer in bearers(rig)]
        check_contacts(subject.creature, stored)
        base = current if again and (partly or settings.use_range) else source
        polish = plant_polish(rig)
        # Single legs are planted under the body as it is now.
        with playing(rig, *(base if partly else source)), KeyWriter(rig, "COPY") as scratch:
            if curves_of_renamed_bones(rig):
                scratch.begin()
                follow_renames_in_clip(rig)
            if polish and not partly:
                scratch.begin()
                restore_stills(rig, polish)
            known = [own * (not find_again) for own in stored]
            work = _fitting(
                subject, scratch, current[0], known, polish if settings.keep_edits or partly else None, partly, warnings
            )
            fitted = yield from part(work, 0, 0.7)
            scratch.discard()
        if fitted is None:
            settings.last_result = "Left alone"
            notice = Notice(f"{never_down(rig)}. It was left alone", Code.NO_CONTACTS)
            report = PlantReport(f"Left '{current[0].name}' alone", (), (*warnings, notice), current[0].name)
            return note_result(rig, "plant", report)

        frames, share = fitted.tracks[0].frames, fitted.share
        older = stored if base is current else [[] for _ in stored]
        kept = [
            merged(*pair, frames[share == 1], frames[share > 0]) for pair in zip(fitted.contacts, older, strict=True)
        ]
        carried, copies = fitted.carried, base is not current
        with (
            playing(rig, *base),
            writing_planted(rig, source, fitted.tracks, share, fitted.repeat, carried.paths) as writing,
        ):
            action = yield from part(writing, 0.7, 0.8)
            fitted.tracks.clear()
            if polish is not None and copies:
                copy_own_keys(rig, current[0], polish, carried)
            if settings.reduce:
                changed_on = frames[share > 0]
                span = (changed_on[0], changed_on[-1]) if share.min() < 1 else (-np.inf, np.inf)
                yield from part(reducing(subject, frames, kept, settings.reduce, span), 0.8, 0.85)
            after = yield from part(inspecting(replace(subject, view=fitted.view), frames, kept, fitted.stage), 0.85, 1)
        mark(action, "PLANT", *source)
        if settings.mark_footfalls:
            mark_landings(action, after)
        store_belt(action, frames, fitted.stage.belt)
        settings_of(action).planted_with = settings_of(current[0]).planted_with if partly and again else fitted.digest
        save_plant_polish(action, carried.polish)
        note_baseline(rig, carried.curves if copies or polish is None else polish.curves)
        warnings += carried.notices(current[0].name)
        earlier = [current[0]] if again else _planted_from(source)
        make_way(action, earlier * (not carried.lost), replaces)
        for bearer, own in zip(bearers(rig), kept, strict=True):
            store_contacts(bearer, action, own)
        for bone in rig.pose.bones:
            remember_bone(rig, bone.name)
    scene = subject.scene
    list_findings(scene, rig, after)
    warnings += after.warnings(scene) + _slide_warning(after, fitted) + left_behind(rig)
    settings.last_result = f"Before: {fitted.before.text(scene)}\nAfter: {after.text(scene)}"
    summary = f"Planted {count_text(after.contacts, 'contact')} into '{action.name}'. {settings.last_result}"
    report = PlantReport(
        summary.replace("\n", ". "),
        (),
        tuple(warnings),
        action.name,
        after,
        fitted.before,
        fitted.unreached,
        carried.names,
        carried.lost,
    )
    return note_result(rig, "plant", report)


def _fitting(
    subject: Subject,
    scratch: KeyWriter,
    current: Action,
    stored: list[list[Contact]],
    polish: Polish | None,
    partly: bool,
    notes: list[Notice],
) -> Work[_Fitted | None]:
    """Of the clip that plays through `scratch`. None if it has no contacts, and nothing else was asked of it."""
    scene, rig, creature, settings = subject.scene, subject.rig, subject.creature, settings_of(subject.rig).plant
    if any(leg.control for leg in creature.legs):
        check_legs_follow_controls(rig, [bone for leg in creature.legs for bone in leg.chain])
    again, known = made_by(current) == "PLANT", digest(rig, *timing_settings(scene, settings))
    # A part of a clip cannot be given travel that the rest lacks.
    stays = partly or (settings.use_range and (not again or has_belt(current)))
    travel = "KEEP" if stays else settings.travel
    seen = viewed(subject, settings, clip_frames(subject), may_carry=not stays)
    subject = seen.subject
    layout = yield from part(laying_out(seen, scratch, travel, not partly, notes), 0, 0.2)
    laps = layout.survey.laps
    keep = again and any(stored) and (partly or known == settings_of(current).planted_with)
    contacts = [
        laps.on_samples(own if keep else with_edits(laps.on_frames(found), own))
        for own, found in zip(stored, layout.survey.found.contacts, strict=True)
    ]
    if not any(contacts):
        if not layout.played and travel in ("AUTO", "KEEP"):
            return None
        notes.append(Notice(f"{never_down(rig)}. Nothing was planted", Code.NO_CONTACTS))
    setting, share = layout.settled(subject, contacts[:-1]), eased_range(rig, laps.frames)
    stage = _stage(layout, setting)
    work = measuring(subject, own_lap(layout.survey), [in_own_lap(laps, own) for own in contacts], stage)
    before = yield from part(work, 0.2, 0.3)

    chosen = {index: contacts[index] for index, leg in enumerate(settings_of(rig).legs) if leg.enabled}
    chosen |= {} if partly else {TRUNK: contacts[-1]}
    poser = RigPoser(scene, scratch, creature.skeleton, laps.frames, CurveReader(laps.frames).basis, subject.stand_in)
    poser.work_in(seen.view)
    setting = replace(setting, lean=balance_of(seen, layout, setting))
    fitting = plant_clip((creature, subject.parts), layout.survey.clip, chosen, setting, laps.own, poser.limit)
    planted = yield from part(fitting, 0.3, 0.85)
    gaps = yield from part(posing(subject, poser, layout, setting, planted, None if partly else travel), 0.85, 1)
    stage = after_source(stage, subject, own_lap(layout.survey), setting.lean is None and _can_loop(layout, stage))
    carried = carry_into_plant(subject, poser, polish, layout, planted.contacts, stage)
    if carried.polish.offsets and not partly:
        follow_ends(poser, creature, {bone: own_lap(layout.survey).track(bone) for bone in layout.survey.clip.known})
    gaps = np.maximum(gaps.max(0), carried.gaps)

    unreached = tuple(np.unique(np.rint(laps.frames[(gaps > 1e-3 * subject.size) & (share > 0)])).astype(int).tolist())
    if unreached:
        notes.append(Notice(f"A foot of '{rig.name}' is out of reach on {frames_text(unreached)}", Code.OUT_OF_REACH))
    lands = [[at for at in own if laps.own.start <= at < laps.own.stop] for own in (planted.missing, planted.steep)]
    notes += ground_warnings(rig.name, *(np.rint(layout.survey.clip.frames[own]).astype(int).tolist() for own in lands))
    if hard := [
        round(layout.survey.clip.frames[at]) for at in planted.too_high if laps.own.start <= at < laps.own.stop
    ]:
        what = f"The ground is too steep for the stride of this clip on {frames_text(sorted(set(hard)))}"
        notes.append(
            Notice(f"{what}. Use Walk, which goes tread by tread, or a clip with shorter steps", Code.GROUND_STEEP)
        )
    tracks = {(track.place, track.name): track for track in (*layout.played, *poser.tracks())}
    held = [planted.contacts.get(index) for index in (*range(len(creature.legs)), TRUNK)]
    return _Fitted(
        [own for own in tracks.values() if own.place.path(own.property_name) not in carried.paths],
        share,
        layout.cycle.repeat if layout.cycle else None,
        [None if own is None else laps.on_frames(own) for own in held],
        stage,
        before,
        unreached,
        known,
        seen.view,
        carried,
    )


def _planted_from(source: Played) -> list[Action]:
    found = [own for own in bpy.data.actions if made_by(own) == "PLANT"]
    return [own for own in found if (settings_of(own).source, settings_of(own).source_slot) == source]


def _can_loop(layout: Layout, stage: Stage) -> bool:
    """A loop that travels over uneven ground does not end where it could begin again."""
    laps, near = layout.survey.laps, CLOSED * stage.terrain.size
    hips = layout.survey.found.hips[:, laps.own]
    comes_back = norm(hips[:, -1:] - hips[:, :1])[0] < near
    return laps.samples < len(laps.frames) and bool(comes_back or np.ptp(stage.floor) < near)


def _stage(layout: Layout, setting: Setting) -> Stage:
    laps = layout.survey.laps
    belt: Affine | None = layout.belt and take(layout.belt, laps.own)
    return Stage(setting.terrain, setting.floor[laps.own], setting.fps, belt, take(layout.carry, laps.own))


@contextmanager
def _subject(rig: Object) -> Iterator[tuple[Subject, list[Notice]]]:
    """With a root bone, if the travel is to go on one."""
    travel = settings_of(rig).plant.travel
    with creature_of(rig) as (scene, creature, warnings), ExitStack() as stack:
        check_travel(rig, creature, moves_object=travel not in ("AUTO", "KEEP"))
        if travel == "ROOT" and not creature.body.root:
            name = stack.enter_context(added_root(rig))
            warnings.append(Notice(f"'{rig.name}' had no root bone, so '{name}' was added", Code.ROOT_ADDED))
            creature = read_creature(scene, rig)
        yield stack.enter_context(Subject.of(scene, rig, creature)), warnings


def _slide_warning(after: Footing, fitted: _Fitted) -> list[Notice]:
    is_whole = fitted.share.min() == 1 and None not in fitted.contacts
    if not is_whole or fitted.unreached or after.worst_slide <= 0.01 * after.leg_length:
        return []
    worst = after.of_kind("SLIDE")[0]
    return [
        Notice(
            f"'{worst.leg}' still slides on frame {worst.frame}. Add a contact there, "
            "unless an NLA strip or a constraint overrules its keys",
            Code.OVERRULED,
        )
    ]
