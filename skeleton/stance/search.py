"""Looks for the creature in each pose that a rig offers, and gives it a stance where its rest pose is none."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Code, Notice
from ...maths.rotations import distance
from ...maths.vectors import Array
from ..anatomy.finding import Found, find_creature
from ..anatomy.standing import StandingSkeleton
from ..anatomy.symmetry import find_mirror
from ..bone import Basis
from ..clip import Clip
from ..still_pose import AT_REST, StillPose
from .building import is_upright, stand_up, tidy
from .mean_pose import mean_pose, stretches
from .steps import StanceBuilder

# What a reading of another pose must gain over one of the rest pose.
_FROM_CLIP = 2.0
_OTHER_UP = 4.0
_BY_SKIN = 1.5
_FOLDED = 6.0  # the cost of a rest pose whose spine the clip never comes near
_NEVER_NEAR = np.radians(60)
STANDS_WELL = 2.5  # a score above which no other way up is tried


@dataclass(frozen=True)
class Evidence:
    """What is known of a rig: its `rest` pose, the bones that count with their parents, and their `skin` (3, K)."""

    rest: Clip
    above: Mapping[str, str]
    skin: Mapping[str, Array]

    def standing(self, pose: Clip) -> StandingSkeleton:
        return StandingSkeleton(pose, self.above, {bone: points.shape[1] for bone, points in self.skin.items()})


@dataclass(frozen=True)
class Finding:
    """`skeleton` stands in the `stance`, which has the bases that differ from the rest pose."""

    skeleton: StandingSkeleton
    found: Found
    stance: Mapping[str, Basis]


@dataclass(frozen=True)
class _Source:
    """A pose in which a creature was found. `clip` has the frames that it is the mean of."""

    finding: Finding
    pose: StillPose
    score: float
    clip: Clip | None = None
    is_stance: bool = False


def find_as_posed(evidence: Evidence, pose: Clip | None = None) -> Finding | None:
    """The creature that stands in this very pose, by default the evidence's own."""
    return _read(evidence, pose or evidence.rest, must_stand=True)


def find_with_stance(evidence: Evidence, clip: Clip | None) -> Finding | None:
    """The creature, in its rest pose if that stands, and else in a stance that is built for it."""
    skeleton = evidence.standing(evidence.rest)
    if not skeleton.extent > 0:
        return None
    hub = hub_of(skeleton)
    sources = _sources(evidence, skeleton, hub, clip)
    if not sources:
        return None
    source = max(sources, key=lambda source: source.score)
    builder = StanceBuilder(source.pose, source.finding.skeleton, source.finding.found, hub)
    if source.is_stance:
        if skeleton.has_loose_feet or not tidy(builder):
            return source.finding
    else:
        stand_up(builder, source.clip)
    finding = find_as_posed(evidence, source.pose.clip)
    if finding is None:
        return next((other.finding for other in sources if other.is_stance), None)
    if not source.is_stance:
        message = (
            f"The rest pose does not stand, so a stance was built from the {'clip' if source.clip else 'skeleton'}"
        )
        finding.found.doubts.append(Notice(message, Code.STANCE_GUESSED))
    return replace(finding, stance=source.pose.changed)


def _sources(evidence: Evidence, skeleton: StandingSkeleton, hub: int, clip: Clip | None) -> list[_Source]:
    """The rest pose, the clip's mean poses and, if none of those will do, the rest pose with other ways up."""
    rest, name = StillPose(evidence.rest.skeleton, evidence.rest.armature), skeleton.names[hub]
    sources, at_rest = list[_Source](), _read(evidence, evidence.rest)
    for part in stretches(clip, name) if clip else ():
        mean = mean_pose(part, evidence.rest, name)
        if finding := _read(evidence, mean.clip):
            if finding.found.as_person and not is_upright(finding.skeleton, finding.found):  # it crouches
                finding = replace(finding, found=finding.found.as_person)
            sources.append(_Source(finding, mean, finding.found.score - _FROM_CLIP, part))
    is_folded = bool(sources) and _is_folded(max(sources, key=lambda source: source.score), hub)
    if at_rest:
        cost = _FOLDED * is_folded + _FROM_CLIP * (not at_rest.found.stands)
        sources.append(_Source(at_rest, rest, at_rest.found.score - cost, is_stance=at_rest.found.stands))
    if not is_folded and not any(source.finding.found.stands and source.score > STANDS_WELL for source in sources):
        normal = find_mirror(skeleton).normal
        for up in [up for up in (*np.eye(3)[:2], *-np.eye(3)) if abs(up @ normal) < 0.5]:
            if (found := find_creature(skeleton, up, must_stand=True)) and found.head >= 0 and found.score > _OTHER_UP:
                sources.append(_Source(Finding(skeleton, found, {}), rest, found.score - _OTHER_UP))
    return sources


def up_scores(evidence: Evidence, clip: Clip, ups: list[Array]) -> list[float]:
    """For each direction (3, 1), how well the clip stands with that as up."""
    skeleton = evidence.standing(evidence.rest)
    hub = skeleton.names[hub_of(skeleton)]

    def score(part: Clip, up: Array) -> float:
        finding = find_as_posed(evidence, mean_pose(part, evidence.rest, hub, up).clip)
        return finding.found.score if finding else -np.inf

    return [max(score(part, up) for part in stretches(clip, hub, up)) for up in ups]


def hub_of(skeleton: StandingSkeleton) -> int:
    """The last bone that carries nearly all the others, such as the pelvis. A root above it may stay on the floor."""
    weights = np.ones(len(skeleton.names))
    for bone, parent in skeleton.upwards:
        weights[parent] += weights[bone]
    hub = int(weights.argmax())
    while children := sorted(skeleton.children[hub], key=lambda child: -weights[child]):
        limbs = [child for child in children[1:] if not skeleton.is_helper(child)]
        if len(limbs) > 1 or weights[children[0]] < 0.6 * weights[hub]:
            break
        hub = children[0]
    return hub


def _read(evidence: Evidence, pose: Clip, must_stand: bool = False) -> Finding | None:
    skeleton = evidence.standing(pose)
    found = find_creature(skeleton, must_stand=must_stand)
    if evidence.skin and (found is None or any(not skeleton.children[leg.foot] for leg in found.legs)):
        ended = skeleton.ended_by_skin(evidence.skin)
        more = find_creature(ended, must_stand=must_stand)
        if more and (not found or (len(more.legs) > len(found.legs) and more.score - _BY_SKIN > found.score)):
            skeleton, found = ended, more
    return Finding(skeleton, found, {}) if found else None


def _is_folded(in_clip: _Source, hub: int) -> bool:
    """Many captures rest with their bones along one axis. No clip keeps a real spine or hip so far from its rest."""
    skeleton, found, bases = in_clip.finding.skeleton, in_clip.finding.found, in_clip.pose.clip.bases
    spine = [bone for bone in skeleton.path_to(max(found.head, found.chest, hub)) if bone > hub]
    bones = spine + [leg.root for leg in found.legs if found.stands]
    return any(distance(bases[skeleton.names[bone]].rotation, AT_REST.rotation)[0] > _NEVER_NEAR for bone in bones)
