"""Baking the cycles that a game needs, in one run."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Notice
from ...locomotion.build import standing
from ...locomotion.gait.moves import Move, game_moves
from ...progress import Work, part, run
from ...rig.editing.shots import is_of_a_set
from ...rig.keys.walk_action import several_walks
from ...rig.settings.access import settings_of
from ..creature import creature_of
from ..editing.results import make_way
from ..editing.walk_result import walk_result
from ..likeness.styles import with_styles
from ..parts.footing import Footing
from ..parts.itinerary import cycle_of, read_pace
from ..parts.journey import on_a_level_floor
from ..parts.subject import Subject
from ..parts.walk_bake import Baked, baking_walk
from ..preflight import preflight
from ..report import count_text, length_text, note_result
from .walk import WalkReport, note_used


@dataclass(frozen=True)
class GameCycle:
    """One action of a game set. It repeats from `frame_end` on.

    In a second it goes `speed` world units, and turns `turn` radians to the left.
    """

    name: str
    action: str
    frame_end: int
    speed: float
    turn: float


@dataclass(frozen=True)
class WalkSetReport(WalkReport):
    """Its action, frames and speed are the walk's. Its footing has the faults of all the `cycles`."""

    cycles: tuple[GameCycle, ...] = ()


def walk_set(rig: Object, *, replace: bool = False, progress: Callable[[float], object] | None = None) -> WalkSetReport:
    """Bake an action each for idling, walking, running, backing, strafing and turning on the spot.

    They are in place, unless `rig.surefoot.walk.cycle` is "ROOT_MOTION". The rig is left playing the walk.
    With `replace`, those of its last set make way, unless they were edited or renamed.
    """
    return run(baking_set(rig, replace), progress)


def baking_set(rig: Object, replaces: bool = False) -> Work[WalkSetReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    with creature_of(rig) as (scene, creature, warnings), Subject.of(scene, rig, creature) as subject:
        settings, subject = settings_of(rig).walk, with_styles(subject)
        pace, baked = read_pace(scene, rig, standing(creature.build), styles=subject.styles), dict[str, Baked]()
        moves = game_moves(pace, settings.speed / pace.fps)
        trips = {
            name: cycle_of(scene, rig, creature, move, settings.cycle != "ROOT_MOTION") for name, move in moves.items()
        }
        with several_walks(rig) as actions:
            for order, (name, trip) in enumerate(trips.items()):
                with walk_result(subject, f"{rig.name} {name}") as result:
                    work = baking_walk(
                        subject, moves[name].pace, on_a_level_floor(subject, moves[name].pace, trip), result
                    )
                    baked[name] = yield from part(work, order / len(trips), (order + 1) / len(trips))
                actions.append(baked[name].action)
    for name, own in baked.items():
        like = re.compile(re.escape(f"{rig.name} {name}") + r"(\.\d+)?")
        sets = [old for old in bpy.data.actions if like.fullmatch(old.name) and is_of_a_set(old)]
        make_way(own.action, sets, replaces)
        own.store_contacts(rig)
    warnings += [Notice(f"{name}: {notice}", notice.code) for name, own in baked.items() for notice in own.warnings]
    faults = sorted((fault for own in baked.values() for fault in own.footing.faults), key=lambda fault: -fault.amount)
    walk = baked["Walk"]
    footing: Footing = replace(walk.footing, faults=tuple(faults))
    summary = f"{count_text(len(baked), 'cycle')}; {footing.text(scene)}"
    speeds = [f"{name} {length_text(scene, own.speed)}/s" for name, own in baked.items() if name in ("Walk", "Run")]
    settings.last_result = f"{summary}. {', '.join(speeds)}"
    note_used(rig, moves["Walk"].pace, walk)
    cycles = tuple(_cycle(name, moves[name], own) for name, own in baked.items())
    lines = [f"  '{own.action}': frames {scene.frame_start}-{own.frame_end}{_motion_text(own)}" for own in cycles]
    report = WalkSetReport(
        summary="\n".join([f"Baked {summary}", *lines]),
        warnings=tuple(warnings),
        action=walk.action.name,
        frame_start=scene.frame_start,
        frame_end=int(walk.frames[-1]),
        steps=walk.steps,
        gaits=(moves["Walk"].pace.usual.name,),
        speed=walk.speed,
        footing=footing,
        unreached=walk.unreached,
        cycles=cycles,
    )
    return note_result(rig, "walk", report)


def _cycle(name: str, move: Move, baked: Baked) -> GameCycle:
    return GameCycle(name, baked.action.name, int(baked.frames[-1]), baked.speed, move.turn * move.pace.fps)


def _motion_text(cycle: GameCycle) -> str:
    if cycle.turn:
        return f", {abs(np.degrees(cycle.turn)):.3g}° a second"
    return f", {cycle.speed:.3g} units a second" if cycle.speed else ""
