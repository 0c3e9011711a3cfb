"""Surefoot beside Blender's own IK constraint and Bake Action. Prints the tables of docs/performance.md.

Usage: python benchmarks/compare.py [SECTION ...] [--character FILE.glb]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

import surefoot
from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.examples.building import BoneSpec, armature, link, make_active, skin
from surefoot.rig.scene.versions import active_curves

Limbs = list[tuple[str, str, Object]]
SHAPES = {
    "2 limbs of 2": (2, 2, 0),
    "6 legs of 3": (3, 6, 0),
    "10 bones, 40°": (10, 1, 40),
    "30 bones, 15°": (30, 1, 15),
}


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def wandering(centre: np.ndarray, size: float, frames: int) -> Object:
    target, keys = link("Target"), np.arange(1, frames + 11, 10)
    points = centre + size * np.c_[np.sin(keys / 17), 0.5 * np.cos(keys / 23), np.sin(keys / 31)]
    target.keyframe_insert("location", frame=1)
    for curve, values in zip(active_curves(target), points.T, strict=True):
        curve.keyframe_points.add(len(keys) - 1)
        curve.keyframe_points.foreach_set("co", np.c_[keys, values].ravel())
        curve.update()
    return target


def scene(bones: int, chains: int, cone: float, frames: int, skinned: bool = False) -> tuple[Object, Limbs]:
    """Slightly bent chains of length 1, each with a wandering target."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    parts = []
    for chain in range(chains):
        points = [(chain, t, 0.05 * np.sin(np.pi * t)) for t in np.linspace(0, 1, bones + 1)]
        parts += [
            BoneSpec(f"{chain}.{i}", f"{chain}.{i - 1}", points[i], points[i + 1], (0.05, 0.05)) for i in range(bones)
        ]
    rig = armature("Rig", parts)
    if skinned:
        skin(rig, parts, (1, 1, 1))
    for bone in rig.pose.bones if cone else ():
        bone.lock_ik_y = bone.use_ik_limit_x = bone.use_ik_limit_z = True
        bone.ik_min_x, bone.ik_max_x, bone.ik_min_z, bone.ik_max_z = np.radians([-cone, cone, -cone, cone])
    return rig, [(f"{c}.0", f"{c}.{bones - 1}", wandering(np.array((c, 0.7, 0)), 0.3, frames)) for c in range(chains)]


def add_chains(rig: Object, limbs: Limbs, solver: str = "AUTO") -> None:
    for root, tip, target in limbs:
        chain = rig.surefoot.chains.add()
        chain.root, chain.tip, chain.target, chain.solver = root, tip, target, solver


def add_constraints(rig: Object, limbs: Limbs) -> None:
    for root, tip, target in limbs:
        bones, constraint = rig.pose.bones, rig.pose.bones[tip].constraints.new("IK")
        constraint.target, constraint.use_stretch = target, False
        constraint.chain_count = len(bones[tip].parent_recursive) - len(bones[root].parent_recursive) + 1


def bake(rig: Object, limbs: Limbs, frames: int, solver: str | None) -> float:
    """Seconds for Surefoot's operator with this solver, or for Blender's way with None."""
    make_active(rig)
    bpy.ops.object.mode_set(mode="POSE")
    if solver:
        add_chains(rig, limbs, solver)
        bpy.context.view_layer.update()
        return timed(lambda: bpy.ops.surefoot.bake(frame_start=1, frame_end=frames))
    add_constraints(rig, limbs)
    bpy.context.view_layer.update()
    options = {"visual_keying": True, "clear_constraints": True, "bake_types": {"POSE"}, "channel_types": {"ROTATION"}}
    return timed(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=frames, only_selected=False, **options))


def worst_gap(rig: Object, limbs: Limbs, frames: int) -> float:
    gaps = []
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        gaps += [(rig.pose.bones[tip].tail - target.location).length for _, tip, target in limbs]
    return max(gaps)


def bakes(_: argparse.Namespace) -> None:
    print(
        "| 1,000 frames | Blender | its gap | `AUTO` | `FABRIK` | `CCD` | worst gap of the three |\n" + "|---" * 7 + "|"
    )
    for name, shape in SHAPES.items():
        seconds, gaps = [], []
        for solver in (None, "AUTO", "FABRIK", "CCD"):
            runs = [bake(*(built := scene(*shape, 1000)), 1000, solver) for _ in range(5)]
            seconds.append(min(runs))
            gaps.append(worst_gap(*built, 1000))
        ratios = " | ".join(f"{seconds[0] / ours:.1f}x" for ours in seconds[1:])
        print(f"| {name} | {seconds[0]:.2f} s | {gaps[0]:.1e} | {ratios} | {max(gaps[1:]):.1e} |")


def meshes(arguments: argparse.Namespace) -> None:
    def heavy(stepped: bool) -> tuple[Object, Limbs]:
        rig, limbs = scene(3, 6, 0, 40, skinned=True)
        if arguments.character:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            bpy.ops.import_scene.gltf(filepath=str(arguments.character))
            rig = next(ob for ob in bpy.data.objects if ob.type == "ARMATURE")
            lowest = min(
                rig.pose.bones, key=lambda bone: bone.bone.head_local.z if len(bone.parent_recursive) > 3 else 9
            )
            shin = lowest.parent.parent
            limbs = [(shin.parent.name, shin.name, wandering(np.array(rig.matrix_world @ shin.tail), 0.1, 40))]
        for ob in rig.children:
            if ob.modifiers:
                ob.modifiers.new("Subdivision", "SUBSURF").levels = 2
                ob.modifiers.move(len(ob.modifiers) - 1, 0)
        for _, _, target in limbs if stepped else ():
            target.constraints.new("LIMIT_LOCATION")
        return rig, limbs

    theirs = bake(*heavy(False), 40, None)
    direct, stepped = (theirs / bake(*heavy(stepped), 40, "AUTO") for stepped in (False, True))
    print("| Subdivided skin | Blender | read from curves | stepping the scene |\n" + "|---" * 4 + "|")
    print(f"| 40 frames | {theirs:.1f} s | {direct:.0f}x | {stepped:.0f}x |")


