"""Baking chains over a range of frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..maths.vectors import Array
from ..progress import Work, part, run
from ..rig.ik.chain_order import in_stages
from ..rig.ik.chain_plan import ChainPlan, plan_chains
from ..rig.keys import keytable
from ..rig.keys.layering import is_combined
from ..rig.keys.tracks import modes_of
from ..rig.keys.writers import KeyWriters
from ..rig.scene.channels import Place, rotation_property
from ..rig.scene.dependencies import Dependencies, uses_nla
from ..rig.scene.evaluation import scene_of
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import Sampler
from ..rig.settings.access import joint_settings
from ..rig.settings.references import remember_bone
from .live import paused
from .parts.arguments import as_names
from .parts.chain_bake import ChainBake
from .parts.chain_run import ChainRun, gather
from .parts.chain_sharing import SharedBones
from .parts.frames import SHORTER_BAKE, check_size, frame_range, windows
from .preflight import preflight
from .report import Report, count_text, note_result


@dataclass(frozen=True)
class BakeOptions:
    """The range defaults to the scene's, and `chains` to all enabled ones.

    `new_action` bakes into a copy of the active action. `loop` makes the last frame's pose the first's.
    `reduce` drops keys while no joint moves further than that world length.
    """

    frame_start: int | None = None
    frame_end: int | None = None
    frame_step: int = 1
    chains: Sequence[str] | None = None
    new_action: bool = False
    loop: bool = False
    reduce: float = 0.0


def bake(rig: Object, *, progress: Callable[[float], object] | None = None, **options: Any) -> Report:
    """Key the chains over a range; `options` are the fields of `BakeOptions`.

    `progress` is called with the share done. If it raises, the bake is given up and nothing is changed.
    """
    return run(baking(rig, BakeOptions(**options)), progress)


def baking(rig: Object, options: BakeOptions) -> Work[Report]:
    preflight(rig, uses_frames=True, writes_keys=True, of_joints=True)
    scene, dependencies = scene_of(rig), Dependencies()
    frames = frame_range(scene, rig, options.frame_start, options.frame_end, options.frame_step)
    if not 0 <= options.reduce < np.inf:
        raise SurefootError(
            f"Cannot reduce the keys of '{rig.name}' to within {options.reduce}. Give a length, or 0.", Code.BAD_OPTION
        )
    plans = plan_chains(rig, as_names(options.chains), dependencies)
    stages = in_stages(plans, dependencies)
    # Lag feels the motion between the keys too.
    solved = frame_range(scene, rig, frames[0], frames[-1]) if any(plan.lag for plan in plans) else frames
    check_size(rig, len(solved), sum(len(plan.moved) for plan in plans), SHORTER_BAKE)
    runs = {plan: ChainRun(scene, plan, solved) for plan in plans}
    properties = [entry for plan in plans for entry in _properties(plan)]
    warnings: list[Notice] = []
    keyed = dict.fromkeys(bone.ob for plan in plans for bone in (*plan.moved, *plan.bones))
    with paused(), KeyWriters(keyed, "COPY" if options.new_action else "ACTIVE") as writers:
        for ob in keyed:
            is_combined(ob)
        for plan in plans:
            for bone, name in _properties(plan):
                if {"scale": plan.stretch, "location": bone in plan.slid}.get(name, True):
                    writers.of[bone.ob].check(bone, name)
        for ob, writer in writers.of.items():
            writer.unbake(entry for entry in properties if entry[0].ob == ob)
        doubtful = [runs[plan] for plan in plans if options.reduce or _may_differ(plan, plans, dependencies)]
        share = (0.8 if doubtful else 1) / len(stages)
        for index, stage in enumerate(stages):
            bakes = [ChainBake(runs[plan], options.loop) for plan in stage]
            start = index * share
            yield from part(_solve_stage(scene, bakes, solved, dependencies), start, start + 0.8 * share)
            for baked in bakes:
                baked.finish(frames)
            interpolation = keytable.LINEAR if options.frame_step == 1 or options.reduce else keytable.BEZIER
            tracks = [track for baked in bakes for track in baked.tracks(interpolation, options.reduce)]
            yield from part(writers.write(scene, tracks), start + 0.8 * share, start + share)
            for baked in bakes:
                warnings += baked.warnings
                for bone, name in _properties(baked.run.plan):
                    if name in ("scale", "location"):
                        writers.of[bone.ob].restore(bone, name, (frames[0], frames[-1]))
        if doubtful:
            yield from part(_measure(scene, doubtful, frames, dependencies), 0.8, 1)
        moved = dict.fromkeys(bone.ob for plan in plans for bone in plan.moved) or list(keyed)[:1]
        actions = [writers.of[ob].action.name for ob in moved]
    for bone, _ in properties:
        remember_bone(rig, bone.bone)
    reports, chain_warnings = gather(list(runs.values()))
    into = f"'{actions[0]}'" if len(actions) == 1 else f"the actions of {len(actions)} objects"
    summary = f"Baked {count_text(len(plans), 'chain')} on {count_text(len(frames), 'frame')} into {into}"
    report = Report(summary, reports, (*chain_warnings, *warnings, *writers.notes), actions[0])
    note_result(rig, "chains", report)
    return report


def _properties(plan: ChainPlan) -> list[tuple[Place, str]]:
    """What a bake of this chain may write."""
    rotations = [(bone, name) for bone in plan.turned for name in sorted(set(map(rotation_property, modes_of(bone))))]
    locations = [(bone, "location") for bone in plan.bones if bone in plan.slid or _has_slid(bone)]
    return rotations + locations + [(bone, "scale") for bone in plan.bones]


def _has_slid(joint: Place) -> bool:
    """Whether location keys that a bake left on it are a slide's. A hold may have keyed those of any other bone."""
    settings = joint_settings(joint.owner)
    return not joint.bone or any(settings.is_property_set(f"slide_{name}") for name in ("axis", "min", "max"))


