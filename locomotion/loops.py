"""Loops: whether a clip is one, the stretch of it that repeats best, and its laps laid end to end."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.rotations import yawed
from ..maths.signals import rate
from ..maths.vectors import Array, apply, norm
from ..skeleton.clip import Clip
from .contacts.contact import Contact, contacts_within

CLOSED = 0.02  # of a leg: how far a loop's last pose may be from its first
_LEAST_TURN = 0.03
_NEARLY_CLOSED, _MOST_MISSING = 0.2, 0.16  # of a leg, and of a cycle


def lap_between(first: Array, last: Array) -> tuple[Affine, float]:
    """The travel and turn that carry the joints `first` (3, N) nearest to `last`, and the worst gap that is left."""
    a, b = (joints[0] + 1j * joints[1] for joints in (first, last))
    angle = float(np.angle(np.vdot(a - a.mean(), b - b.mean())))
    turn = yawed(np.array([angle * (abs(angle) > _LEAST_TURN)]))
    lap = Affine(turn, (last - apply(turn, first)).mean(1, keepdims=True))
    return lap, float(norm(lap.carry(first) - last).max())


@dataclass(frozen=True)
class Laps:
    """A clip on `frames` (F,), with `extra` laps before and after it if it is a loop.

    What is worked out on all the laps alike is a loop too. A lap takes `samples` of the frames, lasts `period`
    frames, and moves the body by `lap`.
    """

    frames: Array
    samples: int
    period: float = 0.0
    lap: Affine = field(default_factory=lambda: IDENTITY)
    extra: int = 0

    @staticmethod
    def of(joints: Array, frames: Array, size: float, margin: float) -> Laps:
        """For `joints` (3, N, F). A loop gets laps for at least `margin` frames on each side."""
        count, span = len(frames), float(frames[-1] - frames[0])
        lap, gap = lap_between(joints[..., 0], joints[..., -1])
        if not lap.linear[0, 1, 0] and norm(lap.origin)[0] < CLOSED * size:  # it sways, and goes nowhere
            lap, gap = IDENTITY, float(norm(joints[..., -1] - joints[..., 0]).max())
        step = (joints[..., -1] - joints[..., -2] + joints[..., 1] - joints[..., 0]) / 2
        next_lap, next_gap = lap_between(joints[..., 0], joints[..., -1] + step)
        # Some loops leave out the last frame, which would repeat the first.
        if count > 5 and span == count - 1 and gap > 0.005 * size and next_gap < min(0.3 * gap, 2 * CLOSED * size):
            return Laps(frames, count, span + 1, next_lap, int(np.ceil(margin / span)))
        if gap < CLOSED * size:
            return Laps(frames, count - 1, span, lap, int(np.ceil(margin / span)))
        return Laps(frames, count)

    @staticmethod
    def completed(joints: Array, frames: Array, size: float, margin: float) -> Laps:
        """As `of`, but a single cycle that stops a little short of its first pose is a loop too."""
        laps, span = Laps.of(joints, frames, size, margin), float(frames[-1] - frames[0])
        poses = (joints - joints.mean(1, keepdims=True)).reshape(-1, len(frames))
        if laps.extra or len(frames) < 6 or (np.abs(np.fft.rfft(poses)[:, 1:]) ** 2).sum(0).argmax():
            return laps
        steps = [(joints[..., a] - joints[..., b]) / (frames[a] - frames[b]) for a, b in ((-1, -3), (2, 0))]
        ends = {late: joints[..., -1] + sum(steps) / 2 * late for late in np.linspace(0, _MOST_MISSING * span, 17)}
        late = min(ends, key=lambda late: lap_between(joints[..., 0], ends[late])[1])
        lap, gap = lap_between(joints[..., 0], ends[late])
        if late < 0.5 or gap > _NEARLY_CLOSED * size:
            return laps
        return Laps(frames, len(frames), span + late, lap, int(np.ceil(margin / span)))

    @property
    def own(self) -> slice:
        """The clip itself, among all the laps' samples."""
        return slice(self.extra * self.samples, self.extra * self.samples + len(self.frames))

    @property
    def samples_of(self) -> Array:
        """For each sample of all the laps, the one of the clip that it repeats."""
        index = np.arange(2 * self.extra * self.samples + len(self.frames)) % self.samples
        index[self.own] = np.arange(len(self.frames))
        return index

    def unrolled(self, clip: Clip) -> Clip:
        if not self.extra:
            return clip
        index = self.samples_of
        lap = np.arange(len(index)) // self.samples
        lap[self.own] = self.extra  # its last frame is not quite its first
        moves = [IDENTITY]
        for _ in range(self.extra + 1):
            moves = [self.lap.inverted() @ moves[0], *moves, self.lap @ moves[-1]]
        carry = Affine.stack(moves[1:], 1)
        laid, carry = clip.on(index), Affine(carry.linear[:, :, lap, 0], carry.origin[:, lap, 0])
        return replace(laid, frames=laid.frames + (lap - self.extra) * self.period, armature=carry @ laid.armature)

    def on_frames(self, contacts: list[Contact]) -> list[Contact]:
        """From samples of all the laps to the clip's whole frames."""
        own = contacts_within([contact.shifted(-self.own.start) for contact in contacts], 0, len(self.frames) - 1)
        ends = [(np.ceil(self.frames[c.start] - 0.01), np.floor(self.frames[c.end] + 0.01)) for c in own]
        return [replace(c, start=int(a), end=int(b)) for c, (a, b) in zip(own, ends, strict=True) if a <= b]

    def on_samples(self, contacts: list[Contact]) -> list[Contact]:
        """The other way. A contact that runs over the seam is one."""
        frames, laid = self.frames, list[Contact]()
        for contact in contacts:
            first = 0 if contact.start < frames[0] + 0.99 else np.searchsorted(frames, contact.start - 0.01)
            stop = len(frames) if contact.end > frames[-1] - 0.99 else np.searchsorted(frames, contact.end + 0.01)
            if contact.start <= frames[-1] and contact.end >= frames[0]:
                own = replace(contact, start=int(first), end=int(stop) - 1)
                laid += [own.shifted(lap * self.samples) for lap in range(2 * self.extra + 1)]
        joined: list[Contact] = []
        for contact in sorted(laid, key=lambda own: (own.bone, own.start)):
            last = joined[-1] if joined and contact.start % self.samples == 0 else None
            if last and last.end >= contact.start - 1 and last.holds_as(contact):
                joined[-1] = replace(last, end=max(last.end, contact.end))
            else:
                joined.append(contact)
        return sorted(joined, key=lambda own: own.start)