def solves(_: argparse.Namespace) -> None:
    print("| One solve, median of 300 | Surefoot | Blender's constraint |\n" + "|---" * 3 + "|")
    for name, shape in (("a limb", (2, 1, 0)), ("30 bones, 15°", (30, 1, 15))):
        medians = []
        for add, solve in (
            (add_chains, bpy.ops.surefoot.solve),
            (add_constraints, lambda: bpy.context.view_layer.update()),
        ):
            rig, limbs = scene(*shape, 1)
            target, seconds = limbs[0][2], []
            target.animation_data_clear()
            add(rig, limbs)
            for point in np.random.default_rng(0).uniform((-0.2, 0.5, -0.2), (0.2, 0.9, 0.2), (300, 3)):
                for bone in rig.pose.bones:
                    bone.rotation_quaternion = (1, 0, 0, 0)
                target.location = point
                seconds.append(timed(solve))
            medians.append(1e3 * np.median(seconds))
        print(f"| {name} | {medians[0]:.1f} ms | {medians[1]:.2f} ms |")


def growth(_: argparse.Namespace) -> None:
    print("| Bake | Time | Memory added | Whole process |\n" + "|---" * 4 + "|")
    for bones, chains, frames in ((3, 6, 1_000), (3, 6, 10_000), (3, 6, 100_000), (30, 1, 1_000), (300, 1, 1_000)):
        command = [sys.executable, __file__, "--measure", *map(str, (bones, chains, frames))]
        row = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
        print(f"| {chains} x {bones} bones, {frames:,} frames | {row} |")


def feet(_: argparse.Namespace) -> None:
    def walking(make: Callable[[], Object], speed: float) -> float:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        rig = make()
        settings = rig.surefoot.walk
        settings.ground, settings.path, settings.speed = grounds.rough(184), grounds.winding(), speed
        return timed(lambda: api.walk(rig))

    def among_rocks(count: int, spread: float) -> float:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        spots = np.random.default_rng(0).uniform(-spread, spread, (count, 3)) * (1, 1, 0)
        scatter = link("Scatter", bpy.data.meshes.new("Scatter"))
        scatter.data.from_pydata(spots.tolist(), [], [])
        bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2, radius=0.08)
        scatter.instance_type, bpy.context.object.parent = "VERTS", scatter
        ground = bpy.data.collections.new("Ground")
        for part in (scatter, grounds.strip([(100, 0), (-100, 0)], 200)):
            ground.objects.link(part)
        rig = creatures.biped()
        rig.surefoot.walk.ground_collection, rig.surefoot.walk.path = ground, grounds.winding()
        return timed(lambda: api.walk(rig))

    def finding() -> float:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        rig = creatures.biped()
        bpy.data.batch_remove(rig.children)
        bpy.ops.object.mode_set(mode="EDIT")
        bones, angles = rig.data.edit_bones, np.linspace(0.1, 2 * np.pi - 0.1, 22)
        for parent, height in (("head", 1.7), ("hips", 0.95)):  # hair and a skirt
            for angle in angles:
                above = bones[parent]
                for step in range(4):
                    bone, out = bones.new("Bone"), np.array([np.sin(angle), np.cos(angle), 0])
                    bone.head, bone.tail = (
                        out * (0.1 + 0.02 * n) + (0, 0, height - 0.12 * n) for n in (step, step + 1)
                    )
                    bone.parent, above = above, bone
        bpy.ops.object.mode_set(mode="OBJECT")
        return timed(lambda: api.detect_legs(rig))

    print("| Job | Time |\n" + "|---" * 2 + "|")
    for name, job in (
        ("Find Legs, a bare person of 200 bones", finding),
        ("Walk, two legs, 200 frames", lambda: walking(creatures.biped, 0)),
        ("Walk, eight legs, 1,000 frames", lambda: walking(creatures.crawler, 0.234)),
        ("Walk, two legs, 8 m among 300 instanced rocks", lambda: among_rocks(300, 10)),
        ("The same among 30,000, strewn as thickly", lambda: among_rocks(30_000, 100)),
    ):
        print(f"| {name} | {min(job() for _ in range(3)):.2f} s |")


def peak_memory() -> float:
    """In MB, on Linux. `getrusage` would count the parent process too."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def measure(bones: int, chains: int, frames: int) -> None:
    """Runs in a process of its own, as peak memory cannot be reset."""
    rig, limbs = scene(bones, chains, 0, frames)
    add_chains(rig, limbs)
    before = peak_memory()
    seconds = timed(lambda: api.bake(rig, frame_start=1, frame_end=frames))
    peak = peak_memory()
    print(f"{seconds:.2f} s | {peak - before:.0f} MB | {peak:.0f} MB")


SECTIONS = {section.__name__: section for section in (bakes, meshes, solves, growth, feet)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    parser.add_argument("--character", type=Path, help="a skinned glTF biped for `meshes`, in place of the built one")
    parser.add_argument("--measure", type=int, nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    surefoot.register()
    try:
        if arguments.measure:
            measure(*arguments.measure)
        for name in () if arguments.measure else arguments.sections:
            SECTIONS[name](arguments)
            print(flush=True)
    finally:
        surefoot.unregister()
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
