"""Plant Feet and Retarget on long clips, beside Blender's Bake Action. Prints a table of docs/performance.md.

Usage: python benchmarks/planting.py [MINUTES ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np
from compare import peak_memory, timed

import surefoot
from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.examples.building import make_active

_FPS, _METRES_A_MINUTE = 120, 77
_LONGEST_BAKE_MINUTES = 1  # Bake Action takes some 2 GB a minute


def save_clip(path: str, minutes: float) -> None:
    """A flat walk, over a rough ground of 100,000 triangles."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps, rig, length = _FPS, creatures.biped(), _METRES_A_MINUTE * minutes
    settings = rig.surefoot.walk
    settings.path, settings.travel, settings.show_footprints = grounds.path([(0, 0, 0), (0, -length, 0)]), "HIPS", False
    api.walk(rig)
    rig.animation_data.action.surefoot.records.clear()
    rig.surefoot.plant.ground = grounds.landscape(
        lambda x, y: 0.3 * np.sin(0.5 * y) * np.cos(0.4 * x), np.linspace(-3, 3, 21), np.linspace(-length - 3, 3, 2500)
    )
    make_active(rig)
    bpy.ops.wm.save_as_mainfile(filepath=path)


def plant(path: str) -> str:
    bpy.ops.wm.open_mainfile(filepath=path)
    times = [time.perf_counter()]
    api.plant(bpy.context.object, progress=lambda _: times.append(time.perf_counter()))
    times.append(time.perf_counter())
    return f"{times[-1] - times[0]} {np.diff(times).max()} {peak_memory()}"


def retarget(path: str) -> str:
    """To a body with other proportions, on the same ground."""
    bpy.ops.wm.open_mainfile(filepath=path)
    source, rig = bpy.context.object, creatures.biped("Other")
    rig.pose.bones["thigh.L"].scale = rig.pose.bones["thigh.R"].scale = (0.9, 0.9, 0.9)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    rig.surefoot.retarget.source, rig.surefoot.plant.ground = source, source.surefoot.plant.ground
    return f"{timed(lambda: api.retarget(rig))}"


def bake_action(path: str) -> str:
    bpy.ops.wm.open_mainfile(filepath=path)
    last = int(bpy.context.object.animation_data.action.frame_range[1])
    options = {"visual_keying": True, "only_selected": False, "bake_types": {"POSE"}}
    return f"{timed(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=last, **options))} {peak_memory()}"


def measured(job: str, path: str) -> list[float]:
    """In a process of its own, as peak memory cannot be reset."""
    printed = subprocess.run([sys.executable, __file__, job, path], capture_output=True, text=True, check=True).stdout
    return [float(word) for word in printed.splitlines()[-1].split()]


def table(lengths: list[float]) -> None:
    rows = ["| A biped at 120 fps | Time | Beside Bake Action | Whole process | Beside Bake Action | Longest silence |"]
    rows[0] += " Retarget over Plant |"
    rows.append("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "clip.blend")
        for minutes in lengths:
            save_clip(path, minutes)
            seconds, silence, memory = min(measured("plant", path) for _ in range(3))
            time_ratio = memory_ratio = "not run"
            if minutes <= _LONGEST_BAKE_MINUTES:
                ratios = np.divide(measured("bake_action", path), (seconds, memory))
                time_ratio, memory_ratio = (f"{ratio:.1f}x" for ratio in ratios)
            cells = f"{seconds:.1f} s | {time_ratio} | {memory:.0f} MB | {memory_ratio} | {silence:.2f} s"
            (retargeted,) = min(measured("retarget", path) for _ in range(3))
            rows.append(f"| {minutes:g} min | {cells} | {retargeted / seconds:.1f}x |")
    print("\n".join(rows))


if __name__ == "__main__":
    surefoot.register()
    jobs = {job.__name__: job for job in (plant, retarget, bake_action)}
    if len(sys.argv) > 1 and sys.argv[1] in jobs:
        print(jobs[sys.argv[1]](sys.argv[2]))
    else:
        table([float(word) for word in sys.argv[1:]] or [1, 10])
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
