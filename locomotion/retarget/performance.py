"""What a body does in a clip, apart from the rig that it was played on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, arc, distance, nearest_rotation
from ...maths.signals import rate, sample
from ...maths.vectors import Array, Y, Z, angle_about, apply, cross, dot, inverse, multiply, norm, unapply, unit
from ...skeleton.anatomy.roles import BodyPlan
from ...skeleton.clip import Clip
from ..contacts.contact import Contact
from ..contacts.finding import Found
from ..creature import Creature
from .body import Body, leg_keys, limb_frame

_BENT = 0.5  # sine of the least bend that shows a hinge's axis
_FLATTEST, _NEARLY_LEVEL = 60, (0.3, 0.55)  # a percentile; and radians, beyond which a foot or toe is on tiptoe
_JUMP = 0.1  # radians
_TALLEST, _STANDS = 80, 0.9  # the percentile of the head's heights that shows how it stands, if that high in its stance


@dataclass(frozen=True)
class Performance:
    """In the world, on `frames` (F,). `turns` (3, 3, F) lead from creature space to where each bone has it.

    `tracks` (3, F) are those of the body's points, and of the middles of its pairs of legs: "girdle 0" and so on.
    `down` (2, F) says by a leg's key when its heel and its ball bear weight. `floor` (F,) is the support's height.
    `hinges` are frames for the bones whose hinges the clip shows better than the stance does.
    `upright` (3, 3, 1) leads from a stance that was guessed to how the clip carries a bone that is meant to be level.
    """

    body: Body
    frames: Array
    turns: dict[str, Array]
    tracks: dict[str, Array]
    down: dict[str, Array]
    floor: Array
    hinges: dict[str, Array]
    upright: dict[str, Array] = field(default_factory=dict)

    def jumps_after(self, at: int) -> bool:
        """Whether some bone turns far more from that sample to the next than just before and after."""
        near = np.stack([turn[..., at - 1 : at + 3] for turn in self.turns.values()], 2)
        before, step, after = distance(near[..., :-1], near[..., 1:]).max(0)
        return bool(step > 2 * max(before, after) + _JUMP)

    def at(self, samples: Array, frames: Array) -> Performance:
        """Those fractional `samples` of it, as these `frames`."""
        return replace(
            self,
            frames=frames,
            turns={bone: nearest_rotation(sample(turn, samples)) for bone, turn in self.turns.items()},
            tracks={name: sample(track, samples) for name, track in self.tracks.items()},
            down={leg: sample(flags, samples) > 0.5 for leg, flags in self.down.items()},
            floor=sample(self.floor, samples),
        )

    def carried(self, move: Affine) -> Performance:
        turns = {bone: multiply(move.linear, turn) for bone, turn in self.turns.items()}
        return replace(self, turns=turns, tracks={name: move.carry(track) for name, track in self.tracks.items()})


def turn_since_stance(creature: Creature, clip: Clip, bone: str) -> Array:
    """(3, 3, F): from creature space to the world."""
    standing = multiply(creature.to_creature.linear, creature.stance.world(bone).linear)
    return nearest_rotation(multiply(clip.track(bone).linear, inverse(standing)))


def feet_down(found: Found) -> Array:
    """(L, 2, F): when each heel and each ball bears weight."""
    down = np.zeros(found.heights.shape, bool)
    for flags, contacts, sole in zip(down, found.contacts, found.soles, strict=False):
        for contact in contacts:
            flags[_marker(contact, sole), contact.during] = True
    return down


def _marker(contact: Contact, sole: list[tuple[str, Array]]) -> int:
    apart = [np.inf if bone != contact.bone else norm(point - contact.point)[0] for bone, point in sole]
    return int(apart[1] <= apart[0])


def read_performance(body: Body, creature: Creature, clip: Clip, found: Found) -> Performance:
    """`clip` has all the body's bones, and `found` counts its samples."""
    turns = {bone: turn_since_stance(creature, clip, bone) for bone in body.parents}
    keys, tracks, hinges = leg_keys(creature), dict[str, Array](), dict[str, Array]()

    def carried(bone: str, point: Array) -> Array:
        return clip.track(bone).carry((creature.to_creature @ creature.stance.world(bone)).inverted().carry(point))

    def lay_along(line: list[str], end: Array, tip: Array, told: int) -> None:
        """Scale and twist bones keep a part from pointing just as its first bone does."""
        joints, standing = [*(clip.track(bone).origin for bone in line), tip], [*(body.heads[own] for own in line), end]
        links = [unit(b - a) for a, b in zip(joints, joints[1:], strict=False)]
        for at, bone in enumerate(line):
            turns[bone] = multiply(arc(apply(turns[bone], standing[at + 1] - standing[at]), links[at]), turns[bone])
        bends = cross(links[0], links[1])
        for bone in (bone for bone in line[:told] if bone in body.frames):
            seen, guess = unapply(turns[bone], bends), body.frames[bone][:, 1]
            if (is_clear := (norm(seen) > _BENT) & (dot(seen, guess) > -_BENT)).any():
                hinges[bone] = limb_frame(body.frames[bone][:, 0], seen[:, is_clear].mean(1, keepdims=True))

    for key, leg, sole in zip(keys, creature.legs, found.soles, strict=True):
        tracks[f"ball {key}"] = clip.track(sole[1][0]).carry(sole[1][1])
        lay_along(body.lines[f"leg {key}"], body.points[f"end {key}"], clip.track(leg.chain[-1]).carry(leg.point), 2)
    for row in {int(key[:-1]) for key in keys}:
        tracks[f"girdle {row}"] = np.mean([clip.track(body.lines[f"leg {row}{side}"][0]).origin for side in "LR"], 0)
    for side in body.keys("arm"):
        last, wrist = body.one(f"reach {side}"), body.points[f"wrist {side}"]
        tracks[f"palm {side}"] = carried(last, body.points[f"palm {side}"])
        # A forearm's roll goes with its hand, so the stance says how it lies.
        lay_along(body.lines[f"arm {side}"], wrist, carried(last, wrist), 1)
    return Performance(
        body, clip.frames, turns, tracks, dict(zip(keys, feet_down(found), strict=True)), found.floor, hinges
    )


