"""Measures a cycle by its anatomy: from where its joints are, and how its bones have turned since the stance."""

from __future__ import annotations

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, nearest_rotation, to_vector, yawed
from ...maths.signals import sample
from ...maths.vectors import Array, X, Y, Z, angle_about, angle_between, apply, inverse, multiply, norm, unapply, unit
from ..build import standing
from ..creature import Leg
from ..gait.curves import Channel
from .cycles import SAMPLES, Cycle

_STANDS = 0.3  # of the hips' height: a cycle that goes less far has no direction


class _Seen:
    """A cycle's bones on its samples, from a frame that travels evenly. They are mirrored for a right leg."""

    def __init__(self, cycle: Cycle) -> None:
        self.cycle, self.creature, self.clip = cycle, cycle.take.creature, cycle.take.clip
        self.mirror = np.array([[1], [self.creature.build.legs[cycle.leg].side], [1]])
        left = np.subtract(*(sample(self.clip.track(leg.chain[0]).origin, cycle.times) for leg in self.pair(0)))
        facing = np.arctan2(-left[0].mean(), left[1].mean())
        going = np.arctan2(cycle.travel[1], cycle.travel[0]) if cycle.stride > _STANDS else np.array([facing])
        # The hips say which of the four ways it goes; its travel is the surer guide to the angle.
        self.heading = yawed(going - np.rint((going - facing) / (np.pi / 2)) * np.pi / 2)
        even = cycle.travel * np.linspace(-0.5, 0.5, SAMPLES + 1)
        self.origin = even + (sample(cycle.take.middle, cycle.times) - even).mean(1, keepdims=True) * (X + Y)

    def pair(self, index: int) -> list[Leg]:
        return self.creature.legs[index // 2 * 2 :][:2]

    def place(self, track: Array) -> Array:
        return np.asarray(unapply(self.heading, sample(track, self.cycle.times) - self.origin) * self.mirror)

    def joint(self, bone: str) -> Array:
        return self.place(self.clip.track(bone).origin)

    def standing_joint(self, bone: str) -> Array:
        return np.asarray(self.creature.head(bone) * self.mirror)

    def turned(self, bone: str, into: Affine | None = None) -> Array:
        """(3, 3, F): since the stance, which `into` takes to creature space."""
        was = ((into or self.creature.to_creature) @ self.creature.stance.world(bone)).linear
        now = multiply(sample(self.clip.track(bone).linear, self.cycle.times), inverse(was))
        mirrors = self.mirror[:, None] * self.mirror
        return np.asarray(nearest_rotation(multiply(inverse(self.heading), now)) * mirrors)

    def girdle_turn(self, bone: str, joints: list[str]) -> Array:
        """The roll and yaw of the line through a left and a right joint, and the bone's own pitch."""
        line = (self.joint(joints[0]) - self.joint(joints[1])) * self.mirror[1]
        return np.array([np.arctan2(line[2], line[1]), to_vector(self.turned(bone))[1], np.arctan2(-line[0], line[1])])


def measure(cycle: Cycle) -> dict[Channel, Array]:
    """Each is (width, SAMPLES). The ankle's height and the foot's pitch are from an unknown level."""
    seen = _Seen(cycle)
    channels = _leg(seen) | _trunk(seen) | _head_and_tail(seen)
    rows = {channel: np.atleast_2d(values) for channel, values in channels.items()}
    drift = np.linspace(-0.5, 0.5, SAMPLES + 1)
    return {channel: (own - (own[:, -1:] - own[:, :1]) * drift)[:, :-1] for channel, own in rows.items()}


def _pitch(vectors: Array) -> Array:
    """About Y, from straight ahead."""
    return np.asarray(np.unwrap(np.arctan2(-vectors[2], vectors[0])))


def _leg(seen: _Seen) -> dict[Channel, Array]:
    cycle, build = seen.cycle, standing(seen.creature.build)
    leg, shape = seen.creature.legs[cycle.leg], build.legs[cycle.leg]
    ankle, home = seen.place(cycle.take.ankle(cycle.leg)), build.strides_from[:, [cycle.leg]] * seen.mirror
    way = unapply(seen.heading, cycle.travel) * seen.mirror
    slack = (shape.span - norm(ankle - seen.joint(leg.chain[0]))) / shape.length
    channels = {
        Channel.ALONG: ((ankle - home) * way).sum(0) / (way**2).sum(),
        Channel.OUT: ankle[1] / home[1] - 1,
        Channel.LIFT: (ankle[2] - ankle[2].min()) / build.stature,
        Channel.PITCH: _pitch(seen.turned(leg.foot, leg.to_print)[:, 0]),
        Channel.SLACK: slack,
    }
    if not build.is_biped:
        below = [*(leg.chain[at] for at in sorted(cycle.take.parts.hinges[cycle.leg])), leg.foot, *leg.toes][:3]
        now, was = (np.diff([joint(bone) for bone in below], axis=0) for joint in (seen.joint, seen.standing_joint))
        channels[Channel.HOCK] = np.unwrap(angle_about(Y, *now)) - angle_about(Y, *was)
    return channels


def _trunk(seen: _Seen) -> dict[Channel, Array]:
    cycle, creature, body = seen.cycle, seen.creature, seen.creature.body
    stature, roots = creature.build.stature, [leg.chain[0] for leg in seen.pair(cycle.leg)]
    middle = np.mean([seen.joint(root) - seen.standing_joint(root) for root in roots], 0)
    # The floor is where the ankle is lowest.
    middle[2] -= seen.place(cycle.take.ankle(cycle.leg))[2].min() - creature.build.legs[cycle.leg].sole.ankle[2]
    channels = {Channel.SHIFT: middle / stature}
    if creature.build.rows[cycle.leg]:
        chest, root = seen.turned(body.chest), creature.legs[cycle.leg].chain[0]
        glide = unapply(chest, seen.joint(root) - seen.joint(body.chest))
        glide -= seen.standing_joint(root) - seen.standing_joint(body.chest)
        return channels | {Channel.TURN: to_vector(chest), Channel.GLIDE: glide / stature}
    above = [creature.skeleton.ancestors(root) for root in roots]
    channels[Channel.TURN] = seen.girdle_turn(next(bone for bone in above[0] if bone in above[1]), roots)
    if creature.build.is_biped and len(body.arms) == 2:
        channels[Channel.CHEST] = seen.girdle_turn(body.chest or body.bone, [arm.root for arm in body.arms])
        channels[Channel.ARM] = _arm(seen)
    return channels


def _arm(seen: _Seen) -> Array:
    parts, legs = seen.cycle.take.parts, len(seen.creature.legs)
    arm, hinges = parts.limbs[legs + seen.cycle.leg], parts.hinges[legs + seen.cycle.leg]
    shoulder, elbow, wrist = (seen.joint(arm.chain[at]) for at in (0, min(hinges), -1))
    upper, lower = unit(elbow - shoulder), unit(wrist - elbow)
    forwards = np.arctan2(upper[0], -upper[2])
    inwards = angle_about(upper, apply(about(Y, -forwards), X), lower - 0.2 * upper + 0.05 * (X + Z))
    return np.array([forwards, np.arcsin(upper[1]), angle_between(upper, lower), inwards])


def _head_and_tail(seen: _Seen) -> dict[Channel, Array]:
    creature, body, channels = seen.creature, seen.creature.body, {}

    def pitch(root: str, tip: str, sign: float) -> Array:
        now, was = (joint(tip) - joint(root) for joint in (seen.joint, seen.standing_joint))
        return np.asarray(_pitch(sign * now) - _pitch(sign * was))

    if body.head:
        channels[Channel.HEAD] = to_vector(seen.turned(body.head))
    if body.head and body.chest and not creature.build.is_biped:
        channels[Channel.NECK] = pitch(body.chest, body.head, 1)
    if body.tail and (below := creature.skeleton.descendants(body.tail)):
        channels[Channel.TAIL] = pitch(body.tail, below[len(below) // 2], -1)
    return channels
