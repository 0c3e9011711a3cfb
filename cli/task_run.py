"""One task, in the worker: open the file, run the command, render the preview, write the result."""

from __future__ import annotations

import traceback
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ..errors import Code, SurefootError
from ..files.document import Document, Reading
from ..files.exporting import export
from ..files.formats import format_of
from ..files.importing import last_words
from ..files.losses import losses
from ..files.preview import render_preview
from .borrowing import borrow
from .commands import Job, Progress
from .figures import missed_thresholds
from .inspection import inspect
from .outcomes import Outcome, Status
from .tasks import identity

_STAGES = {"reading": (0.0, 0.2), "working": (0.2, 0.5), "rendering": (0.5, 0.8), "writing": (0.8, 1.0)}


def carry_out(options: Namespace, places: dict[str, Any], tell: Callable[[str, float], object]) -> Outcome:
    """`places` has the paths of the input, and of the drafts to write. `tell` hears the stage and the share done."""

    def stage(name: str) -> Progress:
        start, end = _STAGES[name]
        tell(name, start)
        return lambda done: tell(name, start + done * (end - start))

    try:
        stage("reading")
        borrowed = borrow(options, Path(places["input"]))
        if options.command == "demo":
            document = Document(None, Reading())
        elif options.to:
            document = Document(Path(options.to), Reading(scale=options.scale))
        else:
            document = Document(Path(places["input"]), Reading(options.up or "", options.scale, options.fps or 0.0))
        progress = stage("working")
        if options.command == "inspect":
            return inspect(document, options)
        job = Job(document, options, borrowed, progress)
        _check_not_needed(places["replaces"])
        if "preview" in places:
            render_preview(job.rig, job.ground(), job.guides(), job.frames, Path(places["preview"]), stage("rendering"))
        outcome = job.outcome()
        if "output" in places:
            stage("writing")
            draft = Path(places["output"])
            result = job.result(format_of(draft))
            replaces_input = identity(Path(options.to or places["input"])) in map(
                identity, map(Path, places["replaces"])
            )
            lost = losses(document, result, format_of(draft), replaces_input)
            if lost and replaces_input:
                raise SurefootError(f"{lost[0]}. Name another output, so that the input keeps it.", Code.DATA_LOST)
            outcome.warn(lost + export(result, draft))
            outcome.name_clip(result.name)
        outcome.missed = missed_thresholds(document, job.rig, job.report, outcome.warnings, options)
        outcome.status = Status.MISSED if outcome.missed else Status.OK
        return outcome
    except SurefootError as error:
        return Outcome.refused(error)
    except Exception as error:
        traceback.print_exc()
        fault = f"{type(error).__name__}: {last_words(error)}"
        return Outcome(
            status=Status.FAILED,
            error=f"Surefoot failed with {fault}. See where with --verbose.",
            error_code=Code.CRASHED,
        )


def _check_not_needed(replaced: list[str]) -> None:
    needed = [block for block in (*bpy.data.libraries, *bpy.data.images) if block.filepath]
    needed_places = {identity(Path(bpy.path.abspath(block.filepath, library=block.library))) for block in needed}
    for path in replaced:
        if identity(Path(path)) in needed_places:
            raise SurefootError(
                f"Writing '{path}' would replace a file that the input uses. Name another output.", Code.WOULD_OVERWRITE
            )
