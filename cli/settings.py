"""Puts the command line's options into an armature's settings."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Collection, Object

from .. import api
from ..errors import Code, SurefootError
from ..files import scenery
from ..files.clips import FileClip
from ..files.document import Document
from ..jobs.creature import creature_of
from ..jobs.preflight import preflight
from ..maths.vectors import X
from ..rig.ik.chain_plan import chain_index
from ..rig.joints.lookup import find_joint, joint_path
from ..rig.joints.picking import pick_parts
from ..rig.scene.skeletons import read_skeleton
from ..rig.settings.access import joint_settings, settings_of
from ..rig.settings.locomotion import OnGround
from ..skeleton.anatomy.picking import Pick, pick_chains
from . import values

_STRAIGHT_ON = 8  # leg lengths
_NOT_SETTINGS = ("last_", "active_", "enabled")
_SWITCHES = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def identifier(keyword: str) -> str:
    """Blender's spelling of an option's value."""
    return keyword.upper().replace("-", "_")


def world_length(document: Document, length: tuple[float, str], leg: float = 0.0) -> float:
    amount, unit = length
    if unit == "%":
        return amount * leg / 100
    return amount * values.METRES[unit] / document.scene.unit_settings.scale_length if unit else amount


def apply_settings(group: Any, pairs: list[tuple[str, str]], flag: str = "--set") -> None:
    """Each pair is a property's name, and its value as a word."""
    kinds = ("BOOLEAN", "INT", "FLOAT", "ENUM")
    known = {p.identifier: p for p in group.bl_rna.properties if p.type in kinds and not p.is_hidden}
    known = {name: prop for name, prop in known.items() if not name.startswith(_NOT_SETTINGS)}
    for name, word in pairs:
        prop = known.get(name.replace("-", "_"))
        if prop is None:
            raise SurefootError(
                f"There is no setting '{name}'. Give {flag} one of: {', '.join(sorted(known))}.", Code.BAD_OPTION
            )
        parts = word.split(",") if getattr(prop, "is_array", False) else None
        if parts is not None and len(parts) != prop.array_length:
            raise SurefootError(
                f"'{word}' will not do for {prop.identifier}. Give {prop.array_length} numbers with commas between.",
                Code.BAD_OPTION,
            )
        setattr(group, prop.identifier, _value(prop, word) if parts is None else [_value(prop, part) for part in parts])


def _value(prop: Any, word: str) -> Any:
    if prop.type in ("BOOLEAN", "ENUM"):
        choices = _SWITCHES if prop.type == "BOOLEAN" else {values.keyword(k): k for k in prop.enum_items.keys()}  # noqa: SIM118
        if values.keyword(word) in choices:
            return choices[values.keyword(word)]
        wanted = "on or off" if prop.type == "BOOLEAN" else f"one of {', '.join(choices)}"
    else:
        try:
            number = int(word) if prop.type == "INT" else float(word)
        except ValueError:
            number = np.nan
        if prop.hard_min <= np.float32(number) <= prop.hard_max:
            return number
        ends = [
            f"{word} {end:g}" for word, end in (("from", prop.hard_min), ("up to", prop.hard_max)) if abs(end) < 1e9
        ]
        wanted = " ".join(["a whole number" if prop.type == "INT" else "a number", *ends])
    raise SurefootError(f"'{word}' will not do for {prop.identifier}. Give {wanted}.", Code.BAD_OPTION)


def set_stance(document: Document, rig: Object, clip: FileClip | None, frame: int | None) -> None:
    """Stand as the clip does on this frame, if one was given."""
    if frame is None:
        return
    if clip is None:
        raise SurefootError(
            f"'{rig.name}' plays no clip to take a stance from. Give --action, or no --stance.", Code.NO_CLIP
        )
    scene, now = document.scene, document.scene.frame_current
    scene.frame_set(frame)
    api.set_stance(rig)
    scene.frame_set(now)


def set_roles(rig: Object, pairs: list[tuple[str, str]]) -> None:
    """Each is a role and its bone. They correct what is found by itself."""
    if pairs and not settings_of(rig).legs:
        with suppress(SurefootError):  # the roles may be there because no legs are found
            api.detect_legs(rig)
    for role, bone in pairs:
        api.set_role(rig, role=identifier(role), bones=[bone])


def set_limits(rig: Object, options: Namespace) -> None:
    if options.no_anatomy:
        settings_of(rig).use_anatomy = False
    for name, *words in options.limit:
        if not words or not all("=" in word for word in words):
            raise SurefootError(
                f"--limit {name} needs settings, such as limit=hinge hinge_max=2. Add them.", Code.BAD_OPTION
            )
        (joint,) = joint_path(rig, name, name, "--limit")
        apply_settings(joint_settings(joint), [values.setting(word) for word in words], "--limit")
    if options.find_limits:
        api.find_limits(rig)


def set_ground(document: Document, settings: OnGround, word: str | None) -> None:
    if word:
        from_file = values.names_a_file(word) and word not in document.scene.objects
        if from_file and word not in document.brought:
            document.brought[word] = scenery.ground_from(document, Path(word))
        ground = document.brought[word] if from_file else scenery.named_ground(document, word)
        settings.ground, settings.ground_collection = (
            (None, ground) if isinstance(ground, Collection) else (ground, None)
        )


def find_path(document: Document, word: str) -> Object:
    if (key := f"--path {word}") not in document.brought:
        document.brought[key] = _bring_path(document, word)
    path: Object = document.brought[key]
    return path


