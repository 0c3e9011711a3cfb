"""Finding a rig's legs and body, and setting its stance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..locomotion.creature import Creature
from ..rig.creature.detection import detect
from ..rig.creature.reading import read_creature
from ..rig.creature.stance import store_built_stance, store_own_stance
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_of
from ..rig.scene.skeletons import read_skeleton
from ..rig.settings.access import settings_of
from ..rig.settings.lists import remove_item, unique_name
from ..rig.settings.references import follow_renames
from ..skeleton.anatomy.picking import pick_chains
from .live import paused
from .parts.arguments import named_bones
from .preflight import preflight
from .report import Report, count_text


def detect_legs(rig: Object, *, afresh: bool = False) -> Report:
    """Find the legs, body, facing, chest, head, tail and arms, and on a control rig their controls.

    Corrections, and a stance that was built, stay unless `afresh`.
    """
    preflight(rig)
    follow_renames(rig)
    doubts = detect(scene_of(rig), rig, afresh)
    body = settings_of(rig).body
    parts = [count_text(len(settings_of(rig).legs), "leg"), *([count_text(len(body.arms), "arm")] if body.arms else [])]
    parts += [f"a {name}" for name in ("head", "tail") if getattr(body, name)]
    return Report(f"Found {', '.join(parts)} on '{rig.name}'", warnings=tuple(doubts))


def add_leg(rig: Object, *, bones: Sequence[str] | None = None) -> Report:
    """Add a leg from the selected bones, or `bones`: its thigh and its foot."""
    preflight(rig)
    picks = pick_chains(read_skeleton(rig), [bone.name for bone in named_bones(rig, bones)])
    legs = settings_of(rig).legs
    for pick in picks:
        name, leg = unique_name(pick.root, legs.keys()), legs.add()
        leg.name, leg.root, leg.foot, leg.pointed = name, pick.root, pick.tip, pick.use_tail
    settings_of(rig).active_leg = len(legs) - 1
    return Report(f"Added {count_text(len(picks), 'leg')}")


def remove_leg(rig: Object, *, leg: int | str | None = None) -> Report:
    """Remove a leg by index or name, the active one by default, with its contacts."""
    preflight(rig)
    name = remove_item(settings_of(rig), "legs", "active_leg", leg_index(rig, leg))
    return Report(f"Removed leg '{name}'")


def leg_index(rig: Object, leg: int | str | None) -> int:
    """Of a leg that is given by its index or its name; by default the active one."""
    legs, wanted = settings_of(rig).legs, settings_of(rig).active_leg if leg is None else leg
    index = legs.find(wanted) if isinstance(wanted, str) else wanted
    if not 0 <= index < len(legs):
        which = f"'{wanted}'" if isinstance(wanted, str) else f"number {index}"
        raise SurefootError(
            f"'{rig.name}' has no leg {which}. Use Find Legs, and pick one in the list.", Code.NOT_FOUND
        )
    return index


def set_stance(rig: Object, *, rest: bool = False, automatic: bool = False) -> Report:
    """Walk from the present pose from now on or, with `rest`, from the rest pose.

    `automatic` leaves it to Surefoot again, which builds a stance where the rest pose is none.
    """
    preflight(rig)
    if automatic:
        doubts = detect(scene_of(rig), rig, new_stance=True)
        pose = "a pose built for it" if settings_of(rig).body.stance else "its rest pose"
        return Report(f"'{rig.name}' stands in {pose}", warnings=tuple(doubts))
    store_own_stance(rig, rest)
    return Report(f"'{rig.name}' stands in {'its present' if settings_of(rig).body.stance else 'its rest'} pose")


@contextmanager
def creature_of(rig: Object, before_walk: bool = False) -> Iterator[tuple[Scene, Creature, list[Notice]]]:
    """The rig's creature, found first if need be, and a list for warnings. A refusal forgets what was found."""
    follow_renames(rig)
    scene, settings = scene_of(rig), settings_of(rig)
    fresh, had_stance, own_arms = not settings.legs, bool(settings.body.stance), len(settings.body.arms)
    warnings = detect(scene, rig) if fresh else []
    try:
        with paused():
            yield scene, read_creature(scene, rig, before_walk), warnings
    except BaseException:
        if fresh:
            settings.legs.clear()
            if not own_arms:
                settings.body.arms.clear()
            if settings.body.stance_built and not had_stance:
                store_built_stance(rig, {})
        raise


def check_travel(rig: Object, creature: Creature, moves_object: bool) -> None:
    """Refuse a body that keys cannot carry, or an object that is to be moved or held and that they cannot."""
    for _, constraint in Dependencies().constraints(Place(rig)) if moves_object else ():
        raise SurefootError(
            f"The constraint '{constraint.name}' moves '{rig.name}'. Disable it, or change Travel.", Code.OVERRULED
        )
    if creature.skeleton[creature.body.bone].connected:
        raise SurefootError(
            f"The body bone '{creature.body.bone}' is connected, so it cannot move. Pick its parent as the Body.",
            Code.BAD_CREATURE,
        )
