"""The `surefoot` command, and `blender -c surefoot`.

This process only reads the arguments and reports. The files are worked on in a second one, `worker.py`, so that
a file which crashes or hangs Blender costs that file alone, and nothing but the report reaches standard output.
"""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import NoReturn

from ..errors import SurefootError
from .arguments import parse
from .console import Console
from .outcomes import Status, exit_code
from .pool import in_parallel
from .supervisor import Supervisor
from .tasks import plan_tasks
from .worker_process import Worker

INTERRUPTED = 130


def run(words: Sequence[str], program: str = "surefoot", shared: Worker | None = None) -> int:
    """Carry out one command line. Returns its exit code.

    A caller with many command lines passes one `shared` worker, and stops it when done. Relative paths then count
    from the folder that the worker was started in.
    """
    console = Console(as_json="--json" in words)
    try:
        options = parse(words, program)
        tasks = plan_tasks(options)
    except SystemExit:  # the help or the version was asked for
        return 0
    except SurefootError as error:
        console.refuse(error)
        return Status.BAD_INPUT

    console.begin(options, len(tasks))
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    worker = shared or Worker(options.verbose)
    try:
        if options.jobs > 1:
            with closing(in_parallel(options, tasks, console.progress_of)) as outcomes:
                for outcome in outcomes:
                    console.show(outcome)
        else:
            for task in tasks:
                console.show(Supervisor(options, worker).carry_out(task, console.progress_of(task)))
        code = exit_code(console.outcomes)
    except KeyboardInterrupt:
        code = INTERRUPTED
    finally:
        if shared is None:
            worker.stop()
        signal.signal(signal.SIGTERM, usual or signal.SIG_DFL)
    console.end(code, interrupted=code == INTERRUPTED)
    return code


def main() -> NoReturn:
    sys.exit(int(run(sys.argv[1:])))


def in_blender(words: list[str]) -> int:
    return int(run(words, "blender -c surefoot"))
