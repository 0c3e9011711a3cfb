"""Minimises the fit's objective over a whole clip, by Gauss-Newton steps on all its samples at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ...maths.batches import take
from ...maths.signals import peak, sample, spans, trough
from ...maths.vectors import Array, smoothstep
from ...progress import Work, part
from ..ground.surface import Surface
from .bounds import Pressure
from .level import ground_level
from .model import Layout, Pose, Row, Unknown
from .objective import Objective, Weights
from .problem import TRUNK, Hold, Probe, Problem
from .sounding import Sounding

REACH = 2.5  # seconds: no correction is felt further off, so a long clip is solved in windows that overlap by this
_WINDOW = 60.0
_MOST_CELLS = 4_000_000  # samples times unknowns squared, in one window
_MOST_LIMBS = 8  # solved with the trunk; any more follow it
_DRAFT_RATE = 24  # samples a second, in the first steps on a clip that has twice as many
# For each step, and then for all later ones: the greatest weight, and how soft the bounds are.
Schedule = tuple[tuple[float, float], ...]
_FROM_AFAR = ((3.0, 3e-3), (1e2, 1e-3), (1e4, 2e-4), (np.inf, 5e-5), (np.inf, 1e-5))
_FROM_NEAR = ((1e4, 5e-5), (np.inf, 1e-5))
_MOSTLY = 0.3  # of its samples: where a near reference misses on fewer, the rest is left as it is
_CALM_FROM, _MOST_STEPS, _LONGEST_TURN = 10, 16, 0.5
_LAST_TURN = 0.01
_NEARBY = 0.35  # seconds: late steps change only what is this near something that is still not met
_AT_ONCE = 512  # samples, so that the work stays in the cache
_SETTLED, _CLEAR = 1.5e-4, 0.05  # of a leg
_SHIFTS = (Unknown.TRUNK_SHIFT, Unknown.END_SHIFT)
Kept = TypeVar("Kept", Hold, Probe)


class _Method(NamedTuple):
    """The `surface` is `scale` times as large as the problem that is solved."""

    surface: Surface
    scale: float
    weights: Weights
    schedule: Schedule


class _Guess(NamedTuple):
    """The unknowns (N, F), and the forces last found on the bounds and along the limbs."""

    values: Array
    pressures: Sequence[Pressure] = ()
    tensions: Sequence[Array] = ()


def fit(problem: Problem, surface: Surface, weights: Weights = Weights(), is_near: bool = False) -> Work[Pose]:  # noqa: B008
    """A reference that `is_near` was made for its holds, so it needs no gentle first steps."""
    method = _Method(surface, problem.size, weights, _FROM_NEAR if is_near else _FROM_AFAR)
    layout, scaled = Layout.of(problem), _in_leg_lengths(problem)
    values, count = np.zeros((layout.count, len(problem.frames))), -(-len(problem.limbs) // _MOST_LIMBS)
    for group in range(count):
        chosen = _limb_groups(len(problem.limbs), count)[group]
        own = _only(scaled, chosen, fixed=problem.fixed or group > 0)
        rows = {(limb if limb == TRUNK else chosen[limb], kind): at for (limb, kind), at in Layout.of(own).rows.items()}
        start = np.concatenate([values[layout.rows[key]] for key in rows])
        found = yield from part(_in_windows(own, method, start), *np.add(group, (0, 1)) / count)
        for key, at in rows.items():
            values[layout.rows[key]] = found[at]
    units = layout.by_kind({kind: problem.size if kind in _SHIFTS else 1.0 for kind in Unknown})
    return _closed(Pose(problem, layout, values * units[:, None]))


def _closed(pose: Pose) -> Pose:
    """With the last trace of error taken out of its holds, and of slack out of its limbs."""
    values, holds = pose.values.copy(), [hold for hold in pose.problem.holds if hold.spot.is_on_end]
    for hold in holds:
        held = sum(other.active for other in holds if other.spot.limb == hold.spot.limb)
        error = (hold.places - pose.place(hold.spot)) * hold.active / np.maximum(held, 1)
        values[pose.layout.rows[hold.spot.limb, Unknown.END_SHIFT]] += error
    pose, values = Pose(pose.problem, pose.layout, values), values.copy()
    for index, limb in enumerate(pose.limbs):
        levers, is_trace = limb.levers, np.abs(limb.slack) < 3 * _SETTLED * pose.problem.size
        step = levers * limb.slack * is_trace / ((levers**2).sum(0) + (1e-3 * pose.problem.size) ** 2)
        values[pose.layout.rows[index, Unknown.BEND]] -= np.clip(step, -_LAST_TURN, _LAST_TURN)
    return Pose(pose.problem, pose.layout, values)


def _limb_groups(limbs: int, count: int) -> list[list[int]]:
    """Pairs are dealt out in turn, so that each group has both sides and both ends."""
    return [[limb for limb in range(limbs) if limb // 2 % count == group] for group in range(count)]


def _in_leg_lengths(problem: Problem) -> Problem:
    def scaled(own: Kept, **lengths: Array) -> Kept:
        shrunk = {name: length / problem.size for name, length in lengths.items()}
        return replace(own, spot=replace(own.spot, track=own.spot.track / problem.size), **shrunk)

    toe_units = np.array([[problem.size], [1]])
    limbs = [
        replace(
            limb,
            joints=limb.joints / problem.size,
            toe=None if limb.toe is None else limb.toe / toe_units,
            detour=limb.detour / problem.size,
        )
        for limb in problem.limbs
    ]
    holds = [scaled(hold, places=hold.places) for hold in problem.holds]
    probes = [scaled(probe, height=probe.height, least=probe.least) for probe in problem.probes]
    return replace(problem, size=1.0, pivot=problem.pivot / problem.size, limbs=limbs, holds=holds, probes=probes)


def _only(problem: Problem, chosen: list[int], fixed: bool) -> Problem:
    numbers = {TRUNK: TRUNK} | {limb: order for order, limb in enumerate(chosen)}

    def kept(records: list[Kept]) -> list[Kept]:
        within = [own for own in records if own.spot.limb in numbers]
        return [replace(own, spot=replace(own.spot, limb=numbers[own.spot.limb])) for own in within]

    limbs = [problem.limbs[limb] for limb in chosen]
    return replace(problem, limbs=limbs, holds=kept(problem.holds), probes=kept(problem.probes), fixed=fixed)


def _in_windows(problem: Problem, method: _Method, start: Array) -> Work[Array]:
    """The unknowns (N, F). A fixed trunk keeps its values in `start`."""
    layout, count, margin = Layout.of(problem), len(problem.frames), int(REACH * problem.fps)
    if not problem.fixed:
        start[: _trunk_rows(layout)] = ground_level(problem)
    for index, limb in enumerate(problem.limbs):
        start[layout.rows[index, Unknown.END_SHIFT]] = start[:3] + limb.detour
    longest = max(min(_WINDOW * problem.fps, _MOST_CELLS / layout.count**2), 4 * margin)
    edges = np.linspace(0, count, max(round(count / longest), 1) + 1).astype(int).tolist()
    values = start.copy()
    for first, last in zip(edges, edges[1:], strict=False):
        window = slice(max(first - margin, 0), min(last + margin, count))
        work = _from_a_draft(take(problem, window), layout, method, start[:, window])
        found = yield from part(work, first / count, last / count)
        share = smoothstep(np.arange(window.start, window.stop) - first, -margin / 5, margin / 5) if first else 1
        values[:, window] += (found - values[:, window]) * share
    return values


def _from_a_draft(problem: Problem, layout: Layout, method: _Method, start: Array) -> Work[Array]:
    ground, weights, schedule = (method.surface, method.scale), method.weights, method.schedule
    frames, stride = problem.frames, int(problem.fps / _DRAFT_RATE + 0.01)
    objective = Objective(problem, layout, weights, start[: _trunk_rows(layout)])
    if stride < 2 or len(frames) < 100 * stride:
        return (yield from _descend(objective, Sounding(problem, *ground), _Guess(start), schedule, _SETTLED)).values
    picked = _draft_samples(problem, stride)
    draft = take(problem, picked)
    rough = Objective(draft, layout, weights, objective.level[:, picked])
    work = _descend(rough, Sounding(draft, *ground), _Guess(start[:, picked]), schedule[:-1], 10 * _SETTLED)
    found = yield from part(work, 0, 0.5)
    at = np.interp(frames, draft.frames, np.arange(len(picked)))
    values = sample(found.values, at)
    if problem.fixed:
        values[: _trunk_rows(layout)] = start[: _trunk_rows(layout)]
    pressures = [Pressure(sample(own.room, at), sample(own.force, at)) for own in found.pressures]
    clear = [sample(trough(own.room, 2), at) > _CLEAR for own in found.pressures[: len(problem.probes)]]
    guess = _Guess(values, pressures, [sample(tension, at) for tension in found.tensions])
    work = _descend(objective, Sounding(problem, *ground, clear), guess, schedule[-1:], _SETTLED)
    return (yield from part(work, 0.5, 1)).values


def _draft_samples(problem: Problem, stride: int) -> Array:
    """About every `stride`th one, and those on which a hold begins or ends: a leg is stretched furthest there."""
    count = len(problem.frames)
    edges = [at for hold in problem.holds for start, stop in spans(hold.active) for at in (start, stop - 1)]
    picked = np.arange(0, count, stride)
    picked[np.array(edges, int) // stride] = edges
    return np.unique(np.r_[0, picked, count - 1])


def _trunk_rows(layout: Layout) -> int:
    return int(layout.rows[0, Unknown.END_SHIFT].start)


def _descend(
    objective: Objective, sounding: Sounding, guess: _Guess, schedule: Schedule, tolerance: float
) -> Work[_Guess]:
    problem, layout, (values, pressures, tensions) = objective.problem, objective.layout, guess
    longest = layout.by_kind({kind: np.inf if kind in _SHIFTS else _LONGEST_TURN for kind in Unknown})[:, None]
    for turn in range(_MOST_STEPS + 1):
        pose, (firmness, softness) = Pose(problem, layout, values), schedule[min(turn, len(schedule) - 1)]
        places = [pose.place(probe.spot) for probe in problem.probes]
        heights = sounding.heights(places)
        grounded = list(objective.on_the_ground(pose, places, heights))
        gaps = [bound.gap for _, bound in grounded]
        unmet = _misses(pose, gaps) >= tolerance
        if turn < len(schedule) and (schedule[0] != _FROM_NEAR[0] or unmet.mean() > _MOSTLY):
            unmet[:] = True
        if turn == _MOST_STEPS or not unmet.any():
            break
        free = np.flatnonzero(peak(unmet, _NEARBY * problem.fps))
        # What is still not met after many steps cannot be. From then on the pose only settles.
        calm = 10.0 ** (turn - _CALM_FROM) if turn >= _CALM_FROM else 0.0
        bounds = [*(bound for _, bound in grounded), *objective.within_ranges(pose)]
        pressures = pressures or [Pressure.at_first(bound, softness) for bound in bounds]
        pressing = [own.row(bound, softness, objective.stiffness) for own, bound in zip(pressures, bounds, strict=True)]
        reaching = list(objective.reaching(pose, firmness))
        rows = [*objective.keeping_close(pose), *objective.holding(pose, firmness), *(row for row, _ in grounded)]
        rows += [*pressing, *reaching, *objective.straining(pose, tensions), *objective.over_steps(pose, heights)]
        step = _step(objective, rows, values, calm, free)
        tensions = [np.maximum(-row.after(step, layout) * row.weight, 0) for row in reaching]
        pressures = [
            own.after(bound, row, step, layout) for own, bound, row in zip(pressures, bounds, pressing, strict=True)
        ]
        values = values + np.clip(step, -longest, longest)
        yield 1 - 0.8 ** (turn + 1)
    return _Guess(values, pressures, tensions)


def _misses(pose: Pose, gaps: list[Array]) -> Array:
    """(F,): by how much a limb does not reach, an end is not held, or something is in the ground."""
    misses = [np.abs(limb.slack) for limb in pose.limbs] + [np.nan_to_num(-gap) / 15 for gap in gaps]
    on_ends = [hold for hold in pose.problem.holds if hold.spot.is_on_end]
    misses += [np.abs(pose.place(hold.spot) - hold.places).max(0) * hold.active for hold in on_ends]
    return np.asarray(np.max(misses, 0))


def _step(objective: Objective, rows: list[Row], values: Array, calm: float, free: Array) -> Array:
    """(N, F): the change that minimises these rows, the terms on the unknowns, and `calm` times its own square.

    Only the samples `free` change.
    """
    layout, (width, count) = objective.layout, values.shape
    rows, normal = [row for row in rows if np.any(row.weight)], np.empty((len(free), width + 1, width + 1))
    roots = [np.broadcast_to(np.sqrt(row.weight), count) for row in rows]
    for first in range(0, len(free), _AT_ONCE):
        at = free[first : first + _AT_ONCE]
        table = np.zeros((len(rows), width + 1, len(at)))
        for own, row, root in zip(table, rows, roots, strict=True):
            own[-1] = row.error[at]
            for key, gradient in row.gradient.items():
                own[layout.rows[key]] = gradient[:, at]
            own *= root[at]
        table = np.ascontiguousarray(table.transpose(2, 0, 1))
        normal[first : first + _AT_ONCE] = table.transpose(0, 2, 1) @ table
    blocks = normal[:, :-1, :-1] + np.diag(objective.nearness + calm)
    pull = objective.nearness * values.T + objective.smoothness.times((values - objective.detours).T)
    if objective.problem.fixed:
        fixed = np.arange(_trunk_rows(layout))
        blocks[:, fixed, fixed] += 1e30
    step = np.zeros_like(values)
    step[:, free] = objective.smoothness.only(free).solve(blocks, -normal[:, :-1, -1] - pull[free]).T
    return step
