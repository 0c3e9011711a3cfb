"""Measures what is wrong with a clip on its ground. Contacts count the clip's samples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..maths.affine import Affine
from ..maths.batches import take
from ..maths.polylines import distances
from ..maths.signals import peak, rate, smooth, spans, trough
from ..maths.vectors import Array, Z, dot, flat, norm, unit
from ..skeleton.clip import Clip
from .contacts.contact import Contact, Marker, in_turn, track_of
from .ground.terrain import HEADROOM, Terrain
from .loops import lap_between

# Of a leg.
_TRACE, _FLAT = 2e-3, 0.01
_SKIN_TOUCHES, _JOINT_TOUCHES = 0.03, 0.1
_POP = 0.4  # a sudden change of speed, a second, that the eye catches
_WALL = 0.7  # the most that a wall's normal points up
_JUMPS, _IMPACT = 1.2, 2.5  # the hips' rise or fall, a second, and the jolt that a knee gets from that speed
_ARCH = 0.1  # the least height of a step, as a share of its length
_LONGEST_HANG, _LONGEST_SKIM = 0.35, 0.15  # seconds


@dataclass(frozen=True)
class Fault:
    """A world length, and the frame on which it is worst. `leg` names a leg, or else a bone.

    SLIDE is a contact's, and SKATE a foot's that has none. FLOAT is a support phase's, or a body's that hangs in the
    air. PENETRATION is a stretch of frames with skin in the ground. A POP is a joint's change of speed in a frame, and
    an OPEN_LOOP the gap at the seam.
    """

    kind: str
    leg: str
    amount: float
    frame: int


@dataclass(frozen=True)
class Stage:
    """What a clip is measured on. `floor` (F,) is about the ground's height, and `belt` the floor's own motion.

    `carry` moves the clip there first. `jolts` are its source's, and so is the `seam` of one that should loop.
    """

    terrain: Terrain
    floor: Array
    fps: float
    belt: Affine | None = None
    carry: Affine | None = None
    seam: float | None = None
    jolts: Array | None = None


def slides(name: str, clip: Clip, contacts: list[Contact], stage: Stage) -> Iterator[Fault]:
    """One for each contact that is held, as seen from the ground that it is on."""
    terrain, belt = stage.terrain, stage.belt
    for contact in (contact for contact in contacts if not contact.slides):
        track, frames = track_of(clip, contact), clip.frames[contact.during]
        if terrain.surface.moves:
            track = terrain.riding(terrain.carriers(track[:, :1], frames[:1]), frames, frames[:1]).carry(track)
        track = track if belt is None else take(belt, contact.during).inverted().carry(track)
        slide = norm((track - track[:, :1])[: 3 if belt is None else 2])
        yield Fault("SLIDE", name, float(slide.max()), round(clip.frames[contact.start + slide.argmax()]))


def skates(name: str, clip: Clip, sole: list[Marker], contacts: list[Contact], stage: Stage) -> Iterator[Fault]:
    """Where no contact holds a foot, and its whole `sole` goes along the ground."""
    terrain, belt, free = stage.terrain, stage.belt, np.ones(clip.count, bool)
    for contact in contacts:
        free[contact.during] = False
    tracks = np.stack([clip.track(bone).carry(point) for bone, point in sole], 1)
    at, lift = np.flatnonzero(free), np.zeros(clip.count)
    heights = (tracks[2][:, at] - terrain.height(tracks[..., at], stage.floor[at], clip.frames[at])) / terrain.size
    free[at] = (heights.min(0) < _FLAT) & (np.ptp(heights, axis=0) < 2 * _FLAT)
    lift[at] = np.maximum(heights.min(0), 0)
    tracks = tracks if belt is None else np.stack([belt.inverted().carry(own) for own in tracks.swapaxes(0, 1)], 1)
    for start, stop in spans(free):
        gone = norm(flat(tracks[..., start:stop] - tracks[..., start : start + 1])).min(0)
        # A short step stays as low, but it arches.
        least = max(_SKIN_TOUCHES, np.ptp(lift[start:stop]) / _ARCH) * terrain.size
        if stop - start > _LONGEST_SKIM * stage.fps and gone.max() > least:
            yield Fault("SKATE", name, float(gone.max()), round(clip.frames[(start + stop) // 2]))


def floats(name: str, clip: Clip, contacts: list[Contact], stage: Stage) -> Iterator[Fault]:
    """Support phases in which no contact reaches the ground. The amount is NaN where there is none near."""
    if not (phases := in_turn([contact for contact in contacts if not contact.slides])):
        return
    contacts = [contact for phase in phases for contact in phase]
    tracks = [track_of(clip, contact) for contact in contacts]
    at = np.array([contact.start + track[2].argmin() for contact, track in zip(contacts, tracks, strict=True)])
    lowest = np.array([track[:, track[2].argmin()] for track in tracks]).T
    floor = np.clip(stage.floor[at], lowest[2] - 0.5 * stage.terrain.size, lowest[2] + 0.5 * stage.terrain.size)
    gaps = lowest[2] - stage.terrain.height(lowest, floor, clip.frames[at])
    if len(off := np.flatnonzero(~(gaps <= 0))):  # a foot may be on a wall
        gaps[off] = np.fmin(
            gaps[off],
            np.where(
                (apart := norm(stage.terrain.toward(lowest[:, off], clip.frames[at][off])))
                < _SKIN_TOUCHES * stage.terrain.size,
                apart,
                np.nan,
            ),
        )
    for own in np.split(np.arange(len(contacts)), np.cumsum([len(phase) for phase in phases])[:-1]):
        least = own[np.nan_to_num(gaps[own], nan=np.inf).argmin()]
        if not gaps[least] <= _TRACE * stage.terrain.size:
            yield Fault("FLOAT", name, float(gaps[least]), round(clip.frames[at[least]]))


class Clearance:
    """How far a body is above the ground on each frame. It takes the bones a few at a time."""

    def __init__(self, frames: Array, terrain: Terrain, floor: Array, hips: Array) -> None:
        self.frames, self.terrain, self.floor, self.hips = frames, terrain, floor, hips
        self.lowest, self.slack = np.array([[0], [0], [np.inf]]).repeat(len(frames), 1), np.zeros(len(frames))
        self.touches, self.depths = np.zeros(len(frames), bool), dict[str, Array]()

    def add(self, name: str, world: Affine, points: Array, ends: Array | None = None) -> None:
        """A bone of the part `name`, with its outline (3, K). `ends` (3, N) are looked under even if not lowest."""
        size, heights = self.terrain.size, points.T @ world.linear[2]
        lowest = world.carry(points[:, heights.argmin(0)])
        slack = size * (_SKIN_TOUCHES if points.any() else _JOINT_TOUCHES)
        is_lower = lowest[2] - slack < self.lowest[2] - self.slack
        self.lowest[:, is_lower], self.slack[is_lower] = lowest[:, is_lower], slack
        for track in [lowest, *(world.carry(end[:, None]) for end in (() if ends is None else ends.T))]:
            # Ground is taken to rise by no more than a step, and then at 45°, away from the hips.
            near = np.flatnonzero(track[2] < self.floor + 0.2 * size + norm(flat(track - self.hips)))
            depth = self._depth(track[:, near], near)
            self.touches[near] |= depth > -slack
            if (depth > _TRACE * size).any():
                deepest = self.depths.setdefault(name, np.zeros(len(self.frames), np.float32))
                deepest[near] = np.fmax(deepest[near], depth)

    def _depth(self, track: Array, at: Array) -> Array:
        """Of the points (3, N) of those samples. One ray serves for as long as a point stands still."""
        terrain, cells = self.terrain, np.rint(track[:2] / (_TRACE * self.terrain.size))
        fresh = np.diff(cells, prepend=np.inf).any(0) | (np.diff(np.rint(self.frames[at] / 8), prepend=np.inf) != 0)
        fresh |= terrain.surface.moves
        points, floor, frames = track[:, fresh], self.floor[at][fresh], self.frames[at][fresh]
        # It is looked for from as high as the hips. What is found up there may be a table, with room beneath.
        tops = np.maximum(floor + HEADROOM * terrain.size, self.hips[2, at][fresh] + 0.1 * terrain.size)
        hits = terrain.hits(flat(points) + Z * tops, -Z, frames)
        heights, squareness = tops - hits.distance, np.abs(hits.normal[2])
        if len(high := np.flatnonzero((heights > points[2]) & (heights > floor + HEADROOM * terrain.size))):
            high = high[terrain.cast(points[:, high], 1, frames[high]) < heights[high] - _TRACE * terrain.size]
            heights[high] = terrain.height(points[:, high], floor[high], frames[high])
        # Under a face that is nearly a wall, the way out is sideways.
        which = fresh.cumsum() - 1
        return np.asarray((heights[which] - track[2]) * np.where(squareness < _WALL, squareness, 1)[which])

    def crossings(self, name: str, track: Array) -> Iterator[Fault]:
        """Where a joint on that `track` (3, F) goes through a wall. The amount is how deep in it gets."""
        hits, size = self.terrain.between(track[:, :-1], track[:, 1:], self.frames[1:]), self.terrain.size
        at = np.flatnonzero(~np.isnan(hits.distance) & (np.abs(hits.normal[2]) < _WALL))
        places = (distances(track)[:-1] + hits.distance)[at]
        for index in range(0, len(at), 2):
            through = np.ptp(places[index : index + 2])
            yield Fault(
                "PENETRATION",
                name,
                max(through / 2 * (through < 6 * size), _JOINT_TOUCHES * size),
                round(self.frames[at[index] + 1]),
            )

    def add_span(self, name: str, start: Array, end: Array, walls_only: bool = False) -> None:
        """The line (3, F) between two joints of the part `name`, which may cut a roof or a post."""
        size, hits = self.terrain.size, self.terrain.between(start, end, self.frames)
        beyond = (norm(end - start) - hits.distance) * np.abs(dot(hits.normal, unit(end - start, Z)))
        beyond[walls_only & (np.abs(hits.normal[2]) >= _WALL)] = 0
        if (beyond > _TRACE * size).any():
            depth = np.minimum(np.nan_to_num(beyond), _JOINT_TOUCHES * size).astype(np.float32)
            self.depths[name] = np.fmax(self.depths.get(name, depth), depth)

    def penetrations(self) -> Iterator[Fault]:
        for name, depth in self.depths.items():
            for start, stop in spans(depth > _TRACE * self.terrain.size):
                worst = start + int(depth[start:stop].argmax())
                yield Fault("PENETRATION", name, float(depth[worst]), round(self.frames[worst]))

    def hovering(self, name: str, fps: float, gravity: float) -> Iterator[Fault]:
        """Where nothing touches, and the hips do not fall as `gravity`, in world units a second², would have them."""
        falls = smooth(rate(rate(self.hips[2])), 0.15 * fps) * fps**2 < -0.1 * gravity
        for start, stop in spans(~self.touches & ~falls):
            if stop - start > _LONGEST_HANG * fps:
                lowest, frames = self.lowest[:, start:stop], self.frames[start:stop]
                gaps = np.nan_to_num(lowest[2] - self.terrain.cast(lowest + 0.1 * self.terrain.size * Z, -1, frames))
                if (gaps > self.slack[start:stop]).any():
                    yield Fault("FLOAT", name, float(gaps.max()), round(frames[gaps.argmax()]))


def jolts(joints: Mapping[str, Array], frames: Array) -> Array:
    """(N, F): each joint's change of velocity, a frame, on each frame."""
    velocity = np.diff(np.stack(list(joints.values()), 1)) / np.diff(frames)
    return np.pad(norm(np.diff(velocity)), ((0, 0), (1, 1)))


