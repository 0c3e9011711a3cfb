"""Chains of bones that trail after the body on damped springs, and keep off the ground."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import arc, nearest_rotation
from ...maths.signals import cover, spring_lag
from ...maths.vectors import Array, Y, Z, across, apply, clip, flat, multiply, norm, transpose, unapply, unit
from ...skeleton.anatomy.names import is_end_marker
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .walker import Walker

# A joint swings as a pendulum as long as its way from the root does, but muscle makes it this much quicker.
_STIFFNESS, _DAMPING = 1.5, 0.4
_QUICKEST = 1.5  # radians a frame
_MOST_LAG = 0.3  # of that way
_FELT_AT = np.array([[0.6], [1.0], [1.15]])  # of a link
_CLEAR = 0.015  # of a leg


@dataclass(frozen=True)
class Strand:
    """The `bones` that keys turn, each below the one before."""

    walker: Walker
    bones: list[str]

    @staticmethod
    def below(walker: Walker, name: str) -> Strand:
        """From that bone down its longest way."""
        skeleton, body, bones = walker.creature.skeleton, walker.creature.body, list[str]()
        while name and not is_end_marker(skeleton, name):
            is_for_keys = skeleton[name].deforms or name in body.shaped or not bones or skeleton[name].connected
            if is_for_keys and walker.is_free(name):
                bones.append(name)
            name = max(skeleton.children_of(name), key=lambda child: len(skeleton.descendants(child)), default="")
        return Strand(walker, bones)

    @cached_property
    def joints(self) -> Array:
        """(3, N + 1), in creature space. The last is where the last bone ends, as well as can be told."""
        creature, name = self.walker.creature, self.bones[-1]
        heads, last = np.concatenate([creature.head(bone) for bone in self.bones], 1), self.walker.standing(name)
        if below := creature.skeleton.children_of(name):
            end = creature.head(below[0])
        elif (skin := self._skin(name)).any():
            end = last.carry(skin[:, norm(skin) > 0.8 * norm(skin).max()].mean(1, keepdims=True))
        elif len(self.bones) > 1:
            end = 2 * heads[:, -1:] - heads[:, -2:-1]
        else:
            end = last.carry(Y * creature.skeleton[name].length)
        return np.concatenate([heads, end], 1)

    @cached_property
    def radii(self) -> Array:
        """(N,): how far each bone's skin stands from its link; 0 with no skin."""
        ways = unit(np.diff(self.joints))
        skins = [self.walker.standing(bone).carry(self._skin(bone)) for bone in self.bones]
        aside = [norm(across(skin - self.joints[:, [at]], ways[:, [at]])) for at, skin in enumerate(skins)]
        return np.array([np.percentile(own, 60) for own in aside])

    @property
    def parent(self) -> str:
        return self.walker.creature.skeleton[self.bones[0]].parent

    def _skin(self, bone: str) -> Array:
        return self.walker.parts.outline.get(bone, np.zeros((3, 1)))

    def trail(self, carried: Array, amount: float, ground: tuple[Motion, Terrain]) -> None:
        """`carried` (3, N + 1, 1 or F) are its joints as they would be with no lag, in creature space on its parent."""
        walker, joints, count = self.walker, self.joints, len(self.walker.poser.frames)
        parent, links, heading = walker.moved(self.parent), np.diff(joints), ground[0].travel.linear
        ways = np.maximum(norm(links).cumsum(), 1e-3 * walker.build.size)
        place, above, raised = parent.carry(joints[:, :1]), nearest_rotation(parent.linear), np.zeros((3, count))
        for at, bone in enumerate(self.bones):
            push = unapply(heading, np.pad(np.diff(parent.carry(joints[:, [at + 1]]), 2), ((0, 0), (1, 1))))
            frequency = min(_STIFFNESS * float(np.sqrt(walker.pace.gravity / ways[at])), _QUICKEST)
            lag = apply(heading, spring_lag(push, frequency, _DAMPING, walker.loop)) * amount
            lag *= _MOST_LAG * ways[at] / np.hypot(norm(lag), _MOST_LAG * ways[at])
            link, length = apply(above, links[:, [at]]), float(norm(links[:, [at]])[0])
            free = unit(parent.carry(widen(carried[:, at + 1], count)) + raised + lag - place, unit(link))
            gap, height = self.radii[at : at + 2].max() + _CLEAR * walker.build.size, joints[2, at + 1]
            # One that lies on the floor at rest may go on doing so.
            gap = height if 0 <= height < gap else gap
            way = over_ground(walker, (place, free, length), gap, ground, -heading[:, 0])
            turn = multiply(arc(link, way), above)
            walker.turn(bone, multiply(transpose(above), turn))
            place, above, raised = place + way * length, turn, raised + (way - free) * length

    def keep_off_ground(self, ground: tuple[Motion, Terrain]) -> None:
        """As it is posed by now. Each link points at where its end was, so that a tail lies along the ground."""
        walker, joints = self.walker, self.joints
        ends = [walker.moved(bone).carry(joints[:, [at + 1]]) for at, bone in enumerate(self.bones)]
        for at, (bone, end) in enumerate(zip(self.bones, ends, strict=True)):
            move = walker.moved(bone)
            place, link = move.carry(joints[:, [at]]), apply(move.linear, np.diff(joints)[:, [at]])
            skin = walker.standing(bone).carry(self._skin(bone)).T @ move.linear[2] + move.origin[2]
            gap = max(float(np.median(place[2] + np.minimum(link[2], 0) - skin.min(0))), 0)
            free = place, unit(end - place, unit(link)), float(norm(link).mean())
            turn = arc(link, over_ground(walker, free, gap, ground, -ground[0].travel.linear[:, 0]))
            if not np.allclose(turn, np.eye(3)[..., None], atol=1e-5):
                walker.poser.turn(bone, multiply(move.linear, walker.standing(bone).linear), turn)


def over_ground(
    walker: Walker, link: tuple[Array, Array, float], gap: float, ground: tuple[Motion, Terrain], gives: Array
) -> Array:
    """The way (3, F) of a link with that start, way and length, raised so that its end stays `gap` above the ground.

    One that points straight down `gives` (3, F) that way.
    """
    (place, way, length), (motion, terrain) = link, ground
    end, floor = place + way * length, motion.travel.origin[2]
    # Ground is taken to rise by no more than a step, and then at 45°, away from the body.
    reach = 0.4 * walker.build.size + norm((end - motion.travel.origin)[:2])
    near, need = np.flatnonzero(end[2] - gap < floor + reach), np.zeros(len(floor))
    # The corner of a step may lie under its middle, and its skin may go on past its end.
    points = place[:, None, near] + way[:, None, near] * length * _FELT_AT
    heights = terrain.height(
        points,
        np.maximum(np.maximum(floor[near], place[2, near] - 0.5 * terrain.size), points[2] - 0.3 * terrain.size),
        walker.poser.frames[near],
    )
    need[near] = np.nan_to_num((heights + gap - points[2]) / np.maximum(_FELT_AT, 0.8)).max(0)
    if not (need > 0).any() or not length:
        return way
    rise = clip(way[2] + cover(need, 0.25 * walker.period) / length, -1, 0.95)
    level = flat(way) + gives * np.maximum(np.sqrt(1 - rise**2) - norm(flat(way)), 0)
    return unit(unit(level) * np.minimum(np.sqrt(1 - rise**2), norm(level)) + Z * rise)
