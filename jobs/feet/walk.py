"""Baking a procedural walk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from math import sin, tau

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, Notice, SurefootError
from ...locomotion.build import standing
from ...locomotion.gait.gaits import Pace
from ...progress import Work, part, run
from ...rig.ground.reading import Grounds
from ...rig.keys.carried import left_behind
from ...rig.keys.results import beneath_layers
from ...rig.overlays.footprints import Trail, carry_along, show_footprints
from ...rig.scene.evaluation import layer_of
from ...rig.settings.access import settings_of
from ...rig.settings.presets import MANNER, PRESETS
from ..creature import creature_of
from ..editing.acting import Acting
from ..editing.results import make_way
from ..editing.walk_result import WalkResult, walk_result
from ..likeness.styles import with_styles
from ..parts.footing import Footing
from ..parts.frames import check_legged_size
from ..parts.itinerary import read_cycle, read_pace
from ..parts.journey import Journey, on_a_level_floor, read_journey
from ..parts.marks import styles_in
from ..parts.subject import Subject
from ..parts.walk_bake import Baked, baking_walk
from ..preflight import preflight
from ..report import Report, count_text, names_text, note_result

_KEPT = 0.1  # of a value; a cycle is rounded to whole frames
_GOLDEN = 0.618034  # its multiples keep as far apart in a cycle as any can
_HURRIED, _HELD_BACK = 1.8, 0.3  # times a style's own speed; the second is for a run
_UNLIKE = 0.05  # of their steps: how much the walkers of a crowd differ


@dataclass(frozen=True)
class WalkReport(Report):
    """Lengths are in world units, and `speed` is the top speed in world units a second.

    `unreached` are frames on which a foot cannot reach its place, and `jumps` the frames of take-off.
    `carried` and `not_carried` tell of the animator's edits. `shot` is its number among the walks in its action.
    """

    frame_start: int = 0
    frame_end: int = 0
    steps: int = 0
    gaits: tuple[str, ...] = ()
    speed: float = 0.0
    footing: Footing = field(default_factory=Footing)
    unreached: tuple[int, ...] = ()
    jumps: tuple[int, ...] = ()
    carried: tuple[str, ...] = ()
    not_carried: tuple[str, ...] = ()
    shot: int = 1

    @property
    def worst_slide(self) -> float:
        return self.footing.worst_slide

    @property
    def worst_penetration(self) -> float:
        return self.footing.worst_penetration


@dataclass(frozen=True)
class CrowdReport(Report):
    """`walks` has one report for each armature."""

    walks: tuple[WalkReport, ...] = ()


def walk(rig: Object, *, replace: bool = False, progress: Callable[[float], object] | None = None) -> WalkReport:
    """Bake the walk that `rig.surefoot.walk` describes into a new action. Legs are found first if there are none.

    With `replace`, the last result makes way for it, unless that was edited or renamed.
    """
    return run(walking(rig, replace), progress)


def walk_crowd(
    rigs: Sequence[Object], *, replace: bool = False, progress: Callable[[float], object] | None = None
) -> CrowdReport:
    """Bake the walk of each of these armatures, out of step with the others. Either all are baked, or none."""
    return run(walking_crowd(rigs, replace), progress)


def walking(rig: Object, replaces: bool = False) -> Work[WalkReport]:
    return (yield from _walking([rig], replaces))[0]


def walking_crowd(rigs: Sequence[Object], replaces: bool = False) -> Work[CrowdReport]:
    if not (rigs := list(dict.fromkeys([rigs] if isinstance(rigs, Object) else rigs))):
        raise SurefootError("There is no armature to walk. Select some, each with a Path.", Code.NOTHING_SELECTED)
    walks = yield from _walking(rigs, replaces)
    lines = [f"Walked {count_text(len(rigs), 'armature')}", *(f"  {own.summary}" for own in walks)]
    warnings = [
        Notice(f"{rig.name}: {notice}", notice.code)
        for rig, own in zip(rigs, walks, strict=True)
        for notice in own.warnings
    ]
    return CrowdReport("\n".join(lines), (), tuple(warnings), walks[0].action, tuple(walks))


def _walking(rigs: list[Object], replaces: bool) -> Work[list[WalkReport]]:
    for rig in rigs:
        preflight(rig, uses_frames=True, writes_keys=True)
    grounds, done = dict[Scene, Grounds](), list[tuple[WalkResult, Pace, Journey, Baked, list[Notice]]]()
    staggers = staggers_of(rigs)
    with ExitStack() as stack:
        for order, rig in enumerate(rigs):
            scene, creature, warnings = stack.enter_context(creature_of(rig, settings_of(rig).walk.cycle == "NONE"))
            stack.enter_context(beneath_layers(rig, "WALK"))
            subject = with_styles(stack.enter_context(Subject.of(scene, rig, creature)))
            result, stagger = (
                stack.enter_context(walk_result(subject)),
                staggers[rig] * (settings_of(rig).walk.cycle == "NONE"),
            )
            pace, journey = read_walk(subject, grounds.setdefault(scene, Grounds(scene, rigs)), stagger, result.acting)
            work = baking_walk(subject, pace, journey, result, stagger)
            baked = yield from part(work, order / len(rigs), (order + 1) / len(rigs))
            done.append((result, pace, journey, baked, warnings))
    end = {result.subject.scene: result.subject.scene.frame_end for result, *_ in done}
    for result, _, _, baked, _ in done:
        make_way(baked.action, result.outdated(baked.carried), replaces)
    for rig, stagger in staggers.items():
        settings_of(rig).walk.stagger = stagger
    return [_finished(*own, end[own[0].subject.scene]) for own in done]


def read_walk(subject: Subject, grounds: Grounds, stagger: float, acting: Acting | None = None) -> tuple[Pace, Journey]:
    scene, rig, creature = subject.scene, subject.rig, subject.creature
    pace = read_pace(scene, rig, standing(creature.build), styles=subject.styles)
    # Every plan has about eight cycles to spare, besides the frames that are kept.
    check_legged_size(rig, creature, int(8 * pace.period), "Raise the Cadence, or set it to 0")
    if settings_of(rig).walk.cycle != "NONE":
        return pace, on_a_level_floor(subject, pace, read_cycle(scene, rig, creature, pace))
    pace = replace(pace, step_length=pace.step_length * (1 + _UNLIKE * sin(tau * stagger)))
    return pace, read_journey(subject, pace, grounds, round(stagger % 0.5 * pace.period), acting)


def staggers_of(rigs: list[Object]) -> dict[Object, float]:
    """One that walks alone keeps the timing that it had in its crowd, so they are rounded as Blender stores them."""
    if len(rigs) == 1:
        return {rigs[0]: settings_of(rigs[0]).walk.stagger}
    return {rig: float(np.float32(order * _GOLDEN % 1)) for order, rig in enumerate(rigs)}


def _finished(
    result: WalkResult, pace: Pace, journey: Journey, baked: Baked, warnings: list[Notice], end: int
) -> WalkReport:
    """Stores all that goes with the action. `end` is the scene's last frame, as it was."""
    subject, history = result.subject, result.history
    scene, rig, settings, way = subject.scene, subject.rig, settings_of(subject.rig).walk, journey.way
    baked.store_contacts(rig)
    trail = Trail(
        pace.build,
        baked.plan.steps if settings.show_footprints and not journey.trip.period else [],
        way.terrain.first,
        way.view,
    )
    markers = show_footprints(
        scene, rig, trail, baked.edits, baked.window.stop, history.number, [own.number for own in history.kept]
    )
    if markers and journey.anchor and journey.anchored:
        layer_of(scene).update()
        carry_along(scene, markers, journey.anchored, journey.anchor)
    first, last = int(baked.frames[0]), int(baked.frames[-1])
    scene.frame_end = max(scene.frame_end, last)

    warnings += [*baked.warnings, *left_behind(rig)]
    if settings.leader and not baked.steps:
        until = end if journey.trip.period else last
        stays = f"The leader '{settings.leader.name}' stays put on frames {first}-{until}"
        warnings.append(Notice(f"{stays}. Animate it", Code.BAD_ROUTE))
    jumps = tuple(round(leap.leaves[0] + way.terrain.first) for leap in way.leaps)
    steps = count_text(baked.steps, "step") + f" and {count_text(len(jumps), 'jump')}" * bool(jumps)
    settings.last_result = f"{steps} on frames {first}-{last}; {baked.footing.text(scene)}"
    note_used(rig, pace, baked)
    warnings += _overruled(rig) if baked.steps and len(way.changes.paces) == 1 else []
    warnings += _out_of_style(rig, baked) if baked.steps else []
    report = WalkReport(
        summary=f"Walked into '{baked.action.name}': {settings.last_result}",
        warnings=tuple(warnings),
        action=baked.action.name,
        frame_start=first,
        frame_end=last,
        steps=baked.steps,
        gaits=baked.plan.rhythm.names or (settings.gait,),
        speed=baked.speed,
        footing=baked.footing,
        unreached=baked.unreached,
        jumps=jumps,
        carried=baked.carried.names,
        not_carried=baked.carried.lost,
        shot=history.number,
    )
    return note_result(rig, "walk", report)