def stray_first_frame(joints: Array) -> bool:
    """Whether the first frame of `joints` (3, N, F) is a pose apart, such as an added T-pose."""
    steps = norm(np.diff(joints[..., :12])).max(0)
    return len(steps) > 3 and bool(
        steps[0] > 5 * np.median(steps[1:]) and steps[0] > 0.08 * np.ptp(joints[..., 0], axis=1).max()
    )


def best_loop(joints: Array, size: float, shortest: float) -> tuple[int, int]:
    """The two frames of `joints` (3, N, F), given from the hips, between which a clip repeats best."""
    step = max(1, joints.shape[-1] // 400)
    poses = np.concatenate([joints, rate(joints) * shortest / 4]).reshape(-1, joints.shape[-1])[:, ::step] / size
    squares = (poses * poses).sum(0)
    apart = np.sqrt(np.maximum(squares[:, None] + squares - 2 * poses.T @ poses, 0) / joints.shape[1])
    length = (np.arange(len(squares)) - np.arange(len(squares))[:, None]) * step
    # A pause matches itself, but goes nowhere.
    moved = np.concatenate([[0], norm(np.diff(poses)).cumsum()])
    cost = np.where(
        length >= min(shortest, length.max()), (apart + 0.01) / np.maximum(moved - moved[:, None], 1e-9) ** 0.5, np.inf
    )
    first, last = np.unravel_index(cost.argmin(), cost.shape)
    return int(first) * step, int(last) * step
