"""States a creature's clip as the fit's limbs, holds and probes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.rotations import about, arc, from_vector, nearest_rotation, to_vector
from ...maths.signals import smooth
from ...maths.vectors import Array, Z, apply, cross, dot, inverse, multiply, norm, smoothstep, transpose, unapply, unit
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ...solvers.blend import made_legal
from ...solvers.limits import Limit
from ..contacts.contact import Contact
from ..creature import Creature, Leg
from .problem import END, TOE, Hold, Limb, Spot

STRAIGHTEST, _MOST_FOLDED = 0.12, 2.6  # radians: no hinge goes past these, unless the clip has it so
_PLAY = 0.04
_ROCKING = (0.25, 0.5)  # radians: a toe that turns further while it bears weight is rolling off, as it should
_EASING = 0.1  # seconds


@dataclass(frozen=True)
class LaidLimb:
    """A limb of the clip, with its foot and toe laid onto the ground. It is number `index` of the fit's limbs.

    `foot` and `toe` carry those from the clip to the fit's reference.
    """

    leg: Leg
    index: int
    limb: Limb
    clip: Clip
    foot: Affine
    toe: Affine

    def spot(self, bone: str, points: Array) -> Spot:
        """For a point (3, 1 or F) in the bone's space."""
        leg, track = self.leg, self.clip.track(bone).carry(points)
        if bone in leg.chain[: self.limb.joints.shape[1] - 1] and bone != leg.foot:
            return Spot(self.index, leg.chain.index(bone), track)
        is_toe = self.limb.toe is not None and bone in toe_bones(leg, self.clip.skeleton)
        return Spot(self.index, TOE if is_toe else END, (self.toe if is_toe else self.foot).carry(track))


def toe_key(leg: Leg) -> str:
    """The bone that is keyed to turn the toe; empty if there is none."""
    return "" if leg.pointed else leg.bones.toe and (leg.bones.toe_control if leg.control else leg.bones.toe)


def toe_bones(leg: Leg, skeleton: Skeleton) -> list[str]:
    return [leg.bones.toe, *skeleton.descendants(leg.bones.toe)] if toe_key(leg) else []


def read_limb(clip: Clip, leg: Leg, hinges: dict[int, Array], limit_of: Callable[[str], Limit]) -> Limb:
    """`hinges` has each one's usual axis (3, 1), in its bone's space."""
    ends = [clip.track(leg.chain[-1]).carry(leg.point)] * bool(leg.point.any())
    joints = np.stack([*(clip.track(bone).origin for bone in leg.chain), *ends], 1)
    links = unit(np.diff(joints[:, [0, *sorted(hinges), -1]], axis=1))
    axes, bends, ranges = [], [], []
    for order, joint in enumerate(sorted(hinges)):
        frame, seen = nearest_rotation(clip.track(leg.chain[joint]).linear), cross(links[:, order], links[:, order + 1])
        usual = apply(frame, unit(unapply(frame, seen).mean(1, keepdims=True) + 0.05 * hinges[joint]))
        axes.append(unit(0.25 * usual + seen * np.tanh(10 * dot(seen, usual))))
        bends.append(np.arctan2(dot(seen, axes[-1]), dot(links[:, order], links[:, order + 1])))
        room = np.array([np.minimum(STRAIGHTEST - bends[-1], -_PLAY), np.maximum(_MOST_FOLDED - bends[-1], _PLAY)])
        if not (limit := limit_of(leg.chain[joint])).is_free and not leg.control:
            room = np.array([_allowed(clip, leg.chain[joint], limit, unapply(frame, axes[-1]), side) for side in room])
        ranges.append(bends[-1] + room)
    return Limb(joints, tuple(sorted(hinges)), np.stack(axes, 1), np.array(bends), np.stack(ranges, 1), not leg.pointed)


def _allowed(clip: Clip, bone: str, limit: Limit, axis: Array, wanted: Array) -> Array:
    """(F,): how much of the turn `wanted` about its own `axis` (3, F) the bone's limit lets it take."""
    own = clip.skeleton[bone]
    base = multiply(clip.track(own.parent).linear, own.offset.linear)
    now = nearest_rotation(multiply(inverse(base), clip.track(bone).linear))
    legal = made_legal((limit,), multiply(now, about(axis, wanted))[:, :, None])[:, :, 0]
    return dot(to_vector(multiply(transpose(now), legal)), axis)


