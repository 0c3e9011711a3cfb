"""Skinned creatures that face -Y and stand on the floor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from .building import BoneSpec, Colour, Point, armature, make_active, skin


def _run(names: str, parent: str, points: Sequence[Point], radii: Sequence[float], side: str = "") -> list[BoneSpec]:
    """Bones from point to point; a side of ".R" mirrors them."""
    spots = np.array(points, float) * (-1 if side.endswith("R") else 1, 1, 1)
    bones = [name + side for name in names.split()]
    return [
        BoneSpec(name, above, tuple(spots[index]), tuple(spots[index + 1]), (radii[index], radii[index + 1]))
        for index, (name, above) in enumerate(zip(bones, [parent, *bones], strict=False))
    ]


def _creature(name: str, specs: list[BoneSpec], colour: Colour) -> Object:
    rig = armature(name, [BoneSpec("root", "", (0, 0, 0), (0, 0.2, 0)), *specs])
    skin(rig, specs, colour)
    make_active(rig)
    return rig


def biped(name: str = "Biped", colour: Colour = (0.15, 0.4, 0.8)) -> Object:
    spine = [(0, 0, 0.95), (0, 0, 1.08), (0, 0, 1.25), (0, 0, 1.4)]
    specs = _run("hips spine chest", "root", spine, (0.12, 0.1, 0.125, 0.11))
    specs += _run("neck", "chest", [(0, 0, 1.4), (0, -0.01, 1.62)], (0.045, 0.045))
    specs += _run("head", "neck", [(0, -0.01, 1.62), (0, -0.02, 1.68)], (0.085, 0.095))
    leg = [(0.09, 0, 0.92), (0.09, -0.015, 0.5), (0.09, 0.01, 0.07), (0.09, -0.12, 0.03), (0.09, -0.18, 0.03)]
    arm = [(0.17, 0, 1.42), (0.45, 0.01, 1.42), (0.7, 0, 1.42), (0.8, 0, 1.42)]
    for side in (".L", ".R"):
        specs += _run("thigh shin foot toe", "hips", leg, (0.075, 0.052, 0.04, 0.03, 0.03), side)
        specs += _run("heel", f"foot{side}", [(0.09, -0.08, 0.03), (0.09, 0.04, 0.03)], (0.03, 0.03), side)
        specs += _run("arm forearm hand", "chest", arm, (0.05, 0.038, 0.03, 0.03), side)
    return _creature(name, specs, colour)


def quadruped(name: str = "Quadruped", colour: Colour = (0.75, 0.3, 0.1)) -> Object:
    back = [(0, 0.35, 0.58), (0, 0.12, 0.6), (0, -0.1, 0.59), (0, -0.3, 0.6), (0, -0.46, 0.74), (0, -0.68, 0.7)]
    specs = _run("hips spine chest neck head", "root", back, (0.1, 0.09, 0.115, 0.1, 0.08, 0.03))
    tail = [(0, 0.42, 0.6), (0, 0.56, 0.55), (0, 0.7, 0.48), (0, 0.84, 0.42)]
    specs += _run("tail1 tail2 tail3", "hips", tail, (0.03, 0.045, 0.04, 0.01))
    hind = [(0.085, 0.35, 0.55), (0.085, 0.26, 0.35), (0.085, 0.41, 0.19), (0.085, 0.37, 0.025), (0.085, 0.31, 0.025)]
    fore = [(0.085, -0.27, 0.54), (0.085, -0.22, 0.3), (0.085, -0.26, 0.05), (0.085, -0.32, 0.025)]
    for side in (".L", ".R"):
        specs += _run("thigh shin hock paw", "hips", hind, (0.065, 0.04, 0.025, 0.025, 0.025), side)
        specs += _run("arm forearm forepaw", "chest", fore, (0.055, 0.033, 0.025, 0.025), side)
    return _creature(name, specs, colour)


def crawler(pairs: int = 4, name: str = "Crawler", colour: Colour = (0.5, 0.12, 0.3)) -> Object:
    """With this many pairs of splayed legs."""
    half = 0.06 * pairs
    specs = _run("body", "root", [(0, half, 0.3), (0, -half, 0.3)], (0.12, 0.11))
    specs += _run("head", "body", [(0, -half - 0.1, 0.32), (0, -half - 0.16, 0.31)], (0.08, 0.06))
    specs += _run(
        "tail1 tail2",
        "body",
        [(0, half + 0.08, 0.32), (0, half + 0.26, 0.38), (0, half + 0.42, 0.36)],
        (0.08, 0.15, 0.09),
    )
    for row, along in enumerate(np.linspace(1, -1, pairs)):
        out = np.array([np.cos(0.85 * along), np.sin(0.85 * along), 0])
        leg = [
            out * far + (0.1, half * along, high) for far, high in ((0, 0.3), (0.26, 0.52), (0.55, 0.36), (0.68, 0.008))
        ]
        for side in (".L", ".R"):
            specs += _run(
                "femur tibia tarsus",
                "body",
                [tuple(point) for point in leg],
                (0.035, 0.03, 0.022, 0.008),
                f"{row}{side}",
            )
    return _creature(name, specs, colour)
