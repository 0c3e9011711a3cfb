"""What the user sees: reports on standard output; the progress bar, warnings and errors on standard error."""

from __future__ import annotations

import errno
import itertools
import json
import os
import shutil
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any, TextIO

from .. import __version__
from ..errors import Code, SurefootError
from .outcomes import Outcome, Status
from .tasks import Task

_BAR = 24
_TALLY = {Status.OK: "fine", Status.MISSED: "missed a threshold", Status.BAD_INPUT: "bad", Status.FAILED: "failed"}


def _write(stream: TextIO, text: str) -> None:
    """No file name, and no reader that stops listening, may end the run."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows has the second for a closed pipe
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json, self.outcomes, self._numbers = as_json, list[Outcome](), itertools.count(1)
        self._command, self._count, self._quiet, self._redraws, self._drawn = None, 0, False, False, ""

    def begin(self, options: Namespace, count: int) -> None:
        self._command, self._count, self._quiet, self.as_json = options.command, count, options.quiet, options.json
        self._redraws = sys.stderr.isatty() and not (options.quiet or options.verbose)

    def refuse(self, error: SurefootError) -> None:
        """For a command line that cannot be carried out at all."""
        self._note(f"surefoot: {error}")
        self._report(Status.BAD_INPUT, str(error), error.code)

    def progress_of(self, task: Task) -> Callable[[float], None]:
        """Start on a task. A terminal gets a bar that moves; a log gets one line of it for each of many files."""

        number = next(self._numbers)

        def bar(done: float) -> str:
            share = (len(self.outcomes) + done * (number == len(self.outcomes) + 1)) / self._count
            name = (task.input or task.output).name
            return f"[{'#' * int(share * _BAR):-<{_BAR}}] {share:4.0%} {number}/{self._count} {name}"

        if self._count > 1 and not (self._redraws or self._quiet):
            self._note(bar(0))
        self._draw(bar(0))
        # Of several at work, the bar shows the one whose report is next.
        return lambda done: self._draw(bar(done)) if number == len(self.outcomes) + 1 else None

    def show(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        self._draw("")
        subject = f"{outcome.input}: " if outcome.input else ""
        if outcome.error:
            self._note(f"surefoot: {'' if outcome.error.startswith(repr(outcome.input)) else subject}{outcome.error}")
        elif not (self.as_json or self._quiet):
            saved = [f"Saved {path}" for path in (outcome.output, outcome.preview) if path and not outcome.is_skipped]
            _write(sys.stdout, "\n".join([subject + outcome.summary, *saved, ""]))
        for warning in () if self._quiet or self.as_json else outcome.warnings:
            self._note(f"{subject}Warning: {warning}")
        for miss in outcome.missed:
            self._note(f"{subject}{miss}")

    def end(self, code: int, interrupted: bool) -> None:
        self._draw("")
        error = f"Interrupted after {len(self.outcomes)} of {self._count} files." if interrupted else None
        if error:
            self._note(f"surefoot: {error}")
        elif self._count > 1 and not self._quiet:
            ordered = sorted(self.outcomes, key=lambda own: (own.status, own.is_skipped))
            tally = Counter("skipped" if own.is_skipped else _TALLY[own.status] for own in ordered)
            self._note(f"{self._count} files: {', '.join(f'{count} {word}' for word, count in tally.items())}")
        self._report(code, error, Code.INTERRUPTED if interrupted else None)

    def _report(self, code: int, error: str | None, error_code: Code | None) -> None:
        if self.as_json:
            report: dict[str, Any] = {"surefoot": __version__, "command": self._command, "exit_code": int(code)}
            report |= {
                "error": error,
                "error_code": error_code,
                "files": [outcome.as_json() for outcome in self.outcomes],
            }
            _write(sys.stdout, json.dumps(report, indent=2) + "\n")

    def _note(self, line: str) -> None:
        _write(sys.stderr, " ".join(line.splitlines()) + "\n")

    def _draw(self, line: str) -> None:
        line = line[: shutil.get_terminal_size().columns - 1]
        if self._redraws and line != self._drawn:
            _write(sys.stderr, f"\r{line:<{len(self._drawn)}}" + "\r" * (not line))
            self._drawn = line
