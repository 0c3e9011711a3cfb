"""Steady moves that loop, and the set of them that a game needs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.rotations import yawed
from ...maths.vectors import Array, apply
from ..route.course import Course
from .gaits import Gait, Pace
from .idling import idle_period
from .rhythm import keep_time

_BACK, _ASIDE, _ASIDE_SPLAYED = 0.7, 0.38, 0.8  # of a walk's speed
_TURN, _TURN_ON_FOUR = np.radians(60), np.radians(30)  # a cycle
_FEWEST_FRAMES, _MOST_HURRY = 4, 1.5


@dataclass(frozen=True)
class Move:
    """A frame's travel `ahead` and to the `left`, and its `turn` that way. A cycle takes `frames`, unless that is 0."""

    pace: Pace
    ahead: float = 0.0
    left: float = 0.0
    turn: float = 0.0
    frames: int = 0

    def course(self, frames: Array) -> Course:
        """From the origin, facing along X, on frame 0."""
        yaw = self.turn * frames
        chords = frames * np.sinc(yaw / (2 * np.pi))
        return Course(apply(yawed(yaw / 2), np.array([[self.ahead], [self.left], [0]])) * chords, yaw)

    @property
    def is_idle(self) -> bool:
        return not (self.ahead or self.left or self.turn)

    @property
    def period(self) -> int:
        if self.frames or self.is_idle:
            return self.frames or round(idle_period(self.pace))
        rhythm = keep_time(self.pace, self.course(np.arange(8.0)), 0, longest=np.inf)
        return max(round(1 / rhythm.cycles[4]), _FEWEST_FRAMES)


def game_moves(pace: Pace, speed: float) -> dict[str, Move]:
    """The gait and steps of `pace`, and any `speed` a frame, are the walk's, or a run's if they suit that."""
    build, own = pace.build, Move(pace, speed or pace.natural_speed)
    plain = replace(pace, gait=None, stride=0.0, cadence=0.0, other_styles=())
    runs = {"Run": "TROT", "Gallop": "GALLOP"} if len(build.legs) == 4 else {"Run": "RUN"}
    walking = replace(plain, gait=plain.usual, hurry=min(pace.hurry, _MOST_HURRY))
    paces = {"Walk": walking} | {name: plain.in_gait(gait) for name, gait in runs.items()}
    styles = _stand_ins(pace, paces)
    paces |= {name: replace(plain, gait=style) for name, style in styles.items()}
    moves = {name: Move(each, each.natural_speed) for name, each in paces.items()}
    gait = pace.gait or pace.at_speed(own.ahead)
    own = replace(own, pace=replace(pace, gait=gait, other_styles=()))
    if gait.demeanour:
        moves |= {name: own for name, style in styles.items() if style is gait}
    elif gait.spring >= 0.5 or own.ahead > moves["Run"].ahead:
        moves[min(runs, key=lambda name: abs(paces[name].usual.duty - gait.duty))] = own
    else:
        moves["Walk"] = own
    # What blends with the walk takes just as long.
    walk = replace(moves["Walk"], ahead=0.0, frames=moves["Walk"].period)
    aside = moves["Walk"].ahead * (_ASIDE_SPLAYED if build.is_splayed else _ASIDE)
    turn = (_TURN if build.is_biped else _TURN_ON_FOUR) / walk.frames
    return moves | {
        "Idle": Move(moves["Walk"].pace if moves["Walk"].pace.usual.demeanour else plain),
        "Back": replace(walk, ahead=-_BACK * moves["Walk"].ahead),
        "Strafe Left": replace(walk, left=aside),
        "Strafe Right": replace(walk, left=-aside),
        "Turn Left": replace(walk, turn=turn),
        "Turn Right": replace(walk, turn=-turn),
    }


def _stand_ins(pace: Pace, paces: dict[str, Pace]) -> dict[str, Gait]:
    """The styles, by the cycle that each stands in for. The slowest is the walk, unless it plainly runs."""
    styles = sorted((gait for gait in (pace.usual, *pace.other_styles) if gait.demeanour), key=lambda gait: gait.froude)
    chosen, runs = dict[str, Gait](), [name for name in paces if name != "Walk"]
    for style in styles:
        nearest = min(runs, key=lambda name: abs(np.log(paces[name].usual.froude / style.froude)))
        chosen["Walk" if not chosen and style.spring < 0.5 else nearest] = style
    return chosen
