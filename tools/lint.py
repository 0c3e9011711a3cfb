"""Runs ruff on all code and mypy on the source. Needs the `lint` dependency group, and no Blender."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*words: str, search_path: str = "") -> int:
    environment = os.environ | {"MYPYPATH": search_path}
    return subprocess.run([sys.executable, "-m", *words], cwd=ROOT, env=environment, check=False).returncode


with tempfile.TemporaryDirectory() as folder:
    (Path(folder) / "surefoot").symlink_to(ROOT)  # mypy names a package after its folder
    codes = [
        run("ruff", "check", "."),
        run("ruff", "format", "--check", "."),
        run("mypy", "-p", "surefoot", search_path=folder),
    ]
sys.exit(max(codes))
