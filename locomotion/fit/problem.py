"""What the fit is given. All is in the world, and every array ends in the F samples of the clip."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.signals import smooth
from ...maths.vectors import Array

TRUNK = -1  # in place of a limb
END, TOE = -1, -2  # in place of a link: the foot or hand, and the toe


@dataclass(frozen=True)
class Limb:
    """A leg or arm as the reference has it, hanging from the trunk: `joints` (3, K, F) from its root to its end.

    `hinges` are the H joints that bend, by `bends` (H, F) about `axes` (3, H, F), within `ranges` (2, H, F).
    `end_turns` if it has a foot or hand. `toe` (3, 2, F) is the joint of its toe and the axis that lifts that.
    Its end is led aside by `detour` (3, F), as to footholds that are not where the reference steps.
    """

    joints: Array
    hinges: tuple[int, ...]
    axes: Array
    bends: Array
    ranges: Array
    end_turns: bool = False
    toe: Array | None = None
    detour: Array | float = 0.0


@dataclass(frozen=True)
class Spot:
    """A point that goes with one link of one limb, or with the trunk. The reference has it on `track` (3, F)."""

    limb: int
    link: int
    track: Array

    @property
    def is_on_end(self) -> bool:
        return self.limb != TRUNK and self.link in (END, TOE)


@dataclass(frozen=True)
class Hold:
    """The spot is at `places` (3, F) where `active` (F,): exactly on a limb's end, elsewhere as far as can be."""

    spot: Spot
    places: Array
    active: Array


@dataclass(frozen=True)
class Probe:
    """A spot that stays `least` (F,) above the ground. Where `touch` (F,) nears 1, it keeps its `height` (F,) too."""

    spot: Spot
    height: Array
    least: Array
    touch: Array


@dataclass(frozen=True)
class Problem:
    """A reference clip on `frames` (F,), which need not be whole or even, and what it must keep.

    `size` is a leg's length. `up` (3, F) leads away from the ground. The trunk turns about `pivot` (3, F) if it
    `tilts`, and stays as it is if it is `fixed`. A limb's corrections are spread over about `pace_time` seconds.
    A trunk that tilts would `lean` (3, F) about the ground below it. A reference that `climbs` already lifts its
    feet over the steps that it goes up.
    """

    frames: Array
    fps: float
    size: float
    up: Array
    pivot: Array
    limbs: list[Limb]
    holds: list[Hold]
    probes: list[Probe]
    tilts: bool = False
    fixed: bool = False
    pace_time: float = 0.12
    lean: Array | None = None
    climbs: bool = False


def pace_time(limbs: list[Limb], fps: float) -> float:
    """The seconds in which the limbs change their speed: long for a stately clip, and short for a gallop."""
    speeds = np.diff(smooth(np.concatenate([limb.joints[:, -1] - limb.joints[:, 0] for limb in limbs]), 0.05 * fps))
    changes = float((np.diff(speeds) ** 2).sum())
    return float(np.clip(np.sqrt((speeds**2).sum() / changes) / fps, 0.06, 0.25)) if changes else 0.25
