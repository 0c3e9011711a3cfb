"""One task, in the worker: open the file, run the command on each clip, render the preview, write the result."""

from __future__ import annotations

import traceback
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..errors import Code, SurefootError
from ..files.document import Document, Reading
from ..files.formats import USD, format_of
from ..files.importing import last_words, system_trouble
from ..files.preview import render_preview
from ..files.usd import check_support
from .borrowing import Borrowed, borrow
from .commands import Job, Progress, document_warnings, take_clip
from .figures import missed_thresholds
from .idle import idle_options
from .inspection import inspect
from .outcomes import Outcome, Status
from .results import Results
from .selection import Turn, choose_subjects, plan_turns
from .tasks import identity

_STAGES = {"reading": (0.0, 0.2), "working": (0.2, 0.5), "rendering": (0.5, 0.8), "writing": (0.8, 1.0)}
Tell = Callable[[str, float], object]


def carry_out(options: Namespace, places: dict[str, Any], tell: Tell) -> Outcome:
    """`places` has the paths of the inputs, and of the drafts to write. `tell` hears the stage and the share done."""
    try:
        return _Run(options, places, tell).outcome()
    except SurefootError as error:
        return Outcome.refused(error)
    except Exception as error:
        traceback.print_exc()
        fault = system_trouble(error) or f"{type(error).__name__}: {last_words(error)}"
        return Outcome(
            status=Status.FAILED,
            error=f"Surefoot failed with {fault}. See where with --verbose.",
            error_code=Code.CRASHED,
        )


class _Run:
    def __init__(self, options: Namespace, places: dict[str, Any], tell: Tell) -> None:
        self.options, self.places, self._tell = options, places, tell
        self.draft = Path(places["output"]) if "output" in places else None
        self._stage("reading")
        if self.draft and format_of(self.draft) in USD:
            check_support(self.draft)
        self.borrowed = borrow(options, [Path(path) for path in places["inputs"]])
        if options.command == "demo":
            self.document = Document(None, Reading())
        elif options.to:
            self.document = Document(Path(options.to), Reading(scale=options.scale))
        else:
            reading = Reading(options.up or "", options.scale, options.fps or 0.0)
            self.document = Document(Path(places["inputs"][0]), reading)
        self.results, self._begun = Results(self.document, options, self.draft), set[str]()

    def _stage(self, name: str, order: int = 0, count: int = 1) -> Progress:
        start, end = _STAGES[name]
        self._tell(name, start + order / count * (end - start))
        return lambda done: self._tell(name, start + (order + done) / count * (end - start))

    def outcome(self) -> Outcome:
        options, document = self.options, self.document
        self._stage("working")
        if options.command == "inspect":
            outcome = inspect(document, options)
            outcome.warn(idle_options(options, document, ""))
            return outcome
        outcome = Outcome.of_all(self._each_result(), self.borrowed.refused)
        _check_not_needed(self.places["replaces"])
        outcome.warn([*document_warnings(document), *idle_options(options, document, self.results.kind)], first=True)
        if self.draft:
            self._stage("writing")
            replaced = [identity(Path(path)) for path in self.places["replaces"]]
            outcome.warn(self.results.write(self.draft, bool(document.path) and identity(document.path) in replaced))
        outcome.missed += [f"Missed --strict: {own}" for own in outcome.warnings if getattr(options, "strict", False)]
        outcome.status = Status.MISSED if outcome.missed else Status.OK
        return outcome

    def _each_result(self) -> list[Outcome]:
        """A clip that was only matched by a pattern, and is refused, stays as it was."""
        options, document, outcomes = self.options, self.document, list[Outcome]()
        if options.command == "demo":
            work = [(Turn([]), self.borrowed)]
        elif options.to:
            rigs = choose_subjects(document, options)
            work = [(Turn(rigs, None, len(self.borrowed.watched) == 1), own) for own in self.borrowed.one_by_one()]
        else:
            work = [(turn, self.borrowed) for turn in plan_turns(document, choose_subjects(document, options), options)]
        for order, (turn, borrowed) in enumerate(work):
            try:
                outcomes += self._take_turn(turn, borrowed, partial(self._stage, "working", order, len(work)))
            except SurefootError as error:
                is_last_hope = order == len(work) - 1 and not any(own.status == Status.OK for own in outcomes)
                if turn.is_named or is_last_hope or error.code in (Code.BAD_OPTION, Code.WOULD_OVERWRITE):
                    raise
                outcomes.append(Outcome.passed_over(turn.clip.name if turn.clip else borrowed.watched[0].clip, error))
        return outcomes

    def _take_turn(self, turn: Turn, borrowed: Borrowed, stage: Callable[[], Progress]) -> list[Outcome]:
        options, document, results = self.options, self.document, self.results
        clips = [take_clip(document, rig, turn.clip, options) for rig in turn.rigs]
        for rig in turn.rigs:
            results.begin(rig)
        own_name = borrowed.watched[0].clip if borrowed.watched else next((clip.name for clip in clips if clip), "")
        name, jobs = results.name_for(own_name), list[Job]()
        for rig, clip in list(zip(turn.rigs, clips, strict=True)) or [(None, None)]:
            jobs.append(
                Job(document, options, borrowed, rig, clip, turn.rigs, getattr(rig, "name", "") not in self._begun)
            )
            self._begun.add(jobs[-1].rig.name)
            results.begin(jobs[-1].rig)
            jobs[-1].run(stage())
        first = jobs[0]
        if (preview := self.places.pop("preview", None)) is not None:
            if not first.rig.pose:
                raise SurefootError("A preview needs an armature. Leave out --preview.", Code.BAD_OPTION)
            render_preview(
                first.rig, first.ground(), first.guides(), first.frames, Path(preview), self._stage("rendering")
            )
        outcomes = [job.outcome() for job in jobs]
        for job, outcome in zip(jobs, outcomes, strict=True):
            outcome.missed = missed_thresholds(document, job.rig, job.report, options)
        for outcome, own in zip(outcomes, results.add(jobs, name) if self.draft else (), strict=False):
            outcome.name_clip(own)
        return outcomes


def _check_not_needed(replaced: list[str]) -> None:
    needed = [block for block in (*bpy.data.libraries, *bpy.data.images) if block.filepath]
    needed_places = {identity(Path(bpy.path.abspath(block.filepath, library=block.library))) for block in needed}
    for path in replaced:
        if identity(Path(path)) in needed_places:
            raise SurefootError(
                f"Writing '{path}' would replace a file that the input uses. Name another output.", Code.WOULD_OVERWRITE
            )
