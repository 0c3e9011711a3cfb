"""Walk and Plant on Rigify rigs, beside playing their frames once. Prints a table of docs/performance.md.

Usage: python benchmarks/control_rigs.py [METARIG ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

import surefoot
from surefoot import api
from surefoot.examples import grounds

_RUNS, _HEIGHTS = 5, 3


def generate(metarig: str, path: str) -> str:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.scene.render.fps = 30
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return ""


def cost(job: Callable[[], object]) -> float:
    """In seconds of processor time, over all threads."""
    start = time.process_time()
    job()
    return time.process_time() - start


def first_and_again(rig: Object, job: Callable[[Object], object], change: Callable[[], None]) -> str:
    """The frames, the seconds that playing them takes, and the job's two costs as multiples of that."""
    first = cost(lambda: job(rig))
    start, end = map(round, rig.animation_data.action.frame_range)

    def play() -> None:
        for frame in (*range(start + 1, end + 1), start):
            bpy.context.scene.frame_set(frame)

    before = cost(play)
    change()
    again, after = cost(lambda: job(rig)), cost(play)
    playing = (before + after) / 2
    return f"{end + 1 - start} {playing} {first / playing} {again / playing}"


def walk(source: str, result: str) -> str:
    """Along a straight path, and again with more bob."""
    bpy.ops.wm.open_mainfile(filepath=source, use_scripts=False)
    settings = (rig := bpy.data.objects["rig"]).surefoot.walk
    settings.path = grounds.path([(0, 0, 0), (0, -_HEIGHTS * rig.dimensions.z, 0)])
    figures = first_and_again(rig, api.walk, lambda: setattr(settings, "bob", 1.2))
    rig.animation_data.action.surefoot.made_by = ""
    rig.animation_data.action.surefoot.records.clear()
    rig.surefoot.legs.clear()
    bpy.ops.wm.save_as_mainfile(filepath=result)
    return figures


def plant(source: str) -> str:
    """That walk, as a clip that Surefoot knows nothing of, on rough ground; and again with the ground rougher."""
    bpy.ops.wm.open_mainfile(filepath=source, use_scripts=False)
    rig = bpy.data.objects["rig"]
    ground = rig.surefoot.plant.ground = grounds.rough()
    return first_and_again(rig, api.plant, lambda: setattr(ground.scale, "z", 1.1))


def in_own_process(*words: str) -> list[float]:
    """So that a first job has nothing to remember."""
    printed = subprocess.run([sys.executable, __file__, *words], capture_output=True, text=True, check=True).stdout
    return [float(word) for word in printed.splitlines()[-1].split()]


def table(metarigs: list[str]) -> None:
    print("| Rigify | Job | Frames | Playing them | First time | Again |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        bare, walked = (str(Path(folder) / name) for name in ("bare.blend", "walked.blend"))
        for metarig in metarigs:
            in_own_process("generate", metarig, bare)
            for words in (("walk", bare, walked), ("plant", walked)):
                frames, playing, first, again = np.median([in_own_process(*words) for _ in range(_RUNS)], 0)
                print(
                    f"| {metarig} | {words[0].title()} | {frames:.0f} | {playing:.1f} s | {first:.1f}x | {again:.1f}x |"
                )


if __name__ == "__main__":
    surefoot.register()
    jobs = {job.__name__: job for job in (generate, walk, plant)}
    if len(sys.argv) > 1 and sys.argv[1] in jobs:
        print(jobs[sys.argv[1]](*sys.argv[2:]))
    else:
        table(sys.argv[1:] or ["human", "wolf"])
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