def note_used(rig: Object, pace: Pace, baked: Baked) -> None:
    """For the panel: what the settings that may be automatic came to, at the walk's top speed."""
    settings, rhythm = settings_of(rig).walk, baked.plan.rhythm
    at_speed = rhythm.tempo >= 0.97 * rhythm.tempo.max()
    settings.last_speed, settings.last_life_size = baked.speed, pace.life_size
    settings.last_cadence = float(np.median(rhythm.cycles[at_speed])) * pace.fps
    settings.last_stride = settings.last_speed / settings.last_cadence
    settings.last_step_height = max(float(foot.rise[at_speed].max()) for foot in baked.plan.motion.feet)


def _overruled(rig: Object) -> list[Notice]:
    settings, notices = settings_of(rig).walk, []
    for name, used in (("stride", settings.last_stride), ("cadence", settings.last_cadence)):
        if (given := getattr(settings, name)) and abs(used / given - 1) > _KEPT:
            why = "Speed, stride and cadence must agree, and the legs must keep up"
            notices.append(Notice(f"The {name} came to {used:.3g}, not {given:.3g}. {why}", Code.OVERRULED))
    return notices


def _out_of_style(rig: Object, baked: Baked) -> list[Notice]:
    settings, rhythm, notices = settings_of(rig).walk, baked.plan.rhythm, []
    if styles_in(settings) and settings.gait != "AUTO":
        what = f"'{rig.name}' walks in its Style, not in the Gait {settings.gait.title()}"
        notices.append(Notice(f"{what}. Clear the Style, or set the Gait to Auto", Code.OVERRULED))
    for gait, share in rhythm.styles:
        times = float((rhythm.tempo * (share > 0.9)).max() / gait.curves.tempos[0])
        others = [other.froude for other in rhythm.pace.other_styles] + [rhythm.pace.usual.froude]
        is_hurried = times > _HURRIED and not (gait.froude in others and max(others) > gait.froude)
        if is_hurried or (gait.spring > 0.5 and 0 < times < _HELD_BACK):
            what = f"It goes {times:.1f} times as fast as '{gait.name}'"
            remedy = f"Add a {'faster' if is_hurried else 'slower'} clip under More Styles, or change the Speed"
            notices.append(Notice(f"{what}. {remedy}", Code.OVERRULED))
    return notices


def use_preset(rig: Object, preset: str) -> Report:
    """Set the walk's gait, steps and manner to those of a preset: NATURAL, STROLL, BRISK, TIRED, SNEAK or MARCH."""
    preflight(rig)
    if preset not in PRESETS:
        raise SurefootError(
            f"There is no preset '{preset}'. Pick one of: {names_text(list(PRESETS))}.", Code.BAD_OPTION
        )
    settings = settings_of(rig).walk
    for name in MANNER:
        settings.property_unset(name)
    for name, value in PRESETS[preset].values.items():
        setattr(settings, name, value)
    return Report(f"'{rig.name}' will walk with the {preset.title()} preset")
