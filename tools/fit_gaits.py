"""Refits locomotion/gait/captured.json: `uv run tools/fit_gaits.py FOLDER`, for the folder of captures."""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

import surefoot
from surefoot.jobs.creature import creature_of
from surefoot.jobs.parts.subject import Subject
from surefoot.jobs.parts.survey import clip_frames
from surefoot.locomotion.gait import tables
from surefoot.locomotion.gait.curves import GRAVITY, Channel, GaitCurves
from surefoot.locomotion.learning.cycles import Cycle, Take, find_cycles
from surefoot.locomotion.learning.fitting import fit_gait, fit_standing
from surefoot.rig.creature.reading import read_clip
from surefoot.rig.scene.evaluation import scene_fps

CREDITS = [
    "The data used in this project was obtained from mocap.cs.cmu.edu. "
    "The database was created with funding from NSF EIA-0196217.",
    "Open Motion Project by ACCAD, The Ohio State University (CC BY 3.0).",
    "Tencent Robotics X, lifelike-agility-and-play (MIT).",
]
# The seconds of each take in which the gait is steady.
AMBLES = (("dog_walkrun_001", 1.8, 4.75), ("dog_walkrun_005", 1.3, 4.6))
TROT, GALLOP = ("dog_walkrun_001", 7.9, 9.7), ("dog_walkrun_005", 4.85, 6.2)
SIDESTEP = (1.75, 3.4)
BRISK = 0.68  # a tempo
KNEE_BIAS = 0.006  # of a leg: CMU's fitted knees stay more bent in mid-stance than gait laboratories report
STEADY = 0.1  # of a take's usual speed
OF_THE_BODY = (Channel.SHIFT, Channel.TURN, Channel.CHEST, Channel.HEAD)


def read_take(file: Path) -> Take:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_anim.bvh(filepath=str(file), update_scene_fps=True, update_scene_duration=True)
    rig, metres = bpy.context.object, 1 if file.name.startswith("cmu") else 0.01
    with creature_of(rig) as (scene, creature, _), Subject.of(scene, rig, creature) as subject:
        clip = read_clip(scene, rig, creature, clip_frames(subject), creature.skeleton.names)
    return Take(creature, subject.parts, clip, scene_fps(scene), creature.build.size * metres)


def cycles_of(take: Take) -> list[Cycle]:
    shortest = 0.35 if take.creature.build.is_biped else 0.17
    return [cycle for leg in range(len(take.creature.legs)) for cycle in find_cycles(take, leg, shortest)]


def steady(files: list[Path]) -> list[Cycle]:
    kept = []
    for cycles in filter(None, (cycles_of(read_take(file)) for file in files)):
        usual = np.percentile([cycle.tempo for cycle in cycles], 70)
        kept += [cycle for cycle in cycles if abs(cycle.tempo / usual - 1) < STEADY]
    return kept


def during(folder: Path, name: str, start: float, end: float) -> list[Cycle]:
    take = read_take(folder / f"{name}.bvh")
    return [cycle for cycle in cycles_of(take) if start * take.fps <= cycle.first and cycle.last <= end * take.fps]


def changed(gait: GaitCurves, change: dict[Channel, object]) -> GaitCurves:
    """`change` has for each channel a function of its weights, or None to drop it."""
    new = {}
    for leg in gait.legs:
        kept = {channel: weights for channel, weights in leg.channels.items() if change.get(channel, True)}
        new[id(leg.channels)] = {channel: change.get(channel, np.copy)(weights) for channel, weights in kept.items()}
    return replace(gait, legs=tuple(replace(leg, channels=new[id(leg.channels)]) for leg in gait.legs))


def about(level: np.ndarray | None = None) -> object:
    """Takes `level` (width,), or each curve's own mean, off the means."""

    def change(weights: np.ndarray) -> np.ndarray:
        means = weights[..., 0] - level if level is not None else 0 * weights[..., 0]
        return np.concatenate([means[..., None], weights[..., 1:]], -1)

    return change


def at_one_speed(gait: GaitCurves) -> GaitCurves:
    """A few cycles of one take say nothing sure of how their curves change with speed."""
    return changed(gait, dict.fromkeys(Channel, lambda weights: np.array([weights.mean(0)] * 2)))


def people(folder: Path) -> dict[str, GaitCurves]:
    walk, run = (fit_gait(steady(sorted(folder.glob(f"*_{kind}.bvh"))), True) for kind in ("walk", "run"))
    back = at_one_speed(fit_gait(steady([folder / "accad_backwards.bvh"]), True))
    take = read_take(folder / "accad_sidestep.bvh")
    side = fit_gait([Cycle(take, leg, *np.multiply(SIDESTEP, take.fps)) for leg in (0, 1)], False)
    # One step, from standing to standing, holds only the first harmonics of a gait.
    side = changed(side, dict.fromkeys(Channel, lambda weights: weights[..., :5]) | {Channel.OUT: None})
    # A capture's rest pose is no guide to how its trunk stands, so a slow walk counts as upright.
    upright = {channel: about(walk.legs[0].channels[channel][0, :, 0]) for channel in (Channel.TURN, Channel.CHEST)}
    walk = changed(walk, {Channel.SLACK: about(np.array([KNEE_BIAS]))})
    gaits = {name: changed(gait, upright | {Channel.HEAD: about()}) for name, gait in (("walk", walk), ("run", run))}
    level = dict.fromkeys((Channel.TURN, Channel.CHEST, Channel.HEAD), about())
    # How far apart the feet keep going sideways follows from the stride.
    return gaits | {"back": changed(back, level), "sidestep": changed(side, level | {Channel.ALONG: about()})}


def dogs(folder: Path) -> dict[str, GaitCurves]:
    ambles = [cycle for span in AMBLES for cycle in during(folder, *span)]
    amble = fit_gait(ambles, True)
    # The dog trots only twice, round a bend. Its briskest ambles steady those curves.
    brisk = [cycle for cycle in ambles if cycle.tempo > BRISK]
    trot, gallop = fit_gait(during(folder, *TROT) + brisk, True), fit_gait(during(folder, *GALLOP), False)
    gaits = {"amble": amble, "trot": at_one_speed(trot), "gallop": at_one_speed(gallop)}
    return {name: changed(gait, {Channel.HEAD: about()}) for name, gait in gaits.items()}


def idle(folder: Path) -> tuple[GaitCurves, float]:
    take = read_take(folder / "accad_idle.bvh")
    build, leg = take.creature.build, fit_standing(Cycle(take, 0, 0, take.clip.count - 1))
    gait = GaitCurves(np.zeros(2), np.zeros(2), (leg, leg))
    time = (take.clip.count - 1) / take.fps * np.sqrt(GRAVITY * build.size / take.life_size / build.stature)
    return changed(gait, dict.fromkeys(Channel) | dict.fromkeys(OF_THE_BODY, about())), round(float(time), 2)


def main(folder: Path, file: Path) -> None:
    surefoot.register()
    standing, time = idle(folder)
    gaits = people(folder) | dogs(folder) | {"idle": standing}
    table = {
        "credits": CREDITS,
        "idle time": time,
        "gaits": {name: tables.to_table(own) for name, own in gaits.items()},
    }
    # One line a curve.
    text = re.sub(r"\[[-\d.,e\s]+\]", lambda row: json.dumps(json.loads(row[0])), json.dumps(table, indent=1))
    file.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else tables.FILE)
    sys.stdout.flush()
    os._exit(0)  # the bpy wheel can hang at a normal exit
