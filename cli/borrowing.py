"""Clips that a command takes from other files. Each is read before the character's file takes its place."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass, field, replace
from pathlib import Path

from bpy.types import Action, Object

from ..errors import Code, SurefootError
from ..files.clips import FileClip, find_clip
from ..files.document import Document, Reading
from ..files.formats import format_of
from ..jobs.likeness.presets import cycle_from, read_preset
from ..jobs.likeness.sources import Watched, watching
from ..jobs.likeness.styles import stride_of
from ..locomotion.retarget.cycle import Stride
from ..progress import run
from ..rig.settings.access import settings_of
from . import settings, values
from .outcomes import Outcome
from .selection import choose_armatures, plan_turns


@dataclass(frozen=True)
class Borrowed:
    """The clips that are `watched` for a retarget, those of many that were `refused`, and the `strides` of a walk's
    styles, by their files.
    """

    watched: list[Watched] = field(default_factory=list)
    refused: list[Outcome] = field(default_factory=list)
    strides: dict[str, Stride] = field(default_factory=dict)

    def one_by_one(self) -> list[Borrowed]:
        return [Borrowed([own]) for own in self.watched]


def borrow(options: Namespace, sources: list[Path]) -> Borrowed:
    if options.command != "retarget":
        return Borrowed(strides={word: _stride_in(Path(word)) for word in values.style_files(options)})
    borrowed = Borrowed()
    for source in sources:
        try:
            _watch(Document(source, Reading(options.up or "", 1.0, options.fps or 0.0)), options, borrowed)
        except SurefootError as error:
            if len(sources) == 1:
                raise
            borrowed.refused.append(Outcome.passed_over(source.name, error))
    if not borrowed.watched:
        raise SurefootError(f"None of the clips can be retargeted. {borrowed.refused[0].error}", Code.NO_CLIP)
    return borrowed


def _watch(document: Document, options: Namespace, borrowed: Borrowed) -> None:
    for turn in plan_turns(document, choose_armatures(document, options.armature, options.all_armatures), options):
        for rig in turn.rigs:
            try:
                clip = _only_clip(document, rig, turn.clip)
                settings.set_stance(document, rig, clip, options.stance)
                watched = run(watching(rig, None))
            except SurefootError as error:
                if turn.is_named or turn.clip is None:
                    raise
                borrowed.refused.append(Outcome.passed_over(turn.clip.name, error))
            else:
                borrowed.watched.append(replace(watched, clip=clip.name, doubts=(*document.warnings, *watched.doubts)))
                document.warnings.clear()


def _only_clip(document: Document, rig: Object, clip: FileClip | None = None) -> FileClip:
    if (clip := document.choose_clip(rig, clip)) is None:
        raise SurefootError(f"'{document.path}' has no clip. Give a file with animation.", Code.NO_CLIP)
    return clip


def _stride_in(path: Path) -> Stride:
    if format_of(path) == "json":
        return read_preset(path)
    try:
        document = Document(path, Reading())
        clip = _only_clip(document, rig := document.choose_armature(None))
    except SurefootError as error:
        if error.code not in (Code.AMBIGUOUS, Code.UP_UNKNOWN):
            raise
        raise SurefootError(
            f"The style '{path}' is not one upright clip. Make a preset of it with `walk --style CLIP --save-style`.",
            error.code,
        ) from error
    return stride_of(rig, clip.parts[rig].action)


def set_styles(document: Document, rig: Object, options: Namespace, borrowed: Borrowed) -> None:
    """Of the walk and of the marks that the options gave it."""
    walk, made = settings_of(rig).walk, dict[str, Action]()
    for word, stride in borrowed.strides.items():
        made[word], notes = cycle_from(rig, stride, Path(word))
        document.warnings += notes

    def action(word: str) -> Action:
        return made.get(word) or find_clip(rig, document.clips_of(rig), word, "--style").parts[rig].action

    if options.style or options.gait:
        walk.style, walk.style_rig = action(options.style[0]) if options.style else None, None
        walk.more_styles.clear()
    for word in options.style[1:]:
        walk.more_styles.add().style = action(word)
    for mark, pairs in zip(walk.marks, options.mark, strict=False):
        for word in (word for key, word in pairs if key == "style"):
            mark.style = action(word)


def set_pairs(rig: Object, watched: Watched, pairs: list[tuple[str, str]]) -> None:
    stored = settings_of(rig).retarget.pairs
    for bone, source in pairs:
        if bone not in rig.pose.bones or (source and source not in watched.played.body.parents):
            name, owner = (source, watched.name) if bone in rig.pose.bones else (bone, rig.name)
            raise SurefootError(f"The body of '{owner}' has no bone '{name}'. Correct --pair.", Code.NO_SUCH_BONE)
        pair = stored[bone] if stored.find(bone) >= 0 else stored.add()
        pair.name, pair.source, pair.found = bone, source, f"not {source}"
