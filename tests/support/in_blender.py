"""Runs pytest inside Blender, on the installed extension. tools/test_in_blender.py starts it."""

import importlib
import pkgutil
import sys

import bpy

MODULE = "bl_ext.user_default.surefoot"

packages, *arguments = sys.argv[sys.argv.index("--") + 1 :]
assert MODULE in bpy.context.preferences.addons, "the zip did not install"
extension = sys.modules[MODULE]
# The tests know it as `surefoot`. Each module gets that name too, or importing it so would make a second copy.
sys.modules["surefoot"] = extension
for found in pkgutil.walk_packages(extension.__path__, f"{MODULE}."):
    if not found.name.endswith("__main__"):
        sys.modules[found.name.replace(MODULE, "surefoot")] = importlib.import_module(found.name)

sys.path.insert(0, packages)
print(f"Testing {extension.__file__} in Blender {bpy.app.version_string}")
pytest = importlib.import_module("pytest")
# Blender cannot start copies of itself as Python, and the tests in a window start a Blender of their own.
sys.exit(int(pytest.main(["--numprocesses=0", "--dist=no", "--ignore=tests/operators/test_viewport.py", *arguments])))
