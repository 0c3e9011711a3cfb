"""The process that holds Blender. It is run as a script, reads tasks from standard input, and answers on its output."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import signal
import sys
import traceback
from argparse import Namespace
from pathlib import Path
from typing import Any

_PACKAGE = "surefoot"


def _load(module: str) -> Any:
    """From the copy of Surefoot that this file is in, be it an extension, a pip package or a checkout."""
    if _PACKAGE not in sys.modules:
        root = Path(__file__).resolve().parents[1]
        spec = importlib.util.spec_from_file_location(_PACKAGE, root / "__init__.py")
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_PACKAGE])
    return importlib.import_module(f"{_PACKAGE}.{module}")


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever Blender prints from now on is only a log
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor hears it too, and tidies up
    mark, task_run = _load("cli.worker_process").MARK, _load("cli.task_run")
    _load("registration").register()

    def say(**message: object) -> None:
        try:
            print(f"\n{mark}{json.dumps(message)}", file=answers, flush=True)
        except OSError:  # nobody is listening any more
            os._exit(1)

    for line in sys.stdin:
        task = json.loads(line)
        outcome = task_run.carry_out(Namespace(**task["options"]), task["places"], lambda s, d: say(stage=s, done=d))
        sys.stdout.flush()
        say(outcome=vars(outcome))


if __name__ == "__main__":
    try:
        serve()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(1)  # the bpy wheel can hang at a normal exit
