"""Makes frames that were solved side by side into one continuous motion.

Each frame starts as the solution nearest its own input pose, so equal frames give equal poses and nothing
drifts. Only around a jump is that changed: first by bridging and smoothing it, then by carrying one side's
solution on until it can fade into the other's, and last by coming back from the far side on another solution.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.batches import take
from ..maths.rotations import change, distance, from_quaternion, from_vector, same_sign, to_quaternion, to_vector
from ..maths.signals import spans
from ..maths.vectors import Array, multiply, norm, smoothstep, transpose
from .chain import Options, Solver
from .dispatch import Attempt, is_exact
from .finish import alternatives
from .problem import Problem
from .rescue import SolvedRun

_BLOCK = 6  # frames carried from one pose
_BACK_OFF = 0.04  # radians a frame
_BRISK, _POP = 2.0, 2.5  # times a usual step: what is bridged, and what is carried over, rather than smoothed
_SUDDEN = 0.6  # radians in one step, beyond what the goal's motion explains
_FADE = 24  # frames over which one solution becomes another
_WORK = 10  # times the frame count: the most frames that may be carried


@dataclass(frozen=True)
class RunEnds:
    """Poses (3, 3, J) that a run of frames must start or end on; with `loop` it ends on the pose it starts on.

    Without `calm` only jumps are mended, and no jolts: how those are smoothed depends on the frame rate.
    """

    first: Array | None = None
    last: Array | None = None
    loop: bool = False
    calm: bool = True


def sudden(rotations: Array, drive: Array) -> Array:
    """(F,): the frames that a pose (3, 3, J, F) jumps to, where its goal moves by `drive` (F - 1,) radians a step."""
    return np.concatenate([[False], change(rotations[..., 1:], rotations[..., :-1]) > _SUDDEN + 3 * drive])


class ContinuousRun(SolvedRun):
    """Step f leads from frame f to frame f + 1."""

    def __init__(self, problem: Problem, first_pass: Attempt, options: Options) -> None:
        super().__init__(problem, first_pass, options)
        self.pinned = np.zeros(self.count, bool)
        self.calm = True
        self.work = _WORK * self.count + 200
        goal = problem.goals[0]
        self.drive = norm(np.diff(problem.to_goal)) + change(problem.start[..., 1:], problem.start[..., :-1])
        if goal.orientation is not None:
            self.drive += distance(goal.orientation[..., 1:], goal.orientation[..., :-1])

    def make_continuous(self, ends: RunEnds) -> Array:
        """Mend the turns in place. Returns (F,): the frames that are still reached by a jump."""
        self.calm = ends.calm
        if self.options.use_finish and not is_exact(self.problem, self.options.solver):
            self._rescue()
        if ends.first is not None:
            self._pin(0, ends.first)
        dead_ends = self._mend()
        last = self.turns[..., :1] if ends.loop and ends.last is None else ends.last
        if last is not None:
            self._close(last)
        steps = self._steps()
        padded = np.pad(steps, 3)
        usual = np.sort([padded[shift : shift + len(steps)] for shift in (0, 1, 2, 4, 5, 6)], 0)[-2]
        lone = steps > 0.1 + 2 * self.drive + 2.5 * usual * ~dead_ends
        jumps = lone | (steps > _longest_step(self.drive))
        return np.concatenate([[False], jumps])

    def _steps(self, start: int = 0, stop: int | None = None) -> Array:
        poses = self.turns[..., start : None if stop is None else stop + 1]
        return change(poses[..., 1:], poses[..., :-1])

    def _pin(self, frame: int, turns: Array) -> None:
        frames = np.array([frame])
        self._accept(frames, self._solve(frames, self.problem.bounds.clamp(turns)))
        self.pinned[frame] = True

    def _drop_strays(self) -> None:
        """Solve again, from between its neighbours, each lone frame that lies far from both."""
        steps = self._steps()
        away = np.minimum(steps[1:], steps[:-1])
        frames = 1 + np.flatnonzero(away > 0.05)
        past = change(self.turns.take(frames + 1, -1), self.turns.take(frames - 1, -1))
        frames = frames[away[frames - 1] > 0.05 + 2 * past]
        if len(frames):
            between = self.problem.bounds.blend(self.turns[..., frames - 1], self.turns[..., frames + 1], 0.5)
            result = self._solve(frames, between)
            good = np.flatnonzero(self._as_good(frames, result.errors))
            self._accept(frames[good], take(result, good))

    def _mend(self) -> Array:
        """Returns (F - 1,): the steps that could not be mended."""
        self._drop_strays()
        self._bridge_breaks()
        for radius in (2, 5, 12):
            rough = self._rough(radius == 2)
            if not rough.any():
                break
            self._smooth(rough, radius)
        broken = self._breaks(_POP)
        dead_ends, floor = np.zeros(self.count - 1, bool), 0
        while broken.any():
            step = int(broken.argmax())
            end, joined = self._carry_over(step) if self.work > 0 else (step, False)
            if not joined and not (self.work > 0 and self._come_back(end + 1, floor)):
                dead_ends[end], floor = True, end + 1
            broken[: end + 1] = False
            if not joined and end + 2 < self.count:  # the far side may have changed its solution
                broken[end + 1] = self._breaks(_POP, end + 1, end + 2)[0]
        return dead_ends

    def _bridge_breaks(self) -> None:
        """Replace the frames round each break by a direct way from the pose before them to the pose after."""
        for start, stop in spans(self._breaks(_BRISK)):
            worst, best = self._steps(start, stop).max(), None
            for margin in (3, 8, 16):
                first, last = max(start - margin, 0), min(stop + margin, self.count - 1)
                frames = np.arange(first + 1, last)
                if not 0 < len(frames) < 100 or self.work <= 0:
                    break
                ends = self.turns[..., [first] * len(frames)], self.turns[..., [last] * len(frames)]
                found, longest = self._cross(frames, *ends, (frames - first) / (last - first))
                if longest < 0.7 * worst:
                    worst, best = longest, (frames, found)
                if worst < 0.04 + 3 * self.drive[first:last].max():
                    break
            if best is not None:
                self._accept(*best)

    def _cross(self, frames: Array, a: Array, b: Array, share: Array) -> tuple[Attempt, float]:
        """The calmest poses that go from turns `a` to turns `b` by `share`, and their longest step; inf if none do.

        Mirrored curls meet by rolling round, not through the straight pose, so two detours are tried as well.
        """
        bounds, apart = self.problem.bounds, to_vector(multiply(transpose(a), b))
        aside = np.array([apart[2], 0 * apart[1], -apart[0]]) * np.sqrt(share * (1 - share))
        direct, count = bounds.blend(a, b, share), len(frames)
        seeds = [direct, *(bounds.clamp(multiply(direct, from_vector(side * aside))) for side in (1, -1))]
        result = self._solve(np.tile(frames, 3), np.concatenate(seeds, -1))
        self.work -= count // 4
        ways = []
        for first in range(0, 3 * count, count):
            way = take(result, slice(first, first + count))
            poses = np.concatenate([a[..., :1], way.turns, b[..., -1:]], -1)
            longest = float(change(poses[..., 1:], poses[..., :-1]).max())
            ways.append((way, longest if self._as_good(frames, way.errors).all() else np.inf))
        return min(ways, key=lambda pair: round(pair[1], 3))

    def _rough(self, jitter_too: bool) -> Array:
        """(F,): frames next to a jump, or to a jolt that the goal's own motion does not explain."""
        rough = np.zeros(self.count, bool)
        broken = self._breaks()
        rough[:-1] = broken
        rough[1:] |= broken
        if self.calm and self.count > 2 and self.options.solver != Solver.TWO_BONE:
            jolt = _jolts(self.turns)
            allowed = 4 * norm(np.diff(self.problem.to_goal, 2)) + (0.01 if jitter_too else 0.03)
            if (jolt > allowed).any():
                rough[1:-1] |= jolt > allowed + _jolts(self.problem.start)
        return rough

    def _breaks(self, times: float = 1.0, start: int = 0, stop: int | None = None) -> Array:
        """Which steps of a span are longer than going on from the frame before, and `times` longer than usual."""
        lengths = self._steps(start, stop)
        broken: Array = lengths > (0.04 + 3 * self.drive[start:stop]) * times
        if broken.any():
            suspects = start + np.flatnonzero(broken)
            before = self.turns[..., suspects]
            carried = self._solve(suspects + 1, before)
            shorter = change(carried.turns, before) < 0.6 * lengths[broken]
            broken[broken] = shorter | ~self._as_good(suspects + 1, carried.errors)
        return broken

    def _smooth(self, rough: Array, radius: int) -> None:
        """Blur the poses around rough frames and solve again from there; keep each stretch that got calmer."""
        bell = np.hanning(2 * radius + 3)[1:-1]
        share = np.minimum(np.convolve(rough, np.hanning(4 * radius + 3)[1:-1])[2 * radius :][: self.count] * 1.5, 1)
        share[self.pinned] = 0
        frames = np.flatnonzero(share)
        signed = same_sign(to_quaternion(self.turns))
        padded = np.pad(signed, ((0, 0), (0, 0), (radius, radius)), "reflect", reflect_type="odd")
        blurred = sum(weight * take(padded, frames + shift) for shift, weight in enumerate(bell / bell.sum()))
        seeds = from_quaternion(take(signed, frames) * (1 - share[frames]) + blurred * share[frames] + 1e-12)
        result = self._solve(frames, self.problem.bounds.clamp(seeds))
        trial, good = self.turns.copy(), np.ones(self.count, bool)
        trial[..., frames], good[frames] = result.turns, self._as_good(frames, result.errors)
        trial[..., ~good] = self.turns[..., ~good]
        old, new = (np.pad(_jolts(turns), 1) ** 2 for turns in (self.turns, trial))
        keep = np.zeros(self.count, bool)
        for start, stop in spans(share > 0):
            around = slice(max(start - 1, 0), stop + 1)
            keep[start:stop] = new[around].sum() < old[around].sum()
        chosen = np.flatnonzero((keep & good)[frames])
        self._accept(frames[chosen], take(result, chosen))

    def _carry_over(self, step: int) -> tuple[int, bool]:
        """Carry the solution of frame `step` forwards. Returns the last frame it got to, and whether it joined up."""
        frames, track, joined = self._carry(self.turns[..., step, None], np.arange(step + 1, self.count), True)
        if track is not None:
            self._accept(frames, track)
        return step + len(frames), joined or step + len(frames) == self.count - 1

    def _come_back(self, frame: int, floor: int) -> bool:
        """Find a solution of `frame` that can be carried back until it joins up, or as far as frame `floor`."""
        here, way = np.array([frame]), np.arange(frame - 1, floor - 1 + self.pinned[floor], -1)
        starts = self.turns[..., here]
        if self.options.use_finish:
            starts = np.concatenate([starts, alternatives(take(self.problem, here), 16)[:, :, :, 0]], -1)
        found = self._solve(here.repeat(starts.shape[-1]), starts)
        tried: list[Array] = []
        for index in np.flatnonzero(self._as_good(here, found.errors)).tolist():
            start = take(found, slice(index, index + 1))
            if len(tried) == 6 or self.work <= 0 or any(change(start.turns, other)[0] < 0.5 for other in tried):
                continue
            tried.append(start.turns)
            frames, track, joined = self._carry(start.turns, way, False)
            if track is not None and (joined or (len(frames) == len(way) and not self.pinned[floor])):
                self._accept(frames, track)
                self._accept(here, start)
                return True
        return False

    def _carry(self, pose: Array, way: Array, forwards: bool) -> tuple[Array, Attempt | None, bool]:
        """Solve the frames of `way` in turn, each from the one before, until they can fade into the present poses.

        Returns the frames it got through, their poses, and whether they join up. Nothing is changed.
        """
        parts: list[Attempt] = []
        done, faded, block = 0, 0, _BLOCK
        while done < len(way):
            frames = way[done : done + block]
            self.work -= max(len(frames), 3)
            # Spare freedom is used to keep off the limits, where a solution would come to a dead end.
            away = _BACK_OFF * np.arange(1, len(frames) + 1)
            result = self._solve(frames, self.problem.bounds.backed_off(pose.repeat(len(frames), -1), away))
            steps = change(result.turns, np.concatenate([pose, result.turns[..., :-1]], -1))
            good = self._as_good(frames, result.errors) & (steps < _longest_step(self.drive[frames - forwards]))
            if not good.all() and block > 1:
                block = 1
                continue
            stuck = not good.all()
            if not stuck:
                parts.append(result)
                done, pose = done + len(frames), result.turns[..., -1:]
                block = _BLOCK if steps.max() < 0.08 else 2
                if change(pose, self.turns[..., frames[-1:]])[0] < 0.01:
                    return way[:done], _joined(parts), True
            if done - faded >= (4 if stuck or done == len(way) else _FADE):
                track, faded = _joined(parts), done
                tail = min(done, 2 * _FADE)
                fade = self._fade(way[done - tail : done], track.turns[..., -tail:])
                if fade is not None:
                    return way[:done], _joined([take(track, slice(done - tail)), fade]), True
            if stuck:
                break
        return way[:done], _joined(parts) if parts else None, False

    def _fade(self, frames: Array, carried: Array) -> Attempt | None:
        """Poses that go smoothly from `carried` to the present ones over `frames`, if there are any."""
        present, share = self.turns[..., frames], smoothstep(np.arange(1, len(frames) + 1) / len(frames))
        usual = change(carried[..., 1:], carried[..., :-1]).max()
        found, longest = self._cross(frames, carried, present, share)
        return found if longest < usual + min(0.12, 0.01 + 4 * change(carried, present).max() / len(frames)) else None

    def _close(self, last: Array) -> None:
        """End on the pose `last`, spreading the difference over as many frames as will take it."""
        off = multiply(transpose(self.turns[..., -1:]), last)
        length = self.count - 1
        while length >= 2 and change(self.turns[..., -1:], last)[0] > 1e-3:
            frames = np.arange(self.count - length, self.count)
            share = smoothstep(np.arange(1, length + 1) / length)
            seeds = multiply(self.turns[..., frames], from_vector(to_vector(off) * share))
            result = self._solve(frames, self.problem.bounds.clamp(seeds))
            steps = change(result.turns, np.concatenate([self.turns[..., frames[:1] - 1], result.turns[..., :-1]], -1))
            if self._as_good(frames, result.errors).all() and (steps < self._steps()[frames - 1] + 0.15).all():
                self._accept(frames, result)
                break
            length //= 2
        self._pin(self.count - 1, last)


def _longest_step(drive: Array) -> Array:
    """Near full stretch a knee turns with the root of its goal's speed; more than that is a jump."""
    longest: Array = 0.1 + 3.5 * np.sqrt(drive) + 2 * drive
    return longest


def _jolts(turns: Array) -> Array:
    """(F - 2,): about the size of the second difference of the joints' angles."""
    second = np.diff(turns, 2)
    jolts: Array = np.sqrt(np.einsum("ijkn,ijkn->n", second, second) / 2)
    return jolts


def _joined(parts: list[Attempt]) -> Attempt:
    names = ("turns", "errors", "iterations", "finished")
    return Attempt(*(np.concatenate([getattr(part, name) for part in parts], -1) for name in names))
