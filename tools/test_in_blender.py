"""Runs the tests under `blender -b` against the installed zip, and exits with pytest's code.

The zip is built and installed in a throwaway profile, and uv fetches pytest for Blender's own Python.
Each test file gets a fresh Blender, so that a crash names its file and the other files still report.
BLENDER names the program, `blender` by default. Arguments go to pytest.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_NO_TESTS = 5  # as in pytest
_ASK_VERSION = "import sys; print('Python is %d.%d' % sys.version_info[:2])"


def main(folder: Path) -> int:
    blender = shutil.which(os.environ.get("BLENDER", "blender"))
    if blender is None:
        sys.exit("There is no `blender` on the path. Set BLENDER to the program, version 4.2 or newer.")
    archive, packages, profile = folder / "surefoot.zip", folder / "packages", folder / "profile"
    profile.mkdir()

    def run(*command: object, check: bool = True, capture: bool = False) -> subprocess.CompletedProcess[str]:
        env = os.environ | {"BLENDER_USER_RESOURCES": str(profile)}
        return subprocess.run(
            list(map(str, command)), cwd=ROOT, env=env, check=check, capture_output=capture, text=True, errors="replace"
        )

    blender = os.path.abspath(blender)
    run(blender, "-c", "extension", "build", "--output-filepath", archive)
    run(blender, "-c", "extension", "install-file", "--repo", "user_default", "--enable", archive)
    (python,) = re.findall(
        r"Python is (\d+\.\d+)", run(blender, "-b", "--python-expr", _ASK_VERSION, capture=True).stdout
    )
    uv = shutil.which("uv")
    install = [*([uv] if uv else [sys.executable, "-m", "uv"]), "pip", "install", "--quiet", "--group", "dev"]
    run(*install, "--python", sys.executable, "--python-version", python, "--target", packages)
    start = [blender, "-b", "--python-exit-code", 70, "--python", ROOT / "tests" / "in_blender.py", "--", packages]

    def pytest(files: str, *more: str) -> subprocess.CompletedProcess[str]:
        return run(*start, files, *sys.argv[1:], *more, check=False, capture=True)

    listing = pytest("*.py", "--collect-only", "--verbosity=-1")
    files = list(dict.fromkeys(re.findall(r"^tests/(\w+\.py)::", listing.stdout, re.MULTILINE)))
    if listing.returncode or not files:
        return report(["the list of tests"], [listing]) or _NO_TESTS
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return report(files, pool.map(pytest, files))


def report(names: list[str], runs: Iterable[subprocess.CompletedProcess[str]]) -> int:
    """Print each run as it ends, then those that failed. Returns the highest exit code; a signal adds 128."""
    codes = {}
    for name, ended in zip(names, runs, strict=True):
        print(f"-- {name}\n{ended.stdout}{ended.stderr}", flush=True)
        codes[name] = ended.returncode if ended.returncode >= 0 else 128 - ended.returncode
    failed = [f"{name} (exit code {code})" for name, code in codes.items() if code]
    print(f"Failed: {', '.join(failed)}" if failed else f"All {len(names)} test files passed.")
    return max(codes.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
