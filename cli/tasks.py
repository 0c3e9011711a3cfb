"""Pairs each input with the files that will be written for it, and refuses plans that would destroy one."""

from __future__ import annotations

import glob
import os
import sys
import unicodedata
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Code, SurefootError
from ..files.formats import FORMATS, LISTED, PREVIEWS, check_file, format_of
from .values import names_a_file, style_files

_ENDINGS = {"bake": "_baked", "walk": "_walk", "plant": "_planted", "retarget": "_retargeted"}


@dataclass(frozen=True)
class Task:
    """The clips of `more_inputs` are retargeted into the same output. One that `is_finished` is skipped."""

    input: Path | None
    output: Path | None
    preview: Path | None
    more_inputs: tuple[Path, ...] = ()
    is_finished: bool = False


def plan_tasks(options: Namespace) -> list[Task]:
    scenery = [Path(word) for word in (options.ground, options.path) if word and names_a_file(word)]
    scenery += [Path(word) for word in style_files(options) if format_of(Path(word)) != "json"]
    character = Path(options.to) if options.to else None
    for path in filter(None, (*scenery, character)):
        check_file(path)
    if options.command == "demo":
        output = Path(options.output)
        tasks = [Task(None, output, _preview(options, output))]
    else:
        inputs = {identity(path): path for word in options.inputs for path in _expand(word)}
        if character and len(inputs) > 1:  # it may lie in the folder of its clips
            inputs.pop(identity(character), None)
        outputs = [(path, _output(options, path)) for path in inputs.values()]
        # What an earlier run left in a folder is no input of this one.
        results = {
            identity(output)
            for path, output in outputs
            if output and output.stem == f"{path.stem}{_ENDINGS[options.command]}"
        }
        results -= {identity(Path(word)) for word in options.inputs}
        outputs = [(path, output) for path, output in outputs if identity(path) not in results]
        tasks = [Task(path, output, _preview(options, output or path, path)) for path, output in outputs]
        if character and len({task.output for task in tasks}) == 1 < len(tasks):
            others = [task.input for task in tasks if task.input and identity(task.input) != identity(task.output)]
            tasks = [replace(tasks[0], input=others[0], more_inputs=tuple(others[1:]))]
    _check_places(tasks, scenery, character, options.overwrite)
    return [_unless_finished(task, [*scenery, character]) for task in tasks] if options.skip_finished else tasks


def _unless_finished(task: Task, also_read: list[Path | None]) -> Task:
    """An output is never half-written, so one that is newer than all that it is made from is finished."""
    read, written = (task.input, *task.more_inputs, *also_read), (task.output, task.preview)
    try:
        finished, sources = (
            min(os.stat(path).st_mtime for path in written if path),
            [os.stat(path) for path in read if path],
        )
    except OSError:
        return task
    # A clip that joins a library may be an old file, so the time at which it was put there counts too.
    times = [own.st_mtime for own in sources] + [own.st_ctime for own in sources if task.more_inputs]
    return replace(task, is_finished=finished > max(times))


def identity(path: Path) -> object:
    """Alike for all spellings of one file, and all links to it."""
    real = os.path.normcase(os.path.realpath(path))  # first, as "missing/../file" is a file that exists
    try:
        found = os.stat(real)
    except OSError:
        # The usual disks of macOS tell names apart by neither their case nor how an accent is spelled.
        return unicodedata.normalize("NFC", real.casefold()) if sys.platform == "darwin" else real
    return (found.st_dev, found.st_ino) if found.st_ino else real


def _expand(word: str) -> list[Path]:
    """A folder stands for the files in it. Windows leaves wildcards to the program."""
    if os.path.isdir(word):
        names = glob.glob(os.path.join(glob.escape(word), "*"))
        found = sorted(Path(name) for name in names if format_of(Path(name)) in FORMATS)
        if not found:
            raise SurefootError(f"The folder '{word}' holds no {LISTED} file. Name the files.", Code.NOT_FOUND)
        return found
    return [Path(name) for name in ([] if os.path.exists(word) else sorted(glob.glob(word))) or [word]]


def _output(options: Namespace, source: Path) -> Path | None:
    if options.command not in _ENDINGS:
        return None
    suffix, given = f".{options.format}" if options.format else Path(options.to or source).suffix, options.output
    if given is None and options.to and options.overwrite:
        return Path(options.to).with_suffix(suffix)
    if given is None:
        return source.parent / f"{source.stem}{'' if options.overwrite else _ENDINGS[options.command]}{suffix}"
    path = Path(given.replace("{name}", source.stem))
    if given.endswith(("/", os.sep)) or os.path.isdir(path) or not Path(given).suffix:
        return path / f"{source.stem}{suffix}"
    if format_of(path) not in FORMATS:
        raise SurefootError(
            f"Surefoot does not write '{given}'. Name a {LISTED} file, or end a folder with /.", Code.BAD_OPTION
        )
    if options.format not in (None, format_of(path)):
        raise SurefootError(
            f"'{given}' is not a .{options.format} file. Leave out --format, or name a folder.", Code.BAD_OPTION
        )
    return path


def _preview(options: Namespace, beside: Path, source: Path | None = None) -> Path | None:
    given = options.preview
    if given is None:
        return None
    path = Path(given.replace("{name}", (source or beside).stem)) if given else beside.parent
    if not given or given.endswith(("/", os.sep)) or os.path.isdir(path):
        return path / f"{beside.stem}_preview.png"
    if format_of(path) not in PREVIEWS:
        raise SurefootError(
            f"A preview cannot be '{given}'. Name a .png or an .mp4, or put --preview last.", Code.BAD_OPTION
        )
    return path


def _check_places(tasks: list[Task], scenery: list[Path], character: Path | None, overwrite: bool) -> None:
    read = {
        identity(path): path
        for path in (*scenery, character, *(own for task in tasks for own in (task.input, *task.more_inputs)))
        if path and os.path.exists(path)
    }
    written: dict[object, Task] = {}
    planned = [(task, path) for task in tasks for path in (task.output, task.preview) if path]
    for task, path in planned:
        place = identity(path)
        own = place in [identity(read) for read in [character or task.input] if read]
        if place in read and not (own and overwrite):
            remedy = "Add --overwrite, or name another output" if own else "Name another output"
            raise SurefootError(
                f"Writing '{path}' would replace the input '{read[place]}'. {remedy}.", Code.WOULD_OVERWRITE
            )
        if (other := written.setdefault(place, task)) is not task:
            raise SurefootError(
                f"'{other.input}' and '{task.input}' would both be written to '{path}'. "
                "Name a folder, put {name} in the path, or run them apart.",
                Code.WOULD_OVERWRITE,
            )
