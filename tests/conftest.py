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
    yield bpy.context.scene
    # Blender 4.2 and 4.3 leave the scene as the context's owner, and write to it even after the next file has loaded.
    assert not isinstance(bpy.context.window.id_data, bpy.types.Scene), (
        "Something read context.layer_collection or context.tool_settings. Read them from the view layer or the scene."
    )
