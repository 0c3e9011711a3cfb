"""Runs the tests under `blender -b` against the installed zip, and exits with pytest's code.

The zip is built and installed in a throwaway profile, and uv fetches pytest for Blender's own Python.
BLENDER names the program, `blender` by default. Arguments go to pytest.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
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
            list(map(str, command)), cwd=ROOT, env=env, check=check, capture_output=capture, text=True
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
    script = ROOT / "tests" / "support" / "in_blender.py"
    return run(
        blender, "-b", "--python-exit-code", 70, "--python", script, "--", packages, *sys.argv[1:], check=False
    ).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