def lay_limb(creature: Creature, clip: Clip, index: int, own: tuple[Leg, Limb], lie: Array, steady: Affine) -> LaidLimb:
    """`lie` (3, 3, 1 or F) turns the foot about the limb's end. `steady` turns its toe first."""
    leg, limb = own
    foot = Affine.about(lie, limb.joints[:, -1]) if limb.end_turns else IDENTITY
    if not toe_key(leg):
        return LaidLimb(leg, index, limb, clip, foot, foot)
    toe, joint = foot @ steady, foot.carry(clip.track(leg.bones.toe).origin)
    left = toe_axes(creature, leg, clip)[:, 1]
    if not leg.skinned:  # its own axes may point anywhere
        left = apply(
            clip.track(leg.foot).linear, (leg.to_print @ creature.stance.world(leg.foot)).inverted().linear[:, 1]
        )
    lifts = np.stack([joint, -unit(apply((toe if leg.skinned else foot).linear, left))], 1)
    return LaidLimb(leg, index, replace(limb, toe=lifts), clip, foot, toe)


def toe_axes(creature: Creature, leg: Leg, clip: Clip) -> Array:
    """(3, 3, F): where the clip has the toe's ahead, left and up."""
    at_stance = (leg.to_print @ creature.stance.world(leg.bones.toe)).linear
    return multiply(clip.track(leg.bones.toe).linear, inverse(at_stance))


def steadying(creature: Creature, leg: Leg, clip: Clip, contacts: list[Contact], fps: float) -> Affine:
    """The turn about its joint that keeps a toe from rocking, but not from pivoting, while it bears weight."""
    contacts = [contact for contact in contacts if contact.bone == leg.bones.toe and not contact.slides]
    if not toe_key(leg) or not contacts:
        return IDENTITY
    toe, own_up = clip.track(leg.bones.toe), unit(toe_axes(creature, leg, clip)[:, 2])
    turns, bears, margin = np.zeros((3, clip.count)), np.zeros(clip.count, bool), int(_EASING * fps)
    for contact in contacts:
        around = slice(max(contact.start - margin, 0), contact.end + 1 + margin)
        if leg.skinned or not contact.point.any():
            turn = to_vector(arc(own_up[:, around], np.median(own_up[:, contact.during], 1, keepdims=True)))
            turn *= 1 - smooth(smoothstep(norm(turn), *_ROCKING), _EASING * fps)
        else:  # only its joint shows, which stands still if it is straight over the point that is held
            turn = to_vector(arc(-apply(take(toe, around).linear, contact.point), Z))
        at = np.arange(around.start, around.start + turn.shape[1])
        away = np.maximum(contact.start - at, at - contact.end)
        turn *= 1 - smoothstep(away, 0, margin + 1)
        turns[:, around] = np.where(away <= 0, turn, turns[:, around] + turn * ~bears[around])
        bears[contact.during] = True
    return Affine.about(from_vector(turns), toe.origin)


def holds_of(held: Iterable[tuple[Spot, Contact, Array]]) -> list[Hold]:
    """One hold for each link, from contacts with their spots and their places (3, frames)."""
    holds: dict[tuple[int, int], Hold] = {}
    for spot, contact, places in held:
        key = spot.limb, spot.link
        if key not in holds:
            own = Spot(*key, spot.track.copy())
            holds[key] = Hold(own, spot.track.copy(), np.zeros(spot.track.shape[1], bool))
        hold, during = holds[key], contact.during
        hold.spot.track[:, during], hold.places[:, during], hold.active[during] = spot.track[:, during], places, True
    return list(holds.values())


def lowest_of(spots: list[Spot]) -> Spot:
    """On each sample, the lowest of these spots of one link."""
    tracks = np.stack([spot.track for spot in spots], 1)
    lowest = np.take_along_axis(tracks, dot(tracks, Z[:, None]).argmin(0)[None, None], 1)[:, 0]
    return Spot(spots[0].limb, spots[0].link, lowest)
