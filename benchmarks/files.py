"""The command line on real clips: its time beside a bare import and export, and what `check` finds in its output.

Usage: python benchmarks/files.py FILE[:CLIP] ...
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

_BARE = """
import os, sys, bpy
source, output, bpy.context.scene.render.fps = sys.argv[1], sys.argv[2], round(float(sys.argv[3]))
bpy.data.batch_remove(bpy.data.objects)
importers = {"bvh": bpy.ops.import_anim.bvh, "fbx": bpy.ops.import_scene.fbx}
importers.get(source[-3:], bpy.ops.import_scene.gltf)(filepath=source)
bpy.ops.export_scene.gltf(filepath=output)
os._exit(0)
"""


def timed(*words: object) -> tuple[float, str]:
    """The best of three runs of Python, in seconds, and what it printed."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        printed = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, check=True).stdout
        runs.append((time.perf_counter() - start, printed))
    return min(runs)


def surefoot(*words: object) -> tuple[float, dict[str, Any]]:
    seconds, printed = timed("-m", "surefoot", *words, "--json")
    return seconds, json.loads(printed)["files"][0]


def slide(report: dict[str, Any]) -> str:
    return f"{report['footing']['worst_slide'] / report['footing']['leg_length']:.2%}"


print("| Clip | Frames | Import and export | `plant` | Slide before | by `plant` | by `check` |")
print("|---|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    output = Path(folder) / "out.glb"
    for word in sys.argv[1:]:
        source, _, clip = word.partition(":")
        before = surefoot("check", source, *(["--action", clip] if clip else []))[1]
        bare = timed("-c", _BARE, source, output, before["fps"])[0]
        seconds, planted = surefoot("plant", source, "--action", before["clip"], "-o", output)
        slides = map(slide, (before, planted, surefoot("check", output, "--action", before["clip"])[1]))
        frames = str(planted["frame_end"] - planted["frame_start"] + 1)
        cells = [Path(source).name, frames, f"{bare:.1f} s", f"{seconds:.1f} s, {bare / seconds:.2f}x", *slides]
        print(f"| {' | '.join(cells)} |")
