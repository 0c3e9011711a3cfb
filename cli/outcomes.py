"""What became of each file, and the exit code that follows from that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from ..errors import Notice, SurefootError
from .advice import with_advice


class Status(IntEnum):
    """The values are exit codes."""

    OK = 0
    MISSED = 1
    BAD_INPUT = 2
    FAILED = 3


@dataclass
class Outcome:
    """`missed` says which thresholds were not met. `details` are the job's own figures, ready for JSON."""

    input: str | None = None
    status: Status = Status.OK
    error: str | None = None
    error_code: str | None = None
    output: str | None = None
    preview: str | None = None
    summary: str = ""
    warnings: list[str] = field(default_factory=list)
    warning_codes: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def refused(error: SurefootError) -> Outcome:
        return Outcome(status=Status.BAD_INPUT, error=with_advice(str(error), error.code), error_code=error.code)

    def warn(self, notices: Sequence[Notice]) -> None:
        self.warnings += [with_advice(notice, notice.code) for notice in notices]
        self.warning_codes += [notice.code for notice in notices]

    def name_clip(self, name: str) -> None:
        """Speak of the clip by the name that it has in the file, not by its action's."""
        self.summary, self.details["clip"] = self.summary.replace(f"'{self.details['clip']}'", f"'{name}'", 1), name

    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "details"}
        return own | {"status": self.status.name.lower()} | self.details


def exit_code(outcomes: Iterable[Outcome]) -> int:
    return int(max((outcome.status for outcome in outcomes), default=Status.OK))
