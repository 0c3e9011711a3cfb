"""Hands tasks to a worker process one by one, and starts another when one crashes or runs out of time."""

from __future__ import annotations

import queue
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..errors import Code, SurefootError
from ..files.formats import check_file
from .drafts import Draft
from .outcomes import Outcome, Status
from .tasks import Task
from .worker_process import Worker, WorkerProcess


class Supervisor:
    def __init__(self, options: Namespace, worker: Worker, stopped: threading.Event | None = None) -> None:
        """Another thread may set `stopped`."""
        self.options, self._worker, self._stopped = options, worker, stopped or threading.Event()

    def carry_out(self, task: Task, progress: Callable[[float], object]) -> Outcome:
        """The task's files are written only if its job runs to the end."""
        subject = self.options.to if task.more_inputs else str(task.input) if task.input else None
        if task.is_finished:
            return Outcome(subject, output=str(task.output), summary="Its output is there already", is_skipped=True)
        drafts = {role: Draft(path) for role, path in (("output", task.output), ("preview", task.preview)) if path}
        try:
            if task.input and not task.more_inputs:
                check_file(task.input)
            for draft in drafts.values():
                draft.prepare()
            outcome = self._ask(task, drafts, progress)
            for role, draft in drafts.items() if outcome.status <= Status.MISSED else ():
                draft.publish()
                setattr(outcome, role, str(draft.output))
        except SurefootError as error:
            outcome = Outcome.refused(error)
        except BaseException:
            self._worker.stop()  # or it might write on after the drafts are gone
            raise
        finally:
            for draft in reversed(drafts.values()):
                draft.discard()
        outcome.input = subject
        return outcome

    def _ask(self, task: Task, drafts: dict[str, Draft], progress: Callable[[float], object]) -> Outcome:
        worker = self._worker.running
        places: dict[str, Any] = {role: str(draft.path) for role, draft in drafts.items()}
        places |= {
            "inputs": [str(path) for path in (task.input, *task.more_inputs) if path],
            "replaces": [str(draft.output) for draft in drafts.values()],
        }
        worker.send({"options": vars(self.options), "places": places})
        deadline, stage = time.monotonic() + self.options.timeout, "starting"
        while time.monotonic() < deadline:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            with suppress(queue.Empty):
                message = worker.messages.get(timeout=0.2)  # a longer wait would keep Ctrl+C out on Windows
                if message is None:
                    return self._crashed(worker, stage)
                if "outcome" in message:
                    return Outcome(**message["outcome"] | {"status": Status(message["outcome"]["status"])})
                stage = message["stage"]
                progress(message["done"])
        self._worker.stop()
        error = f"Gave it up after {self.options.timeout:g} s, while {stage}. Raise --timeout if it needs longer."
        return Outcome(status=Status.FAILED, error=error, error_code=Code.TIMED_OUT)

    def _crashed(self, worker: WorkerProcess, stage: str) -> Outcome:
        said = worker.last_words()
        self._worker.stop()
        if stage == "reading":
            return Outcome(
                status=Status.BAD_INPUT,
                error="Blender crashed on reading it. It may be damaged.",
                error_code=Code.BAD_FILE,
            )
        cause = f": {said}" if stage == "starting" else ""
        return Outcome(
            status=Status.FAILED,
            error=f"Blender crashed while {stage}{cause}. See more with --verbose.",
            error_code=Code.CRASHED,
        )
