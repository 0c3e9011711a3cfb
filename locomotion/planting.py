"""Plants a clip: its contacts become holds on the ground, its parts become probes, and the fit does the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.batches import take, widen
from ..maths.signals import bridged, smooth, spans
from ..maths.vectors import Array, Z
from ..progress import Work, part
from ..skeleton.anatomy.names import is_end_marker
from ..skeleton.clip import Clip
from ..solvers.limits import Limit
from .contacts.contact import Contact, contacts_within, track_of
from .contacts.footholds import UNPLACED, Placed, Setting, place_foot, place_rest
from .creature import Creature
from .fit.applying import FittedLimb
from .fit.problem import END, TOE, TRUNK, Probe, Problem, Spot, pace_time
from .fit.reference import LaidLimb, holds_of, lay_limb, lowest_of, read_limb, steadying
from .fit.solve import REACH, fit
from .parts import ORIGIN, Parts, sole_points

# Of a leg.
_TOUCHING = 0.03
_IN_PLAY = 0.25  # an arm, a knee or a trunk that never comes this near the floor is left out of the fit
_MOST_RISE = 0.62  # that the ground may add to a stride: over three stairs, to a person
_TRACE = 0.0015
_SOFT_SOLE = 0.004  # how far a sole's edge may press into the ground beside the point that is held
_GUESSED = 0.05  # and how wrong the sole of a bare foot may be


@dataclass(frozen=True)
class Planted:
    """`trunk` and `limbs` are the change to the clip. `contacts` are, by leg, the ones that it holds.

    A foot lands on no ground on the samples `missing`, and on too steep or rough a one on `steep`. On those
    `too_high`, it lands further above or below its last foothold than the clip's step can go.
    """

    trunk: Affine
    limbs: list[FittedLimb]
    contacts: dict[int, list[Contact]]
    missing: list[int]
    steep: list[int]
    too_high: list[int]


def plant_clip(
    body: tuple[Creature, Parts],
    clip: Clip,
    contacts: dict[int, list[Contact]],
    setting: Setting,
    kept: slice,
    limit_of: Callable[[str], Limit],
) -> Work[Planted]:
    """`contacts` are by leg, with TRUNK for the rest of the body; with no such entry, only those legs move.

    The result is for the samples `kept`, but for its contacts, which count all the clip's samples still.
    """
    (creature, parts), rests = body, contacts.get(TRUNK, [])
    feet = {index: own for index, own in contacts.items() if index != TRUNK}
    steady = {i: steadying(creature, creature.legs[i], clip, own, setting.fps) for i, own in feet.items()}
    steadied = _with_toes(clip, {creature.legs[index].bones.toe: turn for index, turn in steady.items()})
    placed: dict[int, Placed] = {}
    for index in feet:
        yield 0.1 * len(placed) / len(feet)
        placed[index] = place_foot(creature, index, steadied, feet[index], setting)
    yield 0.1
    above = {
        rest: setting.heights(clip.track(rest.bone).origin, clip.frames) - setting.own_floor for rest in parts.rests
    }
    low = [rest for rest in parts.rests if above[rest].min() < _IN_PLAY * creature.build.size]
    arms = sorted({rest.limb for rest in low if rest.limb >= len(creature.legs)}) if TRUNK in contacts else []
    laid: dict[int, LaidLimb] = {}
    for order, index in enumerate([*placed, *arms]):
        leg, foot = parts.limbs[index], placed.get(index, UNPLACED)
        limb = replace(read_limb(clip, leg, parts.hinges[index], limit_of), detour=widen(foot.detour, clip.count))
        laid[index] = lay_limb(creature, clip, order, (leg, limb), foot.lie, steady.get(index, IDENTITY))

    spots = {rest.bone: _spot(clip, laid, rest.limb, rest.bone) for rest in low if rest.limb in (*laid, *contacts)}
    to_floor = (setting.belt or IDENTITY).inverted().widened(clip.count)
    held = [(spots[c.bone], c, place_rest(clip, c, to_floor, setting)) for c in rests if c.bone in spots]
    probes = [_resting(spots[rest.bone], above[rest], creature.build.size) for rest in low if rest.bone in spots]
    for index, foot in placed.items():
        yield 0.1
        held += _on_spots(laid[index], foot)
        probes += _of_foot(creature, parts, index, laid[index], foot, steadied, setting)
    for index in arms:
        probes += _of_hand(parts, laid[index], setting, creature.build.size)
    hips = np.mean([own.limb.joints[:, 0] for own in laid.values()], 0)
    tilts = len(laid) > 2 or any(spot.limb == TRUNK for spot in spots.values())
    limbs, holds = [own.limb for own in laid.values()], holds_of(held)
    problem = Problem(clip.frames, setting.fps, creature.build.size, widen(Z, clip.count), hips, limbs, holds, probes)
    problem = replace(problem, tilts=tilts and TRUNK in contacts, fixed=TRUNK not in contacts)
    if setting.lean is not None and TRUNK in contacts:
        problem = replace(problem, tilts=True, lean=setting.lean)
    problem = replace(problem, pace_time=pace_time(limbs, setting.fps))

    margin = int(REACH * setting.fps)
    window = slice(max(kept.start - margin, 0), kept.stop + margin)
    pose = yield from part(fit(take(problem, window), setting.terrain.surface), 0.1, 1)
    inner, fitted = slice(kept.start - window.start, kept.stop - window.start), []

    def cut(move: Affine, samples: slice, count: int) -> Affine:
        return take(move.widened(count), samples)

    count = len(pose.problem.frames)
    trunk = cut(pose.trunk, inner, count)
    for (index, own), posed in zip(laid.items(), pose.limbs, strict=True):
        moves = {link: cut(move, inner, count) for link, move in posed.moves.items()}
        moves[END], moves[TOE] = (
            moves[END] @ cut(own.foot, kept, clip.count),
            moves[TOE] @ cut(own.toe, kept, clip.count),
        )
        on_end = placed[index].contacts if index in placed else [c for c in rests if c.bone == own.leg.foot]
        on_end = [contact.shifted(-kept.start) for contact in contacts_within(on_end, kept.start, kept.stop - 1)]
        fitted.append(FittedLimb(own.leg, own.limb.hinges, moves, on_end, trunk.linear))
    missing, steep = ([at for foot in placed.values() for at in getattr(foot, name)] for name in ("missing", "steep"))
    too_high = [at for foot in placed.values() for at in _too_high(steadied, foot, creature.build.size)]
    holding = contacts | {index: foot.contacts for index, foot in placed.items()}
    return Planted(trunk, fitted, holding, missing, steep, too_high)


def _spot(clip: Clip, laid: dict[int, LaidLimb], limb: int, bone: str) -> Spot:
    if limb == TRUNK:
        return Spot(TRUNK, 0, clip.track(bone).origin)
    own = laid[limb]
    if (joint := own.leg.chain.index(bone)) in own.limb.hinges:
        return Spot(own.index, joint - 1, clip.track(bone).origin)
    return own.spot(bone, ORIGIN)


def _on_spots(laid: LaidLimb, foot: Placed) -> Iterator[tuple[Spot, Contact, Array]]:
    points = {contact.bone: np.zeros((3, laid.clip.count)) for contact in foot.contacts}
    for contact in foot.contacts:
        points[contact.bone][:, contact.during] = contact.point
    spots = {bone: laid.spot(bone, own) for bone, own in points.items()}
    for contact, places in zip(foot.contacts, foot.places, strict=True):
        yield spots[contact.bone], contact, places


def _too_high(clip: Clip, foot: Placed, size: float) -> list[int]:
    rises = [
        float(np.median(places[2] - track_of(clip, own)[2]))
        for own, places in zip(foot.contacts, foot.places, strict=True)
    ]
    return [
        own.start for own, rise in zip(foot.contacts[1:], np.diff(rises), strict=True) if abs(rise) > _MOST_RISE * size
    ]


def _with_toes(clip: Clip, turns: dict[str, Affine]) -> Clip:
    """The clip with those bones turned in the world. What hangs from them is left."""
    turned = {bone: clip.armature.inverted() @ turn @ clip.track(bone) for bone, turn in turns.items() if bone}
    return replace(clip, known={**clip.known, **turned})


def _resting(spot: Spot, heights: Array, size: float) -> Probe:
    """A joint sinks no nearer the ground than the clip has it, and one that lies there stays there."""
    least = np.clip(heights, 0.005 * size, 0.05 * size)
    touch = np.exp(-((np.maximum(heights, 0) / (0.12 * size)) ** 4))
    return Probe(spot, np.where(heights < _IN_PLAY * size, np.maximum(heights, least), size), least, touch)


def _of_foot(
    creature: Creature, parts: Parts, index: int, laid: LaidLimb, foot: Placed, steadied: Clip, setting: Setting
) -> Iterator[Probe]:
    """Its heel, ball and tip, and the lowest point of its foot and of its toes."""
    leg, clip, size = laid.leg, laid.clip, creature.build.size
    level, down = np.zeros(clip.count), np.zeros(clip.count, bool)
    for contact in foot.contacts:
        level[contact.during] = setting.heights(track_of(steadied, contact), clip.frames, contact.during)
        down[contact.during] = True
    level = bridged(level, down) if down.any() else setting.own_floor.copy()
    for start, stop in spans(~down):  # between two steps, the foot is not on a ramp
        if np.ptp(level[start:stop]) > 0.06 * size:
            level[start:stop] = level[start:stop].min()
    stored = {contact.bone: contact.point for contact in foot.contacts if not leg.skinned}  # they were levelled
    heel, ball, tip = sole_points(creature, index)
    markers = [heel] if leg.pointed else [(bone, stored.get(bone, point)) for bone, point in (heel, ball)] + [tip]
    if heel[0] == ball[0] and not leg.pointed:
        markers = [heel, tip]
    elif not leg.skinned and not leg.pointed:  # its toe has no shape to go by
        markers = [markers[0], (ball[0], ORIGIN)]
    for bone, point in markers:
        heights = setting.heights(clip.track(bone).carry(point), clip.frames) - level
        is_guess = not leg.skinned and not leg.pointed and point.any()
        least = np.clip(heights, -(_GUESSED if is_guess else _SOFT_SOLE * down) * size, 0)
        touch = np.exp(-((np.maximum(heights, 0) / (_TOUCHING * size)) ** 2))
        yield Probe(laid.spot(bone, point), np.maximum(heights, least), least - _TRACE * size, touch)
    bones = [] if leg.pointed else [leg.foot, *leg.toes]
    if not leg.skinned:  # an end marker that the clip takes deep under its own floor is no part of a foot
        dips = {bone: np.percentile(setting.heights(clip.track(bone).origin, clip.frames) - level, 2) for bone in bones}
        bones = [bone for bone in bones if dips[bone] > -_GUESSED * size or not is_end_marker(clip.skeleton, bone)]
    for spot in _undersides(parts, laid, bones):
        heights = setting.heights(spot.track, clip.frames) - level
        yield Probe(spot, np.maximum(heights, 0), -_SOFT_SOLE * size * smooth(down, 2) * leg.skinned, 0 * level)


def _of_hand(parts: Parts, laid: LaidLimb, setting: Setting, size: float) -> Iterator[Probe]:
    for spot in _undersides(parts, laid, [laid.leg.foot, *laid.leg.toes]):
        heights = setting.heights(spot.track, laid.clip.frames) - setting.own_floor
        yield Probe(spot, np.where(heights < _IN_PLAY * size, np.maximum(heights, 0), size), 0 * heights, 0 * heights)


def _undersides(parts: Parts, laid: LaidLimb, bones: list[str]) -> list[Spot]:
    """For each link that these bones go with, the lowest of their joints and their skin."""
    lowest: dict[int, Spot] = {}
    for bone in bones:
        for point in np.c_[ORIGIN, parts.outline.get(bone, ORIGIN[:, :0])].T:
            spot = laid.spot(bone, point[:, None])
            lowest[spot.link] = lowest_of([lowest.get(spot.link, spot), spot])
    return list(lowest.values())