def pops(joints: Mapping[str, Array], frames: Array, stage: Stage) -> Iterator[Fault]:
    """Jolts that stand far above all around them or, given those of its source, above those."""
    own, fps, size, source = jolts(joints, frames), stage.fps, stage.terrain.size, stage.jolts
    worst, reach = own.max(0), max(int(0.25 * fps), 2)
    if source is None:
        beside = np.pad(peak(worst, reach + 1), reach + 3, "constant" if stage.seam is None else "wrap")
        usual = 3 * np.maximum(beside[: len(worst)], beside[-len(worst) :])
        # A jump begins and ends with a jolt.
        flying = trough(np.abs(rate(next(iter(joints.values()))[2])), 2)
        usual = np.maximum(usual, _IMPACT * peak(flying * (flying > _JUMPS * size / fps), 0.15 * fps))
    else:
        usual = 2 * peak(source, 2 * reach)
    for start, stop in spans(worst > usual + _POP * size / fps):
        frame = start + int(worst[start:stop].argmax())
        yield Fault("POP", list(joints)[own[:, frame].argmax()], float(worst[frame]), round(frames[frame]))


def seam(joints: Mapping[str, Array]) -> float:
    """How far the last pose is from the first, travel and turning apart."""
    return lap_between(*(np.stack([track[:, end] for track in joints.values()], 1) for end in (0, -1)))[1]
