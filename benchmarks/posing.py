"""How long one update takes while posing. Prints a table of docs/performance.md.

Usage: python benchmarks/posing.py
"""

import os
import sys
import time
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object

import surefoot
from surefoot import api
from surefoot.examples.building import BoneSpec, armature, link
from surefoot.jobs.drag import Drag
from surefoot.jobs.feet.drive import Drive
from surefoot.rig.overlays.sketch import sketch_rig

UPDATES = 200
PINS = ["Foot.L", "Foot.R", "Hand.R", "Head"]


def character() -> Object:
    """A biped with the 65 bones of a usual game skeleton, its arms bent."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bones = []

    def run(parent: str, joints: dict[str, tuple[float, float, float]]) -> None:
        for name, head in joints.items():
            bones.append(BoneSpec(name, parent, head, np.add(head, (0, 0, 0.02))))
            parent = name

    heights = {"Hips": 1, "Spine": 1.1, "Ribs": 1.2, "Chest": 1.32, "Neck": 1.5, "Head": 1.6, "Head End": 1.78}
    run("", {name: (0, 0, z) for name, z in heights.items()})
    leg = {"Thigh": (0.09, 0, 0.94), "Shin": (0.09, -0.03, 0.52), "Foot": (0.09, 0, 0.09)}
    leg |= {"Toe": (0.09, -0.12, 0.02), "Toe End": (0.09, -0.2, 0.02)}
    arm = {
        "Collar": (0.05, 0, 1.44),
        "Arm": (0.18, 0, 1.43),
        "Forearm": (0.35, 0.05, 1.22),
        "Hand": (0.45, -0.15, 1.08),
    }
    for side, x in ((".L", 1), (".R", -1)):
        fingers = [{f"Finger {f} {k}": (0.41 + 0.02 * f, -0.23 - 0.03 * k, 1.05) for k in range(4)} for f in range(5)]
        for parent, limb in (("Hips", leg), ("Chest", arm), *(("Hand" + side, finger) for finger in fingers)):
            run(parent, {name + side: (a * x, b, c) for name, (a, b, c) in limb.items()})
    return armature("Character", bones)


def row(label: str, update: Callable[[float], object]) -> None:
    """`update` takes the share of the way gone. The time includes Blender's evaluation of the pose."""
    times = []
    for share in np.linspace(0, 1, UPDATES + 1)[1:]:
        start = time.perf_counter()
        update(share)
        bpy.context.view_layer.update()
        times.append(1e3 * (time.perf_counter() - start))
    print(f"| {label} | {np.median(times):.1f} | {np.percentile(times, 95):.1f} |", flush=True)


def dragged(label: str, bone: str, offset: tuple[float, float, float], pins: list[str], limited: bool = False) -> None:
    rig = character()
    for name in pins:
        api.pin(rig, bones=[name], kind="BOTH" if name.startswith("Foot") else "POSITION")
    for knee in (rig.pose.bones[name].surefoot for name in ("Shin.L", "Shin.R") if limited):
        knee.limit, knee.hinge_min, knee.hinge_max = "HINGE", -0.1, 2.5
    drag = Drag(rig, bone)
    row(label, lambda share: drag.move(drag.origin + share * np.array(offset)))


def live(label: str, obstacle: bool) -> None:
    rig = character()
    api.add_chain(rig, bones=["Arm.L", "Hand.L"], use_tail=False)
    if obstacle:
        ball = link("Ball")
        ball.location = (0.37, 0.07, 1.26)
        api.add_keep_out(rig, target=ball, radius=0.1)
    rig.surefoot.use_live, target = True, rig.surefoot.chains[0].target
    row(label, lambda share: setattr(target.location, "z", 1.08 + 0.05 * share))


def main() -> None:
    print(f"Blender {bpy.app.version_string}, {len(character().pose.bones)} bones\n")
    print("| Update | Median, ms | 95th percentile, ms |\n|---|---|---|")
    dragged("Drag a hand, no pins", "Hand.L", (0, -0.2, 0.2), [])
    dragged("Five goals: lower the hips, feet and hands pinned", "Hips", (0, 0, -0.21), [*PINS[:3], "Hand.L"])
    dragged("The same with hinged knees", "Hips", (0, 0, -0.21), [*PINS[:3], "Hand.L"], limited=True)
    dragged("Five goals: move a hand within reach; feet, hand and head pinned", "Hand.L", (-0.2, -0.1, 0.3), PINS)
    dragged("Five goals: pull that hand far out of reach", "Hand.L", (0.3, -1, 0.3), PINS)
    dragged("The same with hinged knees", "Hand.L", (0.3, -1, 0.3), PINS, limited=True)
    live("Live arm", False)
    live("Live arm, pressing on an obstacle", True)
    drive = Drive(character())
    row("Drive", lambda _share: (drive.advance(1, 0.3), drive.show()))
    drive.cancel()
    rig = character()
    for bone in rig.pose.bones:
        bone.surefoot.limit = "CONE"
    row("Overlay geometry: the joints' dots", lambda _share: sketch_rig(rig, True, True))
    rig.surefoot.show_limits = "ALL"
    row("Overlay geometry: 65 cones", lambda _share: sketch_rig(rig, True, True))


if __name__ == "__main__":
    surefoot.register()
    main()
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
