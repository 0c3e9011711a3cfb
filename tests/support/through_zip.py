"""Installs the zip given last on the command line into a throwaway profile, and runs the demo from it.

This is for the bpy wheel; tools/test_in_blender.py does more with the Blender program.
"""

import importlib
import os
import sys
import tempfile
import traceback
import zipfile

import bpy

MODULE = "bl_ext.trial.surefoot"


def install(path, folder):
    bpy.context.preferences.extensions.repos.new(name="Trial", module="trial", custom_directory=folder)
    bpy.ops.extensions.package_install_files(filepath=os.path.abspath(path), repo="trial", enable_on_install=True)
    assert MODULE in bpy.context.preferences.addons, "the zip did not install"


def main(path):
    shipped = zipfile.ZipFile(path).namelist()
    strays = [
        name for name in shipped if not name.endswith((".py", "/", "blender_manifest.toml", "LICENSE", "captured.json"))
    ]
    assert not strays + [name for name in shipped if name.startswith(("tests", "benchmarks", "tools"))], strays
    with tempfile.TemporaryDirectory() as folder:
        install(path, folder)
        run, demo = importlib.import_module(f"{MODULE}.cli").run, os.path.join(folder, "demo.blend")
        assert run(["demo", "-o", demo]) == run(["check", demo, "--max-slide", "0.1%"]) == 0
        assert bpy.data.objects.new("Any", None).surefoot.api.__name__ == f"{MODULE}.api"
        bpy.ops.preferences.addon_disable(module=MODULE)
    print(f"Installed the zip and ran the demo from it in Blender {bpy.app.version_string}")


if __name__ == "__main__":
    code = 0
    try:
        main(sys.argv[-1])
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(code)  # the bpy wheel can hang at a normal exit
