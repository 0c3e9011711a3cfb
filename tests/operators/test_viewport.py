"""The interaction, in a real Blender window under Xvfb. BLENDER names the program; the default is `blender`."""

import ast
import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from kit import RIGS

pytestmark = pytest.mark.xdist_group("window")  # one Blender plays all the scenarios
SESSION = Path(__file__).parents[1] / "support" / "viewport_session.py"
LISTED = next(
    node.value
    for node in ast.parse(SESSION.read_text()).body
    if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "SCENARIOS"
)


@contextmanager
def running(command, **details):
    with subprocess.Popen(command, start_new_session=True, text=True, **details) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM if command[0] == "Xvfb" else signal.SIGKILL)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Each scenario's traceback, empty if it held, and all that Blender printed."""
    beside_rigs = RIGS.parent / "tools" / "blender"
    blender = shutil.which(os.environ.get("BLENDER", "")) or shutil.which(beside_rigs) or shutil.which("blender")
    if not blender or not shutil.which("Xvfb"):
        pytest.skip("needs the Blender program and Xvfb")
    # A launcher may install Blender on its first call, which must not use up the scenarios' time.
    subprocess.run([blender, "--version"], check=True, timeout=900)
    folder = tmp_path_factory.mktemp("viewport")
    display = next(f":{number}" for number in count(77) if not Path(f"/tmp/.X{number}-lock").exists())
    screen = ["Xvfb", display, "-screen", "0", "900x640x24", "-nolisten", "tcp", "-displayfd", "1"]
    command = [blender, "--factory-startup", "--enable-event-simulate", "--python-exit-code", "1"]
    command += ["--python", SESSION, "--", folder / "results.json"]
    env = os.environ | {"DISPLAY": display, "BLENDER_USER_RESOURCES": str(folder)}
    env.pop("OCIO", None)  # the bpy wheel sets its own colour profile, which another Blender may not read
    with running(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        server.stdout.readline()
        with running(command, env=env, cwd=SESSION.parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as app:
            printed = app.communicate(timeout=180)[0]
    assert (folder / "results.json").exists(), printed
    return json.loads((folder / "results.json").read_text()), printed


@pytest.mark.parametrize("scenario", [name.id for name in LISTED.elts])
def test_in_a_window(played, scenario):
    assert not played[0][scenario], played[0][scenario]


def test_no_overlay_handler_or_gizmo_raises(played):
    assert "Traceback" not in played[1] and "Error" not in played[1], played[1]
