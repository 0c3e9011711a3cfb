"""Drags and a pick-up on a Rigify human, beside playing its frames. Prints a table of docs/performance.md.

Usage: python benchmarks/control_posing.py
"""

import os
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from control_rigs import cost, generate

import surefoot
from surefoot import api
from surefoot.jobs.drag import Drag

_UPDATES, _FRAMES = 30, 100
_DRAGS = {
    "Drag a hand": ("DEF-hand.L", (-0.2, -0.2, 0)),
    "Lower the hips": ("torso", (0, 0, -0.2)),
    "Pull a hand far out of reach": ("DEF-hand.L", (0.3, -1, 0.3)),
}


def opened(path: str) -> Object:
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    return bpy.data.objects["rig"]


def cost_of_a_frame(rig: Object) -> float:
    torso = rig.pose.bones["torso"]
    for frame in (1, _FRAMES):
        torso.location.z = -frame / 1000
        torso.keyframe_insert("location", frame=frame)
    return float(np.median([cost(partial(bpy.context.scene.frame_set, frame)) for frame in range(1, _FRAMES)]))


def cost_of_a_grab(rig: Object) -> float:
    return cost(lambda: Drag(rig, "DEF-hand.L").close())


def cost_of_an_update(rig: Object, bone: str, offset: tuple[float, float, float]) -> float:
    api.pin(rig, bones=["DEF-foot.L", "DEF-foot.R"])
    with closing(Drag(rig, bone)) as drag:
        goals = drag.origin + np.linspace(0, offset, _UPDATES + 1)[1:]
        return float(np.median([cost(partial(drag.move, goal)) for goal in goals]))


def cost_of_a_pick_up(rig: Object) -> float:
    bpy.ops.mesh.primitive_cylinder_add(radius=0.04, depth=0.1, location=(0.3, -0.45, 1))
    prop = bpy.context.object
    return cost(lambda: api.pick_up(rig, bone="DEF-hand.L", target=prop, frame_start=30, frame_end=30 + _FRAMES))


def table(path: str) -> None:
    frame = cost_of_a_frame(opened(path))
    costs = {"A first grab": cost_of_a_grab(opened(path))}
    costs |= {f"{label}, one update": cost_of_an_update(opened(path), *drag) for label, drag in _DRAGS.items()}
    costs[f"Pick up a mug and hold it for {_FRAMES} frames"] = cost_of_a_pick_up(opened(path))
    print("| Rigify human | Time, ms | In frames of playing |\n|---|---|---|")
    for label, seconds in costs.items():
        print(f"| {label} | {1e3 * seconds:,.0f} | {seconds / frame:,.1f} |")


if __name__ == "__main__":
    surefoot.register()
    with tempfile.TemporaryDirectory() as folder:
        generate("human", saved := str(Path(folder) / "human.blend"))
        table(saved)
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
