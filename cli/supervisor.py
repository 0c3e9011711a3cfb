"""Hands tasks to a worker process one by one, and starts another when one crashes or runs out of time."""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import SurefootError
from ..files.formats import check_file
from .drafts import Draft
from .outcomes import Outcome, Status
from .tasks import Task

MARK = "surefoot:"  # starts each of the worker's messages; Blender prints its banner to the same pipe


def worker_command() -> list[str]:
    """The same Blender as this one, program or module, without the user's preferences and add-ons."""
    script, bpy = str(Path(__file__).with_name("worker.py")), sys.modules.get("bpy")
    if bpy is not None and bpy.app.binary_path:
        return [bpy.app.binary_path, "--background", "--factory-startup", "--disable-autoexec", "--python", script]
    return [sys.executable, "-P", "-X", "utf8", script]


class _Worker:
    def __init__(self, verbose: bool) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="surefoot-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name) / "log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                worker_command(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if verbose else log,
                env=os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._folder.name),
            )
        self.messages: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        for line in self.process.stdout:
            _, mark, message = line.partition(MARK.encode())
            with suppress(ValueError):
                if mark:
                    self.messages.put(json.loads(message))
        self.messages.put(None)

    def send(self, message: dict[str, Any]) -> None:
        with suppress(OSError):  # a worker that has died says so by falling silent
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def last_words(self) -> str:
        return (self._log.read_text(errors="replace").strip().splitlines() or ["it said nothing"])[-1]

    def stop(self) -> None:
        """It holds nothing that needs saving, and the bpy module may hang if it is left to exit by itself."""
        self.process.kill()
        self.process.wait()
        self._listener.join(5)
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()
        self._folder.cleanup()


class Supervisor:
    """Use it in a `with` block."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self._worker: _Worker | None = None

    def __enter__(self) -> Supervisor:
        return self

    def __exit__(self, *_: object) -> None:
        self._dismiss()

    def _dismiss(self) -> None:
        if self._worker is not None:
            self._worker.stop()
            self._worker = None

    def carry_out(self, task: Task, progress: Callable[[float], object]) -> Outcome:
        """The task's files are written only if its job runs to the end."""
        drafts = {role: Draft(path) for role, path in (("output", task.output), ("preview", task.preview)) if path}
        try:
            if task.input:
                check_file(task.input)
            for draft in drafts.values():
                draft.prepare()
            outcome = self._ask(task, drafts, progress)
            for role, draft in drafts.items() if outcome.status <= Status.MISSED else ():
                draft.publish()
                setattr(outcome, role, str(draft.output))
        except SurefootError as error:
            outcome = Outcome(status=Status.BAD_INPUT, error=str(error))
        except BaseException:
            self._dismiss()  # or it might write on after the drafts are gone
            raise
        finally:
            for draft in reversed(drafts.values()):
                draft.discard()
        outcome.input = str(task.input) if task.input else None
        return outcome

    def _ask(self, task: Task, drafts: dict[str, Draft], progress: Callable[[float], object]) -> Outcome:
        worker = self._worker = self._worker or _Worker(self.options.verbose)
        places: dict[str, Any] = {role: str(draft.path) for role, draft in drafts.items()}
        places |= {"input": str(task.input or ""), "replaces": [str(draft.output) for draft in drafts.values()]}
        worker.send({"options": vars(self.options), "places": places})
        deadline, stage = time.monotonic() + self.options.timeout, "starting"
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                message = worker.messages.get(timeout=0.2)  # a longer wait would keep Ctrl+C out on Windows
                if message is None:
                    return self._crashed(worker, stage)
                if "outcome" in message:
                    return Outcome(**message["outcome"] | {"status": Status(message["outcome"]["status"])})
                stage = message["stage"]
                progress(message["done"])
        self._dismiss()
        error = f"Gave it up after {self.options.timeout:g} s, while {stage}. Raise --timeout if it needs longer."
        return Outcome(status=Status.FAILED, error=error)

    def _crashed(self, worker: _Worker, stage: str) -> Outcome:
        said = worker.last_words()
        self._dismiss()
        if stage == "reading":
            return Outcome(status=Status.BAD_INPUT, error="Blender crashed on reading it. It may be damaged.")
        cause = f": {said}" if stage == "starting" else ""
        return Outcome(status=Status.FAILED, error=f"Blender crashed while {stage}{cause}. See more with --verbose.")
