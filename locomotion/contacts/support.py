"""Finds when feet are down on the clip's own support, which may drift, climb, or run like a belt.

Lengths are in leg lengths and speeds in leg lengths a second. Markers (3, L, K, F) are K points of each sole.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.signals import bridged, despiked, peak, smooth, spans, trough
from ...maths.vectors import Array, dot, flat, norm, smoothstep, unit
from .belt import find_belt

STILL = 0.16  # what a foot that is down may seem to move, however slow the body
_LONGEST_FLIGHT = 0.7  # seconds
_UNEVEN = 0.16  # how much higher than another a keyed foot may stand, or a guessed paw
_RAISED, _UNLIFTED, _WANDERS = 0.03, 0.004, 0.25
_KEYED = 0.12  # of the body's pace: low feet that stray by more were keyed by eye


@dataclass(frozen=True)
class Support:
    """down (L, K, F): whether each marker bears weight. floor (F,): the height of the lowest foot that does.

    belt (3, F): the velocity of the floor, as the feet show it; zero unless they step in a cycle.
    pace (F,): the body's speed on the belt. `lurches`: the feet go with the belt only roughly, as if keyed by eye.
    """

    down: Array
    floor: Array
    belt: Array
    pace: Array
    lurches: bool


class Tracks:
    """Points (3, ..., F) at `times` (F,) in seconds, with spikes and jitter taken out of `steady` and `velocity`."""

    def __init__(self, points: Array, times: Array) -> None:
        self.fps = 1 / float(np.median(np.diff(times)))
        radius = self.fps * (0.04 + 0.12 * float(smoothstep(np.array(_jitter(points) * self.fps), 0.01, 0.2)))
        ahead, behind = np.minimum(np.arange(len(times)) + 1, len(times) - 1), np.maximum(np.arange(len(times)) - 1, 0)
        points = despiked(points, 0.02)
        velocity = (points[..., ahead] - points[..., behind]) / (times[ahead] - times[behind])
        # Held ends would take all the noise of one sample.
        self.steady, self.velocity = smooth(points, radius, "reflect"), smooth(velocity, radius, "reflect")

    def speed(self, belt: Array) -> Array:
        """Over the `belt` (3, F)."""
        over = self.velocity[:2] - np.expand_dims(belt[:2], tuple(range(1, self.velocity.ndim - 1)))
        return np.asarray(norm(over) + 0.8 * np.abs(self.velocity[2]))


def _jitter(points: Array) -> float:
    """The noise on each sample. Unlike quick motion, it grows more than threefold from second differences to fourth."""
    if points.shape[-1] < 12:
        return 0.0
    second, fourth = (float(np.median(np.abs(np.diff(points, order)))) for order in (2, 4))
    return fourth / 5.6 * (fourth > 2.6 * second)


def find_support(feet: Tracks, lowest: Array, hips: Array, loops: bool, is_guess: bool) -> Support:
    """`lowest` (F,) is the height of the lowest other part of the body, and `hips` (3, F) its velocity.

    `is_guess`: no skin shows where the soles are.
    """
    fps, heights = feet.fps, feet.steady[2]
    # The lowest point's height, less what is as brief as a flight. That keeps ramps and steps.
    under = np.minimum(heights.min((0, 1)), lowest)
    under = peak(trough(under, _LONGEST_FLIGHT * fps / 2), _LONGEST_FLIGHT * fps / 2)
    above = heights - under
    offsets, body = np.clip(np.percentile(above, 5, axis=-1), 0, _UNEVEN), flat(smooth(hips, 0.25 * fps))
    belt = find_belt(feet.velocity, above - offsets[..., None], body, fps, loops)
    pace, speed = smooth(norm(body - belt), 0.3 * fps), feet.speed(belt)
    # Captured feet stand all but still; keyed ones may lurch along at twice the belt's speed, or none of it.
    low = above - offsets[..., None] < 0.015
    unrest = float(np.median(speed[low])) / max(float(np.median(pace)), 0.3) if low.any() else 0.0
    is_keyed = unrest > _KEYED and bool(belt.any())
    slow = speed < STILL + np.clip(3.2 * unrest, 0.27, 0.4) * pace
    gain = dot(feet.velocity - belt[:, None, None], unit(body - belt)[:, None, None])  # on the floor, ahead
    if is_keyed:
        slow = (gain < 0.85 * pace) & (np.abs(feet.velocity[2]) < STILL + 0.7 * pace)
    uneven = _UNEVEN if is_keyed or (is_guess and len(heights) > 2) else _UNEVEN / 2
    for marker in np.ndindex(offsets.shape):
        own = above[marker][slow[marker] & (above[marker] < uneven + 0.05)]
        offsets[marker] = min(np.percentile(own, 30), uneven) if len(own) else 0
    heights, tolerance = heights - offsets[..., None], 0.03 if is_keyed else 0.05
    down = np.zeros(slow.shape, bool)
    for marker in np.ndindex(offsets.shape):
        down[marker] = _bearing(heights[marker], under, slow[marker], tolerance, fps)
    if not is_keyed:  # a foot that stops while the body goes on is down, even if a poor capture has it rather high
        _add_stops(down, slow[:, -1] & (pace > 0.6) & (heights[:, -1] - under < _UNEVEN), fps)
    bottom, floor = np.percentile(heights[down], 10) if down.any() else 0, np.full(len(under), np.inf)
    for leg, own in zip(down, heights, strict=True):
        for row in leg:
            tidy(row, fps)
        for start, stop in spans(leg.any(0)):
            bearing = np.where(leg[:, start:stop], own[:, start:stop], np.inf).min(0)
            if np.median(bearing) > bottom + _RAISED and _hangs(own.min(0), (start, stop), fps):
                leg[:, start:stop] = False
            else:
                floor[start:stop] = np.minimum(floor[start:stop], smooth(bearing, 0.3 * fps))
    floor = bridged(floor, np.isfinite(floor)) if down.any() else under
    if is_keyed:  # a keyed foot may hover while it plainly goes with the floor
        _extend(down, (heights - under < 0.12) & (gain < 0.5 * pace))
        for row in down.reshape(-1, down.shape[-1]):
            tidy(row, fps)
    for leg, own in zip(down, feet.steady.swapaxes(0, 1) if not belt.any() else (), strict=False):
        _add_wandering(leg, own)
    return Support(down, floor, belt, pace, is_keyed)


def under_a_low_body(floor: Array, stands: Array, lowest: Array) -> Array:
    """The `floor` (F,), but steady while the body crawls or lies: feet that bear no weight do not show where it is.

    It is then as it was when the body last stood or, if that never `stands` (F,), under its `lowest` (F,) part.
    """
    steady = bridged(floor, stands) if stands.any() else np.percentile(lowest, 2)
    return np.asarray(floor + np.clip(steady - floor, -_UNEVEN, _UNEVEN))


def _bearing(heights: Array, under: Array, slow: Array, tolerance: float, fps: float) -> Array:
    """(F,): where a marker is slow and as low as the body gets, and for as long as it stays at that height.

    So the foot on the higher of two steps counts from its landing, before the other has left.
    """
    down = slow & (heights - under < tolerance)
    for start, stop in spans(slow):
        if (sure := down[start:stop]).sum() >= 0.05 * fps:
            sure |= np.abs(heights[start:stop] - np.median(heights[start:stop][sure])) < 0.6 * tolerance
    return np.asarray(down)


def _add_stops(down: Array, stops: Array, fps: float) -> None:
    for leg, own in zip(down, stops, strict=True):
        for start, stop in spans(own):
            leg[-1, start:stop] |= stop - start > 0.08 * fps and not leg[:, start:stop].any()


def _add_wandering(down: Array, markers: Array) -> None:
    """A foot that slides about its place, and never lifts, is `down` (K, F) all along. `markers` are (3, K, F)."""
    bears = np.asarray(down.any(0))
    lifts = (markers[2] - bridged(markers[2], bears) > _UNLIFTED).any(0) if bears.any() else ~bears
    for start, stop in spans(~lifts):
        if bears[start:stop].any() and norm(np.ptp(markers[:2, :, start:stop], axis=-1)).max() < _WANDERS:
            down[:, start:stop] |= ~bears[start:stop]


def _hangs(heights: Array, phase: tuple[int, int], fps: float) -> bool:
    """Whether a foot comes up to its height, and leaves it downwards, as in a jump or a slow step."""
    (start, stop), reach = phase, int(0.4 * fps) + 1
    # A foot that stays for long is more likely on a rise in the ground.
    level, drop = np.median(heights[start:stop]), _RAISED if stop - start < reach else _UNEVEN
    sides = [side for side in (heights[max(start - reach, 0) : start], heights[stop : stop + reach]) if len(side)]
    return bool(sides) and all(side.max() < level + 0.02 and side.min() < level - drop for side in sides)


def _extend(down: Array, hovers: Array) -> None:
    """Lengthen each support phase, at the marker that begins or ends it, for as long as that marker hovers."""
    count = down.shape[-1]
    for leg, near in zip(down, hovers, strict=True):
        for start, stop in spans(leg.any(0)):
            for edge, step in ((start, -1), (stop - 1, 1)):
                marker, frame = int(np.flatnonzero(leg[:, edge])[0 if step < 0 else -1]), edge + step
                while 0 <= frame < count and near[marker, frame] and not leg[:, frame].any():
                    leg[marker, frame], frame = True, frame + step


def tidy(down: Array, fps: float) -> None:
    """Close gaps, and drop touches, that are too short to be meant. Noise at the clip's ends makes such gaps too."""
    for start, stop in spans(~down):
        is_end = start == 0 or stop == len(down)
        down[start:stop] |= stop - start < min((0.04 if is_end else 0.07) * fps, len(down))
    for start, stop in spans(down):
        down[start:stop] &= stop - start >= max(0.035 * fps, 2)


def usual_cycle(down: Array) -> float:
    """Frames from one landing of a foot to its next, from `down` (L, K, F); 0 if there are too few to tell."""
    gaps = np.concatenate([np.diff([start for start, _ in spans(leg.any(0)) if start]) for leg in down])
    is_even = len(gaps) > 2 and np.median(np.abs(gaps - np.median(gaps))) < 0.15 * np.median(gaps)
    return float(np.median(gaps)) if is_even else 0.0
