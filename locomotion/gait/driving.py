"""A creature steered a frame at a time. The future is unknown, so each step aims at where the body is heading."""

from __future__ import annotations

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import yawed
from ...maths.vectors import Array, X, Z, apply, flat, norm, smoothstep
from ..ground.terrain import Terrain
from ..route.course import Course
from .gaits import Pace

_BACKWARDS = 0.6  # of the forward speed
_TURN = 1.1  # the most radians in a cycle
_RESPONSE = 0.3  # cycles that a change of speed takes
_AT_REST = 0.03  # of the usual speed, turn or size
_LIFT = 0.09  # of the size


class Driver:
    """`position` (3, 1) is on the floor under the creature; `feet` (3, L) are its footprints, in the world.

    `speed` is the usual travel a frame. `course` holds every frame so far.
    """

    def __init__(self, pace: Pace, terrain: Terrain, position: Array, yaw: float, speed: float) -> None:
        self.pace, self.terrain, self.speed, self.position, self.yaw = pace, terrain, speed, position, yaw
        self.ahead = self.turning = self.clock = 0.0
        self.feet = self._grounded(self.frame.carry(pace.build.homes))
        self.swinging = np.zeros(len(pace.build.legs), bool)
        self._lifted, self._lift_share = self.feet.copy(), np.zeros(len(self.swinging))
        self._rows = [(*position[:, 0], yaw)]
        self._period = pace.period

    @property
    def frame(self) -> Affine:
        """From creature space to the world."""
        return Affine(yawed(np.array([self.yaw])), self.position)

    @property
    def course(self) -> Course:
        rows = np.array(self._rows).T
        return Course(rows[:3], rows[3])

    @property
    def is_moving(self) -> bool:
        return max(abs(self.ahead), abs(self.turning)) > _AT_REST

    def advance(self, ahead: float, turn: float) -> None:
        """One frame on. `ahead` and `turn` (to the left) are shares of the usual speed and of the sharpest turn."""
        ease = 1 - np.exp(-1 / (_RESPONSE * self._period))
        self.ahead += ease * (ahead * (_BACKWARDS if ahead < 0 else 1) - self.ahead)
        self.turning += ease * (turn - self.turning)
        self.yaw += self.turning * _TURN / self._period
        moved = self.position + apply(self.frame.linear, X) * (self.ahead * self.speed)
        if np.isnan(self.terrain.height(moved, moved[2], 0.0)[0]):  # the edge of the ground, or a wall
            self.ahead = 0.0
        else:
            self.position = moved + Z * (min(2 * ease, 1) * (self._grounded(moved)[2] - moved[2]))
        self._rows.append((*self.position[:, 0], self.yaw))
        self._step()

    def _grounded(self, points: Array) -> Array:
        floor = np.full(points.shape[1], self.position[2, 0])
        heights = self.terrain.height(points, floor, 0.0)
        return np.concatenate([points[:2], np.where(np.isnan(heights), floor, heights)[None]])

    def _step(self) -> None:
        build, gait = self.pace.build, self.pace.usual
        effort = max(abs(self.ahead) * self.speed, 0.7 * self.pace.natural_speed)
        rate = float(self.pace.cycles(np.array([effort]), np.array([gait.duty]))[0])
        self.clock += rate
        phase = (self.clock + gait.duty - np.array(gait.phases) + gait.phases[0]) % 1
        share = np.maximum(phase - gait.duty, 0) / (1 - gait.duty)
        frames_on = (
            np.where(share > 0, 1 - phase, 0) + gait.duty / 2
        ) / rate  # to the middle of the next support phase
        heading = yawed(self.yaw + frames_on * self.turning * _TURN / self._period)
        travel = apply(self.frame.linear, X) * (self.ahead * self.speed * frames_on)
        spots = self._grounded(self.position + travel + apply(heading, build.homes))
        lifts = ~self.swinging & (share > 0) & (share < 0.5) & (norm(flat(spots - self.feet)) > _AT_REST * build.size)
        self._lifted[:, lifts], self._lift_share[lifts] = self.feet[:, lifts], np.minimum(share[lifts], 0.5) / 2
        self.swinging |= lifts
        done = np.where(share > 0, (share - self._lift_share) / (1 - self._lift_share), 1)
        carried = self._lifted + (spots - self._lifted) * smoothstep(done)
        self.feet = np.where(self.swinging, carried + Z * (_LIFT * build.size * np.sin(np.pi * done)), self.feet)
        self.swinging &= share > 0
