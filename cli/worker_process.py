"""Starts the process that runs `worker.py`, talks to it, and stops it."""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

MARK = "surefoot:"  # starts each of the worker's messages; Blender prints its banner to the same pipe


def worker_command() -> list[str]:
    """The same Blender as this one, program or module, without the user's preferences and add-ons."""
    script, bpy = str(Path(__file__).with_name("worker.py")), sys.modules.get("bpy")
    if bpy is not None and bpy.app.binary_path:
        return [bpy.app.binary_path, "--background", "--factory-startup", "--disable-autoexec", "--python", script]
    return [sys.executable, "-P", "-X", "utf8", script]


class WorkerProcess:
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


class Worker:
    """One process for any number of tasks. Starting Blender takes longer than most files do."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._running: WorkerProcess | None = None

    @property
    def running(self) -> WorkerProcess:
        self._running = self._running or WorkerProcess(self._verbose)
        return self._running

    def stop(self) -> None:
        if self._running is not None:
            self._running.stop()
            self._running = None
