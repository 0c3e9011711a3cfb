"""Long jobs are generators that yield the share done. Closing one gives the job up, with nothing changed."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar, cast

Result = TypeVar("Result")
Work = Generator[float, None, Result]


def run(work: Work[Result], progress: Callable[[float], object] | None = None) -> Result:
    """Run a job to its end. If `progress` raises, the job is given up."""
    with closing(work):
        while True:
            try:
                done = next(work)
            except StopIteration as end:
                return cast(Result, end.value)
            if progress:
                progress(done)


def part(work: Work[Result], start: float, end: float) -> Work[Result]:
    """A job as the stretch from `start` to `end` of a longer one."""
    with closing(work):
        while True:
            try:
                done = next(work)
            except StopIteration as stop:
                return cast(Result, stop.value)
            yield start + done * (end - start)
