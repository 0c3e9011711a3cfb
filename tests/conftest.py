import importlib.util
import sys
from pathlib import Path

import bpy
import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
INSTALLED = "surefoot" in sys.modules  # the runner inside Blender has put the installed extension there

if not INSTALLED:
    spec = importlib.util.spec_from_file_location(
        "surefoot", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules["surefoot"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["surefoot"])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def addon():
    if not INSTALLED:
        sys.modules["surefoot"].register()
    yield
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if not INSTALLED:
        sys.modules["surefoot"].unregister()  # anything left registered hangs the bpy wheel at exit


@pytest.fixture(autouse=True)
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 20
    return bpy.context.scene
