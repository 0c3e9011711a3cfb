"""Playing another armature's clip on this one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from math import ceil

import bpy
from bpy.types import Action, Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.retarget.body import Body
from ...locomotion.retarget.pairing import Pairing
from ...progress import Work, part, run
from ...rig.editing.baseline import note_baseline, note_name
from ...rig.ground.reading import has_ground
from ...rig.keys.results import made_by, mark, rewind_travel
from ...rig.keys.walk_action import WalkAction, close_loop
from ...rig.scene import versions
from ...rig.scene.channels import PoseSnapshot
from ...rig.scene.evaluation import layer_of, scene_fps, scene_of
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import bearers, store_contacts
from ..creature import check_travel, creature_of
from ..editing.results import make_way
from ..feet.plant import PlantReport, planting
from ..parts.frames import check_size
from ..parts.subject import Subject
from ..preflight import preflight
from ..report import Report, count_text, forget_results, note_result
from .reference import Casting
from .sources import WRONG_CLIP, Watched, body_of, borrowed, check_source, performing, watching


@dataclass(frozen=True)
class RetargetReport(PlantReport):
    """Lengths and travel are `scale` times the source's. `pairs` has the source's bone for each that follows one."""

    scale: float = 1.0
    pairs: tuple[tuple[str, str], ...] = ()


def retarget(
    rig: Object, *, replace: bool = False, progress: Callable[[float], object] | None = None
) -> RetargetReport:
    """Play the clip of `rig.surefoot.retarget.source` on this armature, in a new action.

    The ground, the travel and `reduce` are those of `rig.surefoot.plant`. With `replace`, the last result makes way,
    unless it was edited or renamed.
    """
    return run(retargeting(rig, replace), progress)


def pair_bones(rig: Object, *, afresh: bool = False) -> Report:
    """List in `rig.surefoot.retarget.pairs` which bone will follow which. Corrections stay unless `afresh`."""
    preflight(rig)
    source = _source_of(rig)
    with performing(source, settings_of(rig).retarget.action, WRONG_CLIP), borrowed(source) as (theirs, doubts):
        body = body_of(theirs)
    with creature_of(rig, True) as (scene, creature, warnings), Subject.of(scene, rig, creature) as subject:
        casting = Casting.of(subject, body, source.name, {}, {})
    _store_pairs(rig, casting, {} if afresh else _corrections(rig, body, warnings))
    count = sum(bool(pair.source) for pair in settings_of(rig).retarget.pairs)
    notes = (*doubts, *warnings, *casting.unpaired(body, source.name))
    return note_result(rig, "retarget", Report(f"Paired {count_text(count, 'bone')} with '{source.name}'", (), notes))


def retargeting(rig: Object, replaces: bool = False, watched: Watched | None = None) -> Work[RetargetReport]:
    """A clip from another file has been `watched` already."""
    preflight(rig, uses_frames=True, writes_keys=True)
    _check_plant_settings(rig)
    watched = watched or (yield from part(watching(_source_of(rig), settings_of(rig).retarget.action), 0, 0.2))
    watched, old = watched.at_rate(scene_fps(scene_of(rig))), versions.active_action(rig)
    played, frames = watched.played, watched.played.frames[watched.kept]
    check_size(rig, len(frames), len(played.body.parents), "Cut the clip shorter")
    with _undone_on_failure(rig) as made, creature_of(rig, True) as (scene, creature, warnings):
        check_travel(rig, creature, moves_object=False)
        chosen = _corrections(rig, played.body, warnings)
        with Subject.of(scene, rig, creature) as subject:
            casting = Casting.of(subject, played.body, watched.name, played.hinges, chosen)
            rewind_travel(rig)
            action = WalkAction(rig, False, f"{watched.clip} on {rig.name}")
            with action.writer:
                steps = casting.key(action, played, watched.kept, watched.start, watched.fps)
                made.append(reference := action.writer.action)
        mark(reference, "", None, 0)
        settings_of(reference).records.clear()
        planted = yield from part(planting(rig, steps=steps), 0.4, 1)
    result = _keep_one_action(rig, reference)
    if watched.repeats and not (settings_of(rig).plant.path or has_ground(settings_of(rig).plant)):
        close_loop(rig)
        note_baseline(rig)
    make_way(result, [old] if old and made_by(old) == "RETARGET" else [], replaces)
    _store_pairs(rig, Casting.of(subject, played.body, watched.name, {}, {}) if chosen else casting, chosen)
    scene.frame_end = max(scene.frame_end, ceil(frames[-1] - 0.01))
    forget_results(rig, "plant")
    notes = (*watched.doubts, *warnings, *casting.unpaired(played.body, watched.name), *planted.warnings)
    return note_result(rig, "retarget", _report(rig, planted, watched.clip, result, casting.pairing, notes))


def _report(
    rig: Object, planted: PlantReport, clip: str, result: Action, pairing: Pairing, notes: tuple[Notice, ...]
) -> RetargetReport:
    footing = f": {planted.footing.text(scene_of(rig))}" if planted.footing.contacts else ""
    report = RetargetReport(**{own.name: getattr(planted, own.name) for own in fields(planted)})
    contacts = count_text(planted.footing.contacts, "contact")
    return replace(
        report,
        summary=f"Retargeted '{clip}' into '{result.name}' with {contacts}{footing}",
        warnings=notes,
        action=result.name,
        scale=pairing.scale,
        pairs=tuple((bone, pair.source) for bone, pair in pairing.pairs.items()),
    )


def _source_of(rig: Object) -> Object:
    source = settings_of(rig).retarget.source
    if source is None or source == rig:
        raise SurefootError(f"'{rig.name}' needs another armature as its Source. Pick one.", Code.BAD_OPTION)
    check_source(source, "source")
    return source


def _check_plant_settings(rig: Object) -> None:
    plant = settings_of(rig).plant
    ticked = [plant.bl_rna.properties[name].name for name in ("use_range", "as_layer") if getattr(plant, name)]
    if ticked or not all(leg.enabled for leg in settings_of(rig).legs):
        remedy = (
            f"Turn off {' and '.join(ticked)} under Plant Feet" if ticked else "Tick all legs in the Creature panel"
        )
        raise SurefootError(
            f"Retarget keys the whole clip and the whole body of '{rig.name}'. {remedy}.", Code.BAD_OPTION
        )


def _corrections(rig: Object, source: Body, notes: list[Notice]) -> dict[str, str]:
    chosen = {pair.name: pair.source for pair in settings_of(rig).retarget.pairs if pair.source != pair.found}
    for bone, own in list(chosen.items()):
        if (own and own not in source.parents) or bone not in rig.pose.bones:
            del chosen[bone]
            what = f"'{bone}' was set to follow '{own}', but one of them is gone, or is only a root or a helper"
            notes.append(Notice(f"{what}. It was paired anew", Code.EDITS_LOST))
    return chosen


def _store_pairs(rig: Object, found: Casting, chosen: dict[str, str]) -> None:
    pairs = settings_of(rig).retarget.pairs
    pairs.clear()
    for bone in found.body.parents:
        pair = pairs.add()
        pair.name, pair.found = bone, found.pairing.pairs[bone].source if bone in found.pairing.pairs else ""
        pair.source = chosen.get(bone, pair.found)


@contextmanager
def _undone_on_failure(rig: Object) -> Iterator[list[Action]]:
    """Add to the list each action that is made."""
    data, pose, made = rig.animation_data, PoseSnapshot(rig), list[Action]()
    old, slot = versions.active_action(rig), versions.slot_handle(rig)
    was_kept = bool(old and old.use_fake_user)
    mix = (data.action_extrapolation, data.action_blend_type, data.action_influence) if data else None
    try:
        yield made
    except BaseException:
        if made:
            versions.assign_action(rig.animation_data, old, slot)
            bpy.data.batch_remove(made)
            if old and not old.library:
                old.use_fake_user = was_kept
            if data and mix:
                data.action_extrapolation, data.action_blend_type, data.action_influence = mix
            else:
                rig.animation_data_clear()
        layer_of(scene_of(rig)).update()
        pose.restore()
        raise


def _keep_one_action(rig: Object, reference: Action) -> Action:
    """The planted clip takes the name and the place of the reference that it was planted from."""
    result, name = versions.active_action(rig), reference.name
    mark(result, "RETARGET", None, 0)
    if result != reference:
        for bearer in bearers(rig):
            store_contacts(bearer, reference, [])
        bpy.data.actions.remove(reference)
        result.name = name
        note_name(result)
    return result
