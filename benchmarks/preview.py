"""One update of the live preview, beside baking the walk to see the change. Prints a table of docs/performance.md."""

import os
import sys
import time
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object

import surefoot
from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped
from surefoot.jobs.editing import live_preview

_RUNS, _LENGTH = 15, 10


def median_cost(rig: Object, show: Callable[[], object]) -> float:
    """In seconds, to move the path a little and see the pose."""
    costs = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        rig.surefoot.walk.path.location.x += 0.01
        show()
        bpy.context.view_layer.update()
        costs.append(time.perf_counter() - start)
    return float(np.median(costs))


def row(is_rough: bool) -> str:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rig, scene = biped(), bpy.context.scene
    walk = rig.surefoot.walk
    walk.path, walk.use_preview = grounds.path([(0, 0, 0), (0, -_LENGTH, 0)]), True
    walk.ground = grounds.rough(40) if is_rough else None
    scene.frame_set(80)
    preview = median_cost(rig, lambda: live_preview.look(scene))
    bake = median_cost(rig, lambda: api.walk(rig, replace=True))
    return f"| {'rough' if is_rough else 'flat'} | {1e3 * preview:.0f} ms | {preview / bake:.2f}x |"


if __name__ == "__main__":
    surefoot.register()
    print("| Ground | One update | Of a bake |", "|---|---|---|", row(False), row(True), sep="\n")
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
