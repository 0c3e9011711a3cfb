"""Installs the zip given last on the command line into a throwaway profile, and bakes through it.

Run it with the bpy wheel's Python, or with `blender -b --python-exit-code 1 --python`.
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
    strays = [name for name in shipped if not name.endswith((".py", "/", "blender_manifest.toml", "LICENSE"))]
    assert not strays + [name for name in shipped if name.startswith(("tests", "benchmarks", "tools"))], strays
    with tempfile.TemporaryDirectory() as folder:
        install(path, folder)
        rig = importlib.import_module(f"{MODULE}.examples.robot").build("ok")
        bpy.ops.surefoot.bake(frame_start=1, frame_end=900)
        assert rig.surefoot.api.__name__ == f"{MODULE}.api"
        rig.surefoot.chains.clear()
        bpy.context.scene.frame_set(900)
        board = bpy.data.objects["Board"].matrix_world
        height = (board.inverted() @ rig.pose.bones["pen"].tail).z
        assert abs(height) < 2e-4, f"the pen is {height} off the board"
        bpy.ops.preferences.addon_disable(module=MODULE)
    print(f"Installed the zip and baked through it in Blender {bpy.app.version_string}")


if __name__ == "__main__":
    code = 0
    try:
        main(sys.argv[-1])
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(code)  # the bpy wheel can hang at a normal exit
