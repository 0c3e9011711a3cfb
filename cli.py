"""The `surefoot` command."""

import argparse
import os
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="surefoot", description="Inverse kinematics for Blender armatures.")
    demo = parser.add_subparsers(required=True).add_parser("demo", help="build an example, bake it and save it")
    demo.add_argument("-o", "--output", type=Path, default=Path("surefoot_demo.blend"), help="the .blend to write")
    output = parser.parse_args().output.resolve()

    import bpy

    from . import api, register

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    register()
    code = 1
    try:
        print(api.add_example())
        bpy.ops.wm.save_as_mainfile(filepath=str(output))
        print(f"Saved {output}")
        code = 0
    except RuntimeError as error:
        print(error, file=sys.stderr)
    finally:
        sys.stdout.flush()
        os._exit(code)  # the bpy wheel can hang at a normal exit