def with_its_posture(played: Performance) -> Performance:
    """A stance that was built from a clip's mean stoops if the clip does. Its tallest frames show how it stands."""
    body = played.body
    trunk = [bone for line in ("pelvis", "spine", "neck", "head") for bone in body.lines[line]]
    if body.plan != BodyPlan.PLANTIGRADE_BIPED or not body.lines["head"]:
        return _as_it_goes(played)
    joints = [body.girdle(0), *(body.heads[bone] for bone in trunk[1:])]
    back = np.sum([apply(played.turns[bone], b - a) for bone, a, b in zip(trunk, joints, joints[1:], strict=False)], 0)
    heights = (played.tracks["girdle 0"] + back)[2] - played.floor
    if not (is_tall := (heights >= np.percentile(heights, _TALLEST)) & (heights > _STANDS * joints[-1][2])).any():
        return played
    left = played.turns[trunk[0]][:, 1]
    lean = angle_about(left, Z, back) - angle_about(Y, Z, joints[-1] - joints[0])
    # The eyes stay level, however the back leans.
    pitches = {bone: angle_about(left, Z, played.turns[bone][:, 2]) - lean * (bone != trunk[-1]) for bone in trunk}
    return replace(played, upright={bone: about(Y, -np.median(own[is_tall])[None]) for bone, own in pitches.items()})


def _as_it_goes(played: Performance) -> Performance:
    """An animal that stands looks about. On the move it carries its head as a model's rests."""
    body, speed = played.body, norm(rate(played.tracks["girdle 0"]))
    left, goes = played.turns[body.one("pelvis")][:, 1], speed >= np.median(speed)
    pitches = {bone: angle_about(left, Z, played.turns[bone][:, 2]) for bone in body.lines["neck"] + body.lines["head"]}
    return replace(played, upright={bone: about(Y, -np.median(own[goes])[None]) for bone, own in pitches.items()})


def with_level_feet(played: Performance) -> Performance:
    """With no skin to show a sole, that is taken to lie level when it bears weight with its heel lowest."""
    body, upright = played.body, dict(played.upright)
    for key, (_, is_down) in played.down.items():
        if not (foot := body.one(f"foot {key}")) or not is_down.any():
            continue
        toes_up = played.turns[foot][2, 0]
        is_flat = is_down & (toes_up >= np.percentile(toes_up[is_down], _FLATTEST))
        for bone, most in zip((foot, *body.lines[f"toe {key}"]), _NEARLY_LEVEL, strict=False):
            up = unit(np.median(played.turns[bone][2][:, is_flat], 1, keepdims=True))
            upright |= {bone: arc(Z, up)} if up[2, 0] > np.cos(most) else {}
    return replace(played, upright=upright)
