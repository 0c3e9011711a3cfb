import importlib.util
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
INSTALLED = "surefoot" in sys.modules  # the runner inside Blender has put the installed extension there
ON_ARRAYS = ("maths", "solvers", "skeleton", "locomotion")  # their tests run without Blender

if not INSTALLED:
    spec = importlib.util.spec_from_file_location(
        "surefoot", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["surefoot"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["surefoot"])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every case of the tests that are marked thorough")


def pytest_collection_modifyitems(config, items):
    """Of a thorough test, keep a few cases that are spread over all of them, the last among them."""
    cases, dropped = defaultdict(list), []
    for item in items:
        if item.get_closest_marker("thorough") and not config.getoption("--full"):
            cases[item.path, item.originalname].append(item)
    for group in cases.values():
        keep = group[0].get_closest_marker("thorough").kwargs.get("keep", 0)
        kept = {len(group) - 1 - step * len(group) // keep for step in range(keep)}
        dropped += [item for index, item in enumerate(group) if index not in kept]
    config.hook.pytest_deselected(items=dropped)
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(scope="session")
def addon():
    import bpy
    from command import SHARED_WORKER

    if not INSTALLED:
        sys.modules["surefoot"].register()
    yield
    SHARED_WORKER.stop()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if not INSTALLED:
        sys.modules["surefoot"].unregister()  # anything left registered hangs the bpy wheel at exit


@pytest.fixture
def scene(addon):
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 20
    yield bpy.context.scene
    # Blender 4.2 and 4.3 leave the scene as the context's owner, and write to it even after the next file has loaded.
    assert not isinstance(bpy.context.window.id_data, bpy.types.Scene), (
        "Something read context.layer_collection or context.tool_settings. Read them from the view layer or the scene."
    )


@pytest.fixture(autouse=True)
def empty_scene_unless_on_arrays(request):
    if request.path.relative_to(ROOT / "tests").parts[0] not in ON_ARRAYS:
        request.getfixturevalue("scene")


@pytest.fixture
def own_worker(monkeypatch):
    """Each command line starts a worker of its own, as a user's does. For tests of the process or its folder."""
    monkeypatch.setattr("command.SHARED_WORKER", None)
