"""How thick and how heavy each bone's part of the body is: from its skin where it has some, and else by its role."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array, Z, across, cross, dot, norm, unit
from ..anatomy.roles import Role
from ..anatomy.standing import StandingSkeleton

# Radii as shares of a leg. On a person they give masses near Dempster's shares.
_RADII = {
    Role.PELVIS: 0.155,
    Role.SPINE: 0.155,
    Role.NECK: 0.06,
    Role.HEAD: 0.11,
    Role.UPPER_ARM: 0.05,
    Role.FOREARM: 0.042,
    Role.HAND: 0.035,
    Role.THIGH: 0.085,
    Role.SHIN: 0.055,
    Role.HOCK: 0.04,
    Role.FOOT: 0.045,
    Role.TOE: 0.03,
    Role.TAIL: 0.04,
    Role.WING: 0.025,
}
_FLATNESS = 1.2  # a trunk's half width over its radius, and its radius over its half depth
_HEAD = 0.24  # of a leg
_FEWEST_POINTS = 8
_OUTLIERS = 4  # per cent of the skin on either side, such as a belt buckle


@dataclass(frozen=True)
class Bulk:
    """An elliptic rod from `start` to `end` (3, 1), in the stance's world. `width` and `depth` are its radii."""

    start: Array
    end: Array
    width: float
    depth: float
    is_guessed: bool = False

    @property
    def volume(self) -> float:
        return float(np.pi * self.width * self.depth * norm(self.end - self.start)[0])


def measure_bulks(
    skeleton: StandingSkeleton, roles: Mapping[str, Role], skin: Mapping[str, Array], left: Array, size: float
) -> dict[str, Bulk]:
    """`skin` (3, K) is in each bone's space, `left` (3, 1) in the world, and `size` is a leg's length there."""
    bulks, kinds = {}, list[Role]()
    for bone, name in enumerate(skeleton.names):
        onward = _onward(skeleton, roles, bone)
        is_in_line = roles[name] == Role.TWIST and onward >= 0
        kinds.append(kinds[skeleton.parents[bone]] if is_in_line else roles[name])
        if kinds[-1] not in _RADII or skeleton.markers[bone]:
            continue
        start = skeleton.heads[:, [bone]]
        end = skeleton.heads[:, [onward]] if onward >= 0 else skeleton.ends[:, [bone]]
        is_muzzle = onward < 0 and skeleton.true_ends[bone] and unit(end - start)[2, 0] < 0.5
        if kinds[-1] == Role.HEAD and not is_muzzle:
            end = start + unit(start - skeleton.heads[:, [skeleton.parents[bone]]], Z) * _HEAD * size
        elif onward < 0 and not skeleton.true_ends[bone]:
            end = start
        flatness, radius = _FLATNESS if kinds[-1] in (Role.PELVIS, Role.SPINE) else 1, _RADII[kinds[-1]] * size
        bulks[name] = Bulk(start, end, radius * flatness, radius / flatness, is_guessed=True)
        if name in skin and skin[name].shape[1] >= _FEWEST_POINTS:
            points = skeleton.stance.world(name).carry(skin[name])
            bulks[name] = _skinned(bulks[name], points, left, is_last=onward < 0 or kinds[-1] == Role.HEAD)
    return bulks


def _onward(skeleton: StandingSkeleton, roles: Mapping[str, Role], bone: int) -> int:
    """The child at which the bone's own part ends; -1 if there is none."""
    children = skeleton.children[bone]
    if roles[skeleton.names[bone]] in (Role.PELVIS, Role.SPINE, Role.NECK):
        in_trunk = (Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD)
        children = [child for child in children if roles[skeleton.names[child]] in in_trunk]
    children = [child for child in children if roles[skeleton.names[child]] not in (Role.HANGING, Role.HELPER)]
    gaps = norm(skeleton.heads[:, children] - skeleton.heads[:, [bone]])
    return children[int(np.argmax(gaps + np.take(skeleton.reaches, children)))] if children else -1


def _skinned(guess: Bulk, points: Array, left: Array, is_last: bool) -> Bulk:
    """The rod that holds the skin `points` (3, K). Only a last bone takes its length from them too."""
    offsets = points - guess.start
    along = unit(guess.end - guess.start, unit(offsets.mean(1, keepdims=True), Z))
    wide = unit(across(left, along), unit(across(Z, along)), shortest=0.3)
    axes = (along, wide, cross(along, wide))
    low, high = np.percentile([dot(offsets, axis) for axis in axes], [_OUTLIERS, 100 - _OUTLIERS], axis=1)
    middle, radii = (low + high) / 2, (high - low) / 2
    aside = axes[1] * middle[1] + axes[2] * middle[2]
    start, end = (guess.start + along * low[0], guess.start + along * high[0]) if is_last else (guess.start, guess.end)
    return Bulk(start + aside, end + aside, float(radii[1]), float(radii[2]))
