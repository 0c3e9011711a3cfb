"""Thins the keys of a walk or a plant, as far as its joints stay within a distance of where all keys put them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from math import inf

import numpy as np

from ...locomotion.contacts.contact import Contact, Marker, in_turn
from ...locomotion.creature import Leg
from ...maths.hermite import Fit, flat_ends, levelled, limited_slopes
from ...maths.vectors import Array, Y, norm
from ...progress import Work, part
from ...rig.keys import keytable
from ...rig.keys.fewer_keys import BREAKDOWN, EXTREME, GENERATED, KEYFRAME, DenseRun, dense_runs
from ...rig.scene.channels import Place, armature_of
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.versions import active_action
from ..parts.subject import BONE_FRAMES_AT_ONCE, Subject

_FIRST_SHARE = 0.8  # of the distance: what one property may use up, until the sum of them is measured
_HELD_SHARE = 0.5  # a held point may stray both ways, and slides by the sum
_LEVELLED_SHARE = 0.4  # of a tolerance: a planted foot's control creeps a little, to make up for the rig's own IK
_MARGIN = 0.98  # for Blender's single precision
_SHORTEST_LEVER = 0.15  # of a leg: the flesh around a bone turns with it, though no joint may move
_POLE_LEVER = 0.2  # a pole moves its knee by a small share of its own way
_PRUNED_ROUNDS, _CAREFUL_ROUNDS = 2, 6
_ORIGIN = np.zeros((3, 1))


@dataclass(frozen=True)
class _Watched:
    """The P `markers` that are measured. `places` (3, P, F) are where all keys put them, in the subject's space.

    `allowed` (P, F) is how far each may stray, and `scales` has the size of each bone's space.
    """

    distance: float
    markers: list[Marker]
    places: Array
    allowed: Array
    scales: dict[str, float]


class _Channel:
    """A run of keys under way. Its errors are lengths in the world, or else angles and shares that act on a lever.

    `moves` (P,) flags the markers that depend on it, and `pivot` is the index of the one that it turns about.
    All else is on the run's own frames: `poses` has the type of key that the steps ask for, and `stands` flags where
    it is the control of a foot that is down.
    """

    def __init__(
        self, run: DenseRun, watched: _Watched, moves: Array, lever: float, poses: Array, stands: Array
    ) -> None:
        self.run, self.moves, self.lever, self._poses, self._stands = run, moves, lever, poses, stands
        self.pivot = next(index for index, (bone, _) in enumerate(watched.markers) if bone == run.place.bone)
        self.tolerance = np.full(len(poses), _FIRST_SHARE * watched.distance / lever)
        self._weights = np.broadcast_to(_weights(run, watched.scales[run.place.bone]), run.tables.shape[:2])
        self._fit, self._keys = self._fitted(), np.zeros(len(poses), bool)

    def _seeds(self) -> Array:
        """(F,): the type of each key that stays whatever the tolerance, and GENERATED elsewhere."""
        holds = flat_ends(self._fit.values)
        types = np.where(holds, EXTREME, GENERATED)
        types[[0, -1]] = KEYFRAME
        follows_steps = (self._fit.errors(types != GENERATED) > self.tolerance).any()
        is_free = (types != GENERATED) | (follows_steps & (holds.cumsum() % 2 == 0))
        return np.where(is_free & (self._poses != GENERATED), self._poses, types)

    def _fitted(self) -> Fit:
        run, values = self.run, self.run.values
        if self._stands.any():
            values = levelled(values, self._weights, self._stands, _LEVELLED_SHARE * self.tolerance)
        is_turned = run.name == "rotation_quaternion" and values[:, 0] @ values[:, -1] < 0
        slopes = limited_slopes(run.times, values, run.loops * (-1 if is_turned else 1))
        return Fit(run.times, values, slopes, self._weights)

    def errors(self, at: Array) -> Array:
        """On the frames with these indices."""
        moved = (self._fit.values[:, at] - self.run.tables[:, at, 1]) * self._weights[:, at]
        errors: Array = self._fit.errors(self._keys, at) * ~self._keys[at] + np.linalg.norm(moved, axis=0)
        return errors

    def refit(self, prune: bool) -> Array:
        """Writes keys that are within the tolerance. Returns (F,): the frames that may now play otherwise."""
        old, before = self._fit, self._keys
        self._fit = fit = self._fitted() if self._stands.any() else old
        types = self._seeds()
        keys = fit.refined(before | (types != GENERATED), self.tolerance)
        self._keys = keys = fit.pruned(keys, types != GENERATED, self.tolerance) if prune else keys
        is_extreme = fit.extremes(keys, self.tolerance) & (types == GENERATED)
        self.run.write(keys, fit.values, fit.slopes, np.where(is_extreme, EXTREME, types))
        differs = (before != keys) | (keys & ((old.values != fit.values) | (old.slopes != fit.slopes)).any(0))
        segments = (keys & ~differs).cumsum()
        return np.isin(segments, segments[differs])


def reducing(
    subject: Subject,
    frames: Array,
    contacts: list[list[Contact]],
    distance: float,
    span: tuple[float, float] = (-inf, inf),
) -> Work[None]:
    """Leaves Bézier keys where the active action has one on each of `frames` (F,), strictly inside `span`.

    On those frames, each joint and bone end stays within `distance` in the world, and each held point within half of
    it. `contacts` are each leg's, and then perhaps the body's, by frame. If it is given up, the keys are as they were.
    """
    frames = np.asarray(frames, float)
    if distance <= 0 or not (runs := dense_runs(subject.rig, frames, span)):
        return
    watched = yield from part(_watching(subject, frames, runs, contacts, distance), 0, 0.2)
    found = {curve: keytable.read_keys(curve) for run in runs for curve in run.curves}
    try:
        channels = []
        for channel in _channels(subject, frames, runs, contacts, watched):
            channel.refit(prune=True)
            channels.append(channel)
            yield 0.2 + 0.2 * len(channels) / len(runs)
        yield from part(_tightening(subject, frames, channels, watched), 0.4, 1)
    except BaseException:
        for curve, table in found.items():
            keytable.write_keys(curve, table)
        raise
    finally:
        _show(subject)


def _show(subject: Subject) -> None:
    if action := active_action(subject.rig):
        action.update_tag()


def _watching(
    subject: Subject, frames: Array, runs: list[DenseRun], contacts: list[list[Contact]], distance: float
) -> Work[_Watched]:
    """Both ends of every bone, less the hidden machinery of a control rig; and the points that are held."""
    bones, body = armature_of(subject.rig).bones, subject.creature.body
    names = [bone.name for bone in bones if bone.use_deform or not subject.stand_in]
    keyed = [run.place.bone for run in runs]
    names = list(dict.fromkeys([*keyed, body.bone, *subject.parts.bones, *names]))
    markers = [(name, _ORIGIN) for name in names] + [(name, Y * bones[name].length) for name in names if name]
    held: dict[tuple[str, bytes], list[Contact]] = {}
    for contact in (contact for own in contacts for contact in own if not contact.slides):
        held.setdefault((contact.bone, contact.point.tobytes()), []).append(contact)
    allowed = np.full((len(markers) + len(held), len(frames)), _MARGIN * distance, np.float32)
    allowed[np.flatnonzero([bone in _poles(subject) for bone, _ in markers])] = inf
    for row, own in zip(allowed[len(markers) :], held.values(), strict=True):
        row[:] = np.where(_covered(frames, own), _HELD_SHARE * row, inf)
    markers += [(own[0].bone, own[0].point) for own in held.values()]
    places, scales = np.empty((3, *allowed.shape), np.float32), dict[str, float]()
    for at in _batches(np.arange(len(frames)), markers):
        work = _reading(subject, frames[at], markers, scales)
        places[..., at] = yield from part(work, at[0] / len(frames), at[-1] / len(frames))
    return _Watched(distance, markers, places, allowed, scales)


def _poles(subject: Subject) -> set[str]:
    return {pole for limb in subject.parts.limbs for pole in limb.poles} - {*subject.parts.outline}


def _batches(at: Array, markers: list[Marker]) -> list[Array]:
    return np.array_split(at, len(at) * len(markers) // BONE_FRAMES_AT_ONCE + 1)


def _reading(subject: Subject, frames: Array, markers: list[Marker], scales: dict[str, float]) -> Work[Array]:
    """(3, P, F). Notes the `scales` that are not yet known."""
    clip = yield from subject.reading(frames, {bone for bone, _ in markers})
    scales |= {bone: float(norm(clip.world(bone).linear).max()) for bone, _ in markers if bone not in scales}
    places = [clip.armature.carry(clip.pose(bone).widened(len(frames)).carry(point)) for bone, point in markers]
    return np.stack(places, 1).astype(np.float32)


def _channels(
    subject: Subject, frames: Array, runs: list[DenseRun], contacts: list[list[Contact]], watched: _Watched
) -> Iterator[_Channel]:
    """With their first keys and tolerances."""
    rig, dependencies, legs = subject.rig, Dependencies(), subject.creature.legs
    bones = [bone for bone, _ in watched.markers]
    above = {bone: {own.bone for own in dependencies.upstream([Place(rig, bone)]) if own.ob == rig} for bone in bones}
    steps = [_step_poses(frames, own) for own in contacts[: len(legs)]]
    # The lifts, and the steps of further legs, would leave few frames without a key.
    of_body = _merged([(lands, lands[:0], passes) for lands, _, passes in steps[:2]], len(frames))
    down = {bone: _covered(frames, own) for leg, own in zip(legs, contacts, strict=False) for bone in _controls(leg)}
    for run in runs:
        bone, moves = run.place.bone, np.array([run.place.bone in above[own] for own in bones])
        feet = [above[leg.foot] | above[leg.bones.toe or leg.foot] for leg in legs]
        moved = [own for foot, own in zip(feet, steps, strict=False) if bone in foot]
        poses = _merged(moved, len(frames)) if len(moved) == 1 else of_body
        lever = _lever(subject, run, watched, moves)
        stands = down.get(bone, np.zeros(len(frames), bool))
        yield _Channel(run, watched, moves, lever, poses[run.during], stands[run.during])


def _controls(limb: Leg) -> list[str]:
    """The bones that place a foot whatever the body does."""
    return list(filter(None, [limb.carried, limb.bones.heel_control, limb.bones.toe_control]))


def _covered(frames: Array, contacts: list[Contact]) -> Array:
    covered = np.zeros(len(frames), bool)
    for contact in contacts:
        covered[np.searchsorted(frames, contact.start) : np.searchsorted(frames, contact.end, "right")] = True
    return covered


def _step_poses(frames: Array, contacts: list[Contact]) -> tuple[Array, Array, Array]:
    """The indices of the frames on which a foot lands, lifts, and is halfway through its swing."""
    phases = [(phase[0].start, phase[-1].end) for phase in in_turn(contacts)]
    passes = [(lifts + lands) // 2 for (_, lifts), (lands, _) in pairwise(phases) if lands - lifts > 3]
    lands, lifts, halfway = (
        keytable.matches(np.array(own, float), frames)
        for own in ([a for a, _ in phases], [b for _, b in phases], passes)
    )
    return lands[lands >= 0], lifts[lifts >= 0], halfway[halfway >= 0]


def _merged(steps: list[tuple[Array, Array, Array]], frames: int) -> Array:
    """(F,): the type of key that each frame takes."""
    types = np.full(frames, GENERATED)
    for _, _, passes in steps:
        types[passes] = BREAKDOWN
    for lands, lifts, _ in steps:
        types[lands] = types[lifts] = KEYFRAME
    return types


def _weights(run: DenseRun, scale: float) -> Array:
    """(C, 1) or (C, F): what turns a change of each component into a length in the world, an angle or a share."""
    indices = np.array([curve.array_index for curve in run.curves])[:, None]
    if run.name == "location":
        return np.full(indices.shape, scale / max(*map(abs, run.place.owner.scale[:]), 1e-6))
    if run.name == "scale":
        return 1 / np.maximum(np.abs(run.values), 0.1 * np.abs(run.values).max() + 1e-9)
    if run.name == "rotation_axis_angle" and indices[0] == 0:
        return np.where(indices == 0, 1, 2 * np.abs(np.sin(run.values[0] / 2)) + 1e-3)
    return np.full(indices.shape, 1.0 if run.name == "rotation_euler" else 2.0)


def _lever(subject: Subject, run: DenseRun, watched: _Watched, moves: Array) -> float:
    """About how far a marker goes for a unit of the run's error: for a turn, the way from the pivot to the furthest."""
    bone, bones = run.place.bone, np.array([own for own, _ in watched.markers])
    if bone in _poles(subject):
        return _POLE_LEVER * (1 if run.name == "location" else _SHORTEST_LEVER * subject.size)
    if run.name == "location":
        return 1.0
    for limb in subject.parts.limbs:
        if bone in _controls(limb):
            moves = np.isin(bones, [limb.foot, *limb.toes])  # the limb's IK depends on it, but does not turn with it
    places = watched.places[..., :: watched.places.shape[-1] // 50 + 1]
    return max(float(norm(places[:, moves] - places[:, bones == bone][:, :1]).max()), _SHORTEST_LEVER * subject.size)


def _tightening(subject: Subject, frames: Array, channels: list[_Channel], watched: _Watched) -> Work[None]:
    """Measures what Blender plays, and adds keys where a marker strays, until none does."""
    doubted = np.ones(len(frames), bool)
    for done in count():
        _show(subject)
        tightened = set[int]()
        batches = _batches(np.flatnonzero(doubted), watched.markers)
        for order, at in enumerate(batches):
            start, end = (1 - 0.6 ** (done + own / len(batches)) for own in (order, order + 1))
            places = yield from part(_reading(subject, frames[at], watched.markers, watched.scales), start, end)
            excess = norm(places - watched.places[..., at]) / watched.allowed[:, at]
            markers, columns = np.nonzero(excess > 1)
            # Each round spreads the blame wider, as an IK near full stretch makes much of a small error.
            spare = max(1 - done / _CAREFUL_ROUNDS, 0) / excess[markers, columns]
            tightened |= _tighten(channels, watched, markers, at[columns], spare)
            doubted[at] = (excess > 1).any(0)
        if not tightened:
            return
        for channel in (channels[index] for index in sorted(tightened)):
            doubted[channel.run.during] |= channel.refit(prune=done < _PRUNED_ROUNDS)


def _tighten(channels: list[_Channel], watched: _Watched, markers: Array, at: Array, spare: Array) -> set[int]:
    """For N `markers` that stray on the frames `at`, and may keep the share `spare` (N,) of their error.

    Lowers the tolerance of the channels that are most to blame, and returns their indices.
    """
    errors, blame = np.zeros((2, len(channels), len(at)))
    for index, channel in enumerate(channels):
        during = channel.run.during
        own = np.flatnonzero(channel.moves[markers] & (at >= during.start) & (at < during.stop))
        errors[index, own] = channel.errors(at[own] - during.start)
        apart = norm(watched.places[:, markers[own], at[own]] - watched.places[:, channel.pivot, at[own]])
        lever = channel.lever if channel.run.name == "location" else np.minimum(apart + watched.distance, channel.lever)
        blame[index, own] = errors[index, own] * lever
    order = np.argsort(-blame, axis=0)
    ranked = np.take_along_axis(blame, order, 0)
    is_blamed = np.zeros(blame.shape, bool)
    np.put_along_axis(is_blamed, order, ranked.cumsum(0) - ranked < (1 - spare) * ranked.sum(0), 0)
    is_blamed &= errors > 0
    for channel, own, error in zip(channels, is_blamed, errors, strict=True):
        np.minimum.at(channel.tolerance, at[own] - channel.run.during.start, np.clip(spare, 0.3, 0.8)[own] * error[own])
    return set(np.flatnonzero(is_blamed.any(1)).tolist())
