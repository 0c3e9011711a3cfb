"""Which armatures and clips of a file a command works on."""

from __future__ import annotations

from argparse import Namespace
from typing import NamedTuple

from bpy.types import Object

from ..errors import Code, SurefootError
from ..files.clips import FileClip, clip_choices, find_clips, is_pattern, matches, playing_part
from ..files.document import Document
from ..files.scenery import named_object
from ..rig.joints.mounts import parts_above
from ..rig.settings.access import is_machine


class Turn(NamedTuple):
    """The `rigs` that share one result, and its `clip`. With None, each takes the one that it plays, or its only one.

    A clip that `is_named` was asked for by itself, so its refusal fails the file.
    """

    rigs: list[Object]
    clip: FileClip | None = None
    is_named: bool = True


def choose_armatures(
    document: Document, names: list[str] | None, takes_all: bool, flag: str = "--armature"
) -> list[Object]:
    """Those that `names` give, in full or as patterns; with none, the only one."""
    chosen = [rig.name for rig in document.armatures if takes_all]
    for name in names or ():
        found = [rig.name for rig in document.armatures if matches(rig.name, name)]
        is_plain = not (is_pattern(name) and found) or name in document.scene.objects
        chosen += [name] if is_plain else found
    return [document.choose_armature(name, flag) for name in dict.fromkeys(chosen or [None])]


def choose_subjects(document: Document, options: Namespace) -> list[Object]:
    """Armatures or, for a bake, the top object of a machine."""
    if options.to:
        return choose_armatures(document, options.to_armature, False, "--to-armature")
    if options.command == "bake" and not (options.armature or options.all_armatures):
        objects, bones = document.scene.objects, {bone.name for rig in document.armatures for bone in rig.pose.bones}
        roots = [words[0] for words in (*options.reach, *options.look_at, *options.along)]
        parts = [named_object(document, options.machine, "--machine")] if options.machine else []
        parts += [objects[root] for root in roots if root in objects and root not in bones]
        parts = parts or [ob for ob in objects if is_machine(ob) and not document.armatures]
        if tops := list(dict.fromkeys([part, *parts_above(part)][-1] for part in parts)):
            return tops
    return choose_armatures(document, options.armature, options.all_armatures)


def plan_turns(document: Document, rigs: list[Object], options: Namespace) -> list[Turn]:
    words = ["*"] * options.all_actions + (options.action or [])
    if not words:
        return [Turn(rigs)]
    turns = dict[str, Turn]()
    for word in words:
        found, refusal = list[tuple[Object, FileClip]](), None
        for rig in rigs:
            try:
                found += [(rig, clip) for clip in find_clips(rig, document.clips_of(rig), word)]
            except SurefootError as error:
                refusal = error
        if not found:
            choices = clip_choices([clip for rig in rigs for clip in document.clips_of(rig)])
            raise refusal or SurefootError(f"No clip matches '{word}'. {choices}.", Code.NOT_FOUND)
        # In a .blend, an action that fits several armatures is first of all that of the one which plays it.
        for rig, clip in sorted(found, key=lambda own: len(rigs) > 1 and own[1].parts[own[0]] != playing_part(own[0])):
            turn = turns.setdefault(clip.name, Turn([], clip, not is_pattern(word) or word == clip.name))
            if rig not in turn.rigs and turn.clip is not None and rig in turn.clip.parts:
                turn.rigs.append(rig)
    return list(turns.values())
