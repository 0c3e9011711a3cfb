"""Fits `SWIVEL` of skeleton/natural/elbows.py: `uv run tools/fit_elbows.py FOLDER`, for the folder of captures."""

import os
import sys
from pathlib import Path

import bpy
import numpy as np

import surefoot
from surefoot.maths.rotations import nearest_rotation
from surefoot.maths.vectors import across, angle_about, multiply, norm, unapply, unit
from surefoot.rig.creature.evidence import sample_clip
from surefoot.rig.creature.physique import physique_of
from surefoot.rig.scene.skeletons import read_skeleton
from surefoot.skeleton.natural.elbows import ARM_DIRECTION, ARM_POLE, carried_pole, swivel_terms

HELD_OUT = ("accad_pick_up", "accad_turn", "cmu_16_35_run", "cmu_17_03_sneak")
# No capture raises a hand far. These wrists and poles, which a model chose, keep the fit sane there.
UNCAPTURED = (
    ((0.1, -0.15, 0.9), (0.8, -0.6, 0)),
    ((0.55, -0.2, 0.6), (0.7, 0, -0.7)),
    ((0.85, -0.1, 0), (0, 0.7, -0.7)),
    ((0.05, -0.85, 0), (0.55, 0, -0.85)),
    ((-0.25, -0.35, 0.15), (0.35, -0.4, -0.85)),
    ((-0.55, -0.45, -0.15), (0.5, -0.45, -0.7)),
    ((0, -0.6, 0.6), (0.7, -0.5, -0.5)),
    ((0.3, 0.6, -0.5), (0.3, 0.6, 0.7)),
)
UNCAPTURED_WEIGHT = 0.25  # of all the captures together


def arms_of(file: Path) -> np.ndarray:
    """Wrists and elbows (2, 3, N) from the shoulder, in arm lengths and in the chest's axes, mirrored to the left."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_anim.bvh(filepath=str(file), update_scene_duration=True)
    scene, rig, arms = bpy.context.scene, bpy.context.object, []
    physique, clip = physique_of(scene, rig), sample_clip(scene, rig, read_skeleton(rig))
    for limb in (limb for limb in physique.limbs if limb.is_arm):
        chest = clip.skeleton[limb.girdle or limb.bones[0]].parent
        axes = multiply(nearest_rotation(clip.track(chest).linear), physique.turns[chest])
        shoulder, elbow, wrist = (clip.track(bone).origin for bone in (limb.bones[0], limb.hinges[0], limb.end))
        mirror = np.array([[limb.side], [1], [1]]) / (norm(elbow - shoulder) + norm(wrist - elbow))
        arms.append([unapply(axes, point - shoulder) * mirror for point in (wrist, elbow)])
    return np.concatenate(arms, -1)


def swivels(wrists: np.ndarray, elbows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each elbow's turn from the carried pole, and its distance from the line to the wrist."""
    line = unit(wrists)
    return angle_about(line, carried_pole(ARM_DIRECTION, ARM_POLE, line), elbows), norm(across(elbows, line))


def fit(takes: list[np.ndarray]) -> np.ndarray:
    """Least squares on the elbow's place, in which each take counts the same."""
    wrists, elbows = np.concatenate(takes, -1)
    angles, radii = swivels(wrists, elbows)
    weights = radii**2 * np.concatenate([np.full(take.shape[-1], 1 / take.shape[-1]) for take in takes])
    guessed, poles = np.transpose(UNCAPTURED, (1, 2, 0))
    weights = np.sqrt(np.r_[weights / weights.sum(), np.full(len(UNCAPTURED), UNCAPTURED_WEIGHT / len(UNCAPTURED))])
    terms, angles = swivel_terms(np.c_[wrists, guessed]), np.r_[angles, swivels(guessed, poles)[0]]
    return np.linalg.lstsq((terms * weights).T, angles * weights, rcond=None)[0]


def main(folder: Path) -> None:
    takes = {file.stem: arms_of(file) for maker in ("accad", "cmu") for file in sorted(folder.glob(f"{maker}_*.bvh"))}
    figures = fit([take for name, take in takes.items() if name not in HELD_OUT])
    print(f"SWIVEL = {tuple(figures.round(2).tolist())}")
    wrists, elbows = np.concatenate([takes[name] for name in HELD_OUT], -1)
    angles, radii = swivels(wrists, elbows)
    misses = 2 * radii * np.abs(np.sin((figures @ swivel_terms(wrists) - angles) / 2))
    print(f"Held-out elbows miss by {np.median(misses):.3f} of an arm; nine in ten by {np.percentile(misses, 90):.3f}")


if __name__ == "__main__":
    surefoot.register()
    main(Path(sys.argv[1]))
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
