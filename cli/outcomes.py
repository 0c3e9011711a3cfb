"""What became of each file, and the exit code that follows from that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from ..errors import Code, Notice, SurefootError
from .advice import with_advice


class Status(IntEnum):
    """The values are exit codes."""

    OK = 0
    MISSED = 1
    BAD_INPUT = 2
    FAILED = 3


@dataclass
class Outcome:
    """`missed` says which thresholds were not met. `details` are the job's own figures, ready for JSON.

    A file whose output was there already `is_skipped`.
    """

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
    is_skipped: bool = False

    @staticmethod
    def refused(error: SurefootError) -> Outcome:
        return Outcome(status=Status.BAD_INPUT, error=with_advice(str(error), error.code), error_code=error.code)

    @staticmethod
    def passed_over(clip: str, error: SurefootError) -> Outcome:
        """For one clip of many. A pose among them is no fault."""
        outcome = Outcome.refused(error)
        outcome.details, what = {"clip": clip}, f"Passed over: {outcome.error}"
        if error.code == Code.NO_CLIP:
            outcome.warn([Notice(what.rstrip("."), error.code)])
        else:
            outcome.missed.append(what)
        return outcome

    @staticmethod
    def of_all(results: list[Outcome], refused: list[Outcome]) -> Outcome:
        """A file's, from those of its clips. Its own details are the first result's."""
        each = sorted([*results, *refused], key=lambda own: own.status != Status.OK)
        whole = Outcome(summary="\n".join(filter(None, (own.summary for own in each))), details=dict(each[0].details))
        has_many_rigs = len({own.details.get("armature") for own in each} - {None}) > 1
        for own in each:
            names = [own.details["clip"], *([own.details["armature"]] if has_many_rigs and own.summary else [])]
            subject = f"{' on '.join(map(repr, names))}: " if len(each) > 1 else ""
            whole.warnings += [subject + warning for warning in own.warnings]
            whole.warning_codes += own.warning_codes
            whole.missed += [subject + miss for miss in own.missed]
            own.status = own.status or (Status.MISSED if own.missed else Status.OK)
        left_out = ("input", "output", "preview")
        whole.details["results"] = [{k: v for k, v in own.as_json().items() if k not in left_out} for own in each]
        return whole

    def warn(self, notices: Sequence[Notice], first: bool = False) -> None:
        at = slice(0, 0) if first else slice(len(self.warnings), None)
        self.warnings[at] = [with_advice(notice, notice.code) for notice in notices]
        self.warning_codes[at] = [notice.code for notice in notices]

    def name_clip(self, name: str) -> None:
        """Speak of the clip by the name that it has in the file, not by its action's."""
        before, found, after = self.summary.rpartition(f"'{self.details['clip']}'")  # its source may have that name too
        self.summary, self.details["clip"] = f"{before}'{name}'{after}" if found else after, name

    def as_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in ("details", "is_skipped")}
        return own | {"status": "skipped" if self.is_skipped else self.status.name.lower()} | self.details


def exit_code(outcomes: Iterable[Outcome]) -> int:
    return int(max((outcome.status for outcome in outcomes), default=Status.OK))