def _bring_path(document: Document, word: str) -> Object:
    if points := values.points(word):
        return scenery.path_through(points)
    if values.names_a_file(word):
        return scenery.path_from(document, Path(word))
    if "," in word and word not in document.scene.objects:
        raise SurefootError(
            f"'{word}' is no path. Give two points or more, such as --path \"0,0 0,-5\".", Code.BAD_OPTION
        )
    return scenery.named_object(document, word, "--path", ("CURVE",))


def _reducing(document: Document, options: Namespace) -> list[tuple[str, str]]:
    return [("reduce", str(world_length(document, options.reduce)))] if options.reduce else []


def set_up_walk(document: Document, rig: Object, options: Namespace) -> None:
    settings = settings_of(rig).walk
    if options.path or options.leader or options.distance or options.cycle:
        settings.path, settings.leader, settings.cycle = None, None, identifier(options.cycle or "none")
    settings.use_timing &= not options.speed
    if options.preset:
        api.use_preset(rig, identifier(options.preset))
    given = [(name, str(getattr(options, name))) for name in ("gait", "speed", "travel") if getattr(options, name)]
    given += _reducing(document, options)
    apply_settings(settings, given + options.set)
    set_ground(document, settings, options.ground)
    if options.mark:
        settings.marks.clear()
    for pairs in options.mark:
        api.add_mark(rig)
        mark = settings.marks[-1]
        apply_settings(mark, [pair for pair in pairs if pair[0] not in ("face", "style")], "--mark")
        for name in (word for key, word in pairs if key == "face"):
            mark.face = scenery.named_object(document, name, "--mark")
    if options.path:
        settings.path = find_path(document, options.path)
    elif options.leader:
        settings.leader = scenery.named_object(document, options.leader, "--leader")
        document.set_going(rig, [settings.leader], options.prop_clips, takes_range=True)
    elif not (settings.path or settings.leader or settings.cycle != "NONE" or options.game_set):
        preflight(rig)
        with creature_of(rig) as (_, creature, doubts):
            distance = options.distance or _STRAIGHT_ON * creature.build.size
            ends = creature.to_creature.inverted().carry(X * [0, distance])
        ends[2] = np.maximum(ends[2], 0)  # a skeleton whose hips rest at the origin still walks on the floor
        settings.path = scenery.path_through(ends.T.tolist())
        document.warnings += doubts


def set_up_plant(document: Document, rig: Object, clip: FileClip, options: Namespace) -> None:
    settings = settings_of(rig).plant
    set_ground(document, settings, options.ground)
    if options.path:
        settings.path = find_path(document, options.path)
    if options.arrive is not None:
        if not settings.path:
            raise SurefootError("--arrive is for a clip that follows a path. Give --path too.", Code.BAD_OPTION)
        settings.use_arrive, settings.frame_arrive = True, options.arrive
    if options.start is not None or options.end is not None:
        settings.use_range = True
        settings.frame_start = (
            min(clip.frames[0], document.scene.frame_start) if options.start is None else options.start
        )
        settings.frame_end = values.LAST_FRAME if options.end is None else options.end
    given = [(name, str(getattr(options, name))) for name in ("travel", "smooth") if getattr(options, name)]
    given += _reducing(document, options)
    apply_settings(settings, given + options.set)


def set_up_chains(document: Document, rig: Object, options: Namespace) -> list[str]:
    """Returns the names of the chains to bake."""
    chains, names = settings_of(rig).chains, list(options.chain or ())
    kinds = (
        ("--reach", "REACH", options.reach),
        ("--look-at", "AIM", options.look_at),
        ("--along", "CURVE", options.along),
    )
    for flag, goal, (root, tip, target) in [(flag, goal, words) for flag, goal, given in kinds for words in given]:
        if not rig.pose and not find_joint(rig, root):  # it belongs to another machine
            continue
        joint_path(rig, root, tip, flag)
        if not rig.pose:
            (pick,) = pick_parts(rig, list(dict.fromkeys([root, tip])), goal == "AIM")
        else:
            (pick,) = [Pick(root, tip, True)] if goal == "AIM" else pick_chains(read_skeleton(rig), [root, tip])
        chain = next((chain for chain in chains if chain.root == root and chain.tip in (tip, pick.tip)), None)
        if chain is None:
            chain = chains.add()
            chain.root, chain.tip, chain.use_tail = root, pick.tip, pick.use_tail
            chain.name, chain.use_far_end = tip, pick.use_tail and not rig.pose
        chain.enabled, chain.trace, chain.goal = True, None, goal
        chain.target, chain.subtarget = _guide(document, rig, target, flag)
        names.append(chain.name)
    names = names or [chain.name for chain in chains if chain.enabled]
    if not names:
        raise SurefootError(
            f"'{rig.name}' has no enabled chain. Give one with --reach ROOT TIP TARGET.", Code.NOTHING_TO_DO
        )
    baked = [chains[chain_index(rig, name)] for name in names]
    for tip, pole in options.pole:
        ending = [chain for chain in baked if tip in (chain.tip, chain.name)]
        if not ending:
            raise SurefootError(
                f"No chain ends on '{tip}'. Give --pole one of: {', '.join(map(repr, names))}.", Code.NOT_FOUND
            )
        ending[-1].pole_target, ending[-1].pole_subtarget = _guide(document, rig, pole, "--pole")
    for chain in baked:
        apply_settings(chain, [("solver", options.solver)] * bool(options.solver) + options.set)
    guides = [ob for chain in baked for ob in (chain.target, chain.pole_target) if ob]
    document.set_going(rig, guides, options.prop_clips, takes_range=not document.clips_of(rig))
    return names


def _guide(document: Document, rig: Object, name: str, flag: str) -> tuple[Object, str]:
    if rig.pose and name in rig.pose.bones:
        return rig, name
    return scenery.named_object(document, name, flag), ""
