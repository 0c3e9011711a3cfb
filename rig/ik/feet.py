"""The feet of a rig, as pins."""

from __future__ import annotations

from bpy.types import Object, Scene

from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.stance.search import find_as_posed, find_with_stance
from ..controls.roster import Roster
from ..creature.evidence import read_evidence, sample_clip
from ..scene.channels import PoseSnapshot
from ..scene.dependencies import Dependencies
from ..scene.scratch_rig import scratch_rig
from ..settings.access import settings_of
from .pins import Grip


def feet_of(scene: Scene, rig: Object, dependencies: Dependencies) -> list[Grip]:
    """Those of the Creature panel or, while that is empty, those that Find Legs would find. Nothing is stored."""
    roster = Roster(rig, dependencies)
    skeleton, pins = roster.skeleton, []
    legs = [(leg.root, leg.foot, leg.pointed) for leg in settings_of(rig).legs] or _found_legs(scene, roster)
    for root, foot, pointed in (leg for leg in legs if leg[0] in skeleton and leg[1] in skeleton):
        pins.append(Grip(foot, pointed and not is_end_marker(skeleton, foot), not pointed))
        if root not in (foot, *skeleton.ancestors(foot)) and not roster.needs_controls(root):
            end = [root, *skeleton.descendants(root)][-1]  # the foot hangs from elsewhere, and the leg must meet it
            pins.append(Grip(end, not is_end_marker(skeleton, end)))
    return pins


def _found_legs(scene: Scene, roster: Roster) -> list[tuple[str, str, bool]]:
    rig, skeleton = roster.rig, roster.skeleton
    with scratch_rig(scene, rig, at_rest=True) as copy:
        evidence = read_evidence(rig, copy.clip(skeleton))
    pose = PoseSnapshot(rig)
    is_posed = not all(map(roster.is_free, evidence.above))
    finding = find_as_posed(evidence) if is_posed else find_with_stance(evidence, sample_clip(scene, rig, skeleton))
    pose.restore()  # stepping through NLA strips leaves another frame's pose
    if finding is None:
        return []
    names = finding.skeleton.names
    return [(names[leg.root], names[leg.foot], leg.pointed) for leg in finding.found.legs]