def _may_differ(plan: ChainPlan, plans: list[ChainPlan], dependencies: Dependencies) -> bool:
    """Whether Blender may show something other than the solved pose."""
    shared = any(other is not plan and set(other.moved) & set(plan.bones) for other in plans)
    return (
        shared
        or bool(plan.linkage.mounts)
        or any(map(dependencies.has_keyed_mode, dependencies.upstream([plan.bones[-1], *plan.guides])))
        or uses_nla(plan.rig)
        or any(dependencies.constraints(b) or dependencies.is_driven(b) for b in plan.bones)
    )


def _solve_stage(scene: Scene, bakes: list[ChainBake], frames: Array, dependencies: Dependencies) -> Work[None]:
    plans = [baked.run.plan for baked in bakes]
    runs = windows(len(frames), max(len(plan.bones) for plan in plans))
    shared = SharedBones([baked.run for baked in bakes])
    with Sampler(scene, Wanted.union(plan.wanted() for plan in plans), dependencies) as sampler:
        reading = 0.7 if sampler.steps else 0.1
        for index, window in enumerate(runs):
            motion = yield from part(sampler.read(frames[window]), index / len(runs), (index + reading) / len(runs))
            motion = shared.pose(motion)
            for done, baked in enumerate(bakes):
                yield (index + reading + (1 - reading) * done / len(bakes)) / len(runs)
                baked.solve(motion, window)


def _measure(scene: Scene, chain_runs: list[ChainRun], frames: Array, dependencies: Dependencies) -> Work[None]:
    runs = windows(len(frames), sum(len(chain.plan.bones) for chain in chain_runs))
    with Sampler(scene, Wanted.union(chain.to_measure() for chain in chain_runs), dependencies) as sampler:
        for index, window in enumerate(runs):
            motion = yield from part(sampler.read(frames[window]), index / len(runs), (index + 1) / len(runs))
            for chain in chain_runs:
                chain.measure(motion, window)
