"""Long jobs are generators that yield the share done. Closing one gives the job up, with nothing changed."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]


def run(steps: Steps[Result], progress: Callable[[float], object] | None = None) -> Result:
    """Run a job to its end. If `progress` raises, the job is given up."""
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as end:
                return end.value
            if progress:
                progress(done)


def part(steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """A job as the stretch from `start` to `end` of a longer one."""
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as stop:
                return stop.value
            yield start + done * (end - start)
