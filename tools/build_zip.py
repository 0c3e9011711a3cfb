"""Builds and validates dist/surefoot.zip with Blender's own extension builder."""

import sys
from pathlib import Path

import bpy  # noqa: F401  (puts Blender's scripts on the path)
from bl_pkg.bl_extension_cli import cli_extension_handler

ROOT = Path(__file__).resolve().parents[1]
ZIP = ROOT / "dist" / "surefoot.zip"

ZIP.parent.mkdir(exist_ok=True)
built = cli_extension_handler(["build", "--source-dir", str(ROOT), "--output-filepath", str(ZIP)])
sys.exit(built or cli_extension_handler(["validate", str(ZIP)]))
