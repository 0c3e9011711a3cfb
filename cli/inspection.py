"""The `inspect` command: what a file holds, as data and as text."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from bpy.types import Object

from ..errors import Code, Notice, SurefootError
from ..files.clips import FileClip, playing_part, whole_frames
from ..files.document import Document
from ..jobs.creature import creature_of
from ..jobs.preflight import preflight
from ..jobs.report import count_text, names_text
from ..rig.creature.anatomy import read_anatomy
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.skin import belongings
from ..rig.settings.access import settings_of
from .outcomes import Outcome
from .selection import choose_armatures, plan_turns
from .settings import set_roles, set_stance


def inspect(document: Document, options: Namespace) -> Outcome:
    scene, warnings = document.scene, list(document.warnings)
    rigs = (
        choose_armatures(document, options.armature, options.all_armatures) if options.armature else document.armatures
    )
    armatures = [_armature(document, rig, options, warnings) for rig in rigs]
    skins = {ob for rig in document.armatures for ob in belongings(rig)}
    others = {
        name: sorted(ob.name for ob in scene.objects if ob.type == kind and ob not in skins and ob.visible_get())
        for name, kind in (("meshes", "MESH"), ("curves", "CURVE"), ("empties", "EMPTY"))
    }
    others["clips"] = [clip.name for clip in document.prop_clips(document.armatures)]
    if len(document.up) > 1:
        warnings.append(Notice("Its motion does not show which way is up. Give --up Y or --up Z", Code.UP_UNKNOWN))
    details = {"format": document.format, "up": document.up[0] or None, "fps": scene_fps(scene)}
    details |= {"frame_start": scene.frame_start, "frame_end": scene.frame_end, "armatures": armatures} | others
    lines = [
        f"{count_text(len(armatures), 'armature')}, {scene_fps(scene):.5g} fps"
        + f", {document.up[0]} up" * bool(document.up[0])
    ]
    lines += [line for armature in armatures for line in _lines(armature)]
    lines += [f"  Other {name}: {names_text(names)}" for name, names in others.items() if names]
    outcome = Outcome(summary="\n".join(lines), details=details)
    outcome.warn(warnings)
    return outcome


def _armature(document: Document, rig: Object, options: Namespace, warnings: list[Notice]) -> dict[str, Any]:
    chosen = plan_turns(document, [rig], options)[0].clip
    clip, settings, size = document.choose_clip(rig, chosen, must_decide=False), settings_of(rig), None
    facing, plan = None, None
    try:
        set_stance(document, rig, clip, options.stance)
        preflight(rig)
        set_roles(rig, options.role)
        with creature_of(rig) as (_, creature, doubts):
            size, anatomy = creature.build.size, read_anatomy(rig)
            facing = [round(float(part), 4) + 0.0 for part in creature.to_creature.linear[0, :, 0]]
            plan = anatomy.plan if anatomy else None
        warnings += doubts
    except SurefootError as error:
        warnings.append(error.as_warning())
    chains = [
        {name: getattr(chain, name) for name in ("name", "enabled", "root", "tip", "use_tail", "solver", "goal", "lag")}
        | {
            "target": getattr(chain.trace or chain.target, "name", None),
            "pole": getattr(chain.pole_target, "name", None),
        }
        for chain in settings.chains
    ]
    return {
        "name": rig.name,
        "bones": rig.pose.bones.keys(),
        "clips": [_clip(document, rig, own) for own in document.clips_of(rig)],
        "leg_length": size,
        "legs": [
            {name: getattr(leg, name) or None for name in ("root", "foot", "toe", "control")} for leg in settings.legs
        ],
        "arms": [
            {name: getattr(arm, name) or None for name in ("root", "hand", "control")} for arm in settings.body.arms
        ],
        "facing": facing,
        "body_plan": plan,
        "doubts": settings.body.doubts.splitlines() if size else [],
        "chains": chains,
        "holds": [
            {name: getattr(hold, name) for name in ("name", "enabled", "bone", "frame_start", "frame_end")}
            for hold in settings.holds
        ],
        "timed_shot": [settings.walk.frame_leave, settings.walk.frame_arrive] if settings.walk.use_timing else None,
    }


def _clip(document: Document, rig: Object, clip: FileClip) -> dict[str, Any]:
    fps = document.rate_of(clip)
    first, last = whole_frames(*(end * fps / scene_fps(document.scene) for end in clip.span))
    active = document.format == "blend" and clip.parts[rig] == playing_part(rig)
    return {"name": clip.name, "frame_start": first, "frame_end": last, "fps": fps, "active": active}


def _direction(facing: list[float]) -> str:
    for axis, part in zip("XY", facing, strict=False):
        if abs(part) > 0.995:
            return f"{'+' if part > 0 else '-'}{axis}"
    return f"({facing[0]:.2f}, {facing[1]:.2f}, 0)"


def _lines(armature: dict[str, Any]) -> list[str]:
    size = f", legs {armature['leg_length']:.3g} long" if armature["leg_length"] else ""
    lines = [f"  Armature '{armature['name']}': {count_text(len(armature['bones']), 'bone')}{size}"]
    for clip in armature["clips"]:
        frames = f"frames {clip['frame_start']}-{clip['frame_end']} at {clip['fps']:.5g} fps"
        lines.append(f"    Clip '{clip['name']}': {frames}{', active' * clip['active']}")
    if armature["facing"]:
        plan = (armature["body_plan"] or "creature").replace("_", " ").capitalize()
        lines.append(f"    {plan}, facing {_direction(armature['facing'])}")
    for kind, end, limbs in (("Leg", "foot", armature["legs"]), ("Arm", "hand", armature["arms"])):
        for limb in limbs:
            control = f", moved by '{limb['control']}'" if limb["control"] else ""
            lines.append(f"    {kind} '{limb['root']}' to '{limb[end]}'{control}")
    lines += [f"    Doubt: {doubt}" for doubt in armature["doubts"]]
    for chain in armature["chains"]:
        doing = {"AIM": "looking at", "CURVE": "lying along"}.get(chain["goal"], "reaching for")
        goal = f"{doing} '{chain['target']}'" if chain["target"] else "with no target"
        off = "" if chain["enabled"] else ", disabled"
        lines.append(f"    Chain '{chain['name']}': '{chain['root']}' to '{chain['tip']}', {goal}{off}")
    for hold in armature["holds"]:
        off = "" if hold["enabled"] else ", disabled"
        lines.append(f"    Hold '{hold['name']}': frames {hold['frame_start']}-{hold['frame_end']}{off}")
    if armature["timed_shot"]:
        lines.append("    Its walk is a timed shot, on frames {}-{}".format(*armature["timed_shot"]))
    return lines
