"""Whole walks of generated bodies, on arrays. They need no Blender."""

from dataclasses import replace

import numpy as np

from surefoot.locomotion.body.posing import pose_walk, walk_contacts
from surefoot.locomotion.body.walker import Walker
from surefoot.locomotion.build import standing
from surefoot.locomotion.creature import ArmBones, BodyBones, LegBones
from surefoot.locomotion.gait.gaits import Pace
from surefoot.locomotion.gait.manner import Amounts
from surefoot.locomotion.gait.moves import Move
from surefoot.locomotion.gait.plan import Style, plan_walk
from surefoot.locomotion.ground.surface import Plane
from surefoot.locomotion.ground.terrain import Terrain
from surefoot.locomotion.measuring import measure_creature
from surefoot.locomotion.parts import find_parts
from surefoot.locomotion.route.timetable import Route, make_timetable
from surefoot.maths.vectors import norm
from surefoot.progress import run
from surefoot.skeleton.anatomy.roles import describe
from surefoot.skeleton.poser import Poser
from surefoot.solvers.chain import Hints
from surefoot.solvers.limits import FREE

FPS, MARGIN = 30, 150


class ArrayPoser(Poser):
    def __init__(self, stance, count):
        super().__init__(stance.skeleton, np.arange(float(count)))
        self.clip = replace(stance, frames=self.frames)

    def basis(self, bone):
        return self.clip.bases[bone]

    def world(self, bone):
        return self.clip.world(bone)

    def set(self, bone, *, location=None, rotation=None):
        given = {name: part for name, part in (("location", location), ("rotation", rotation)) if part is not None}
        self.clip = self.clip.with_bases({bone: replace(self.basis(bone), **given)})

    def prefetch(self, bones):
        """The forward pass finds any one bone as quickly."""

    def limit(self, bone):
        return FREE

    def hints(self, bones):
        return Hints()


def measured(body):
    """The creature that is found in a body, and its parts."""
    finding = body.find()
    found, skeleton = finding.found, finding.skeleton
    names = [*skeleton.names, ""]
    legs = [
        LegBones(names[leg.root], names[leg.root], names[leg.foot], names[leg.toe], leg.pointed) for leg in found.legs
    ]
    arms = tuple(ArmBones(names[root], names[root], names[hand]) for root, hand in found.arms)
    bones = BodyBones(names[found.body], "", names[found.chest], names[found.head], names[found.tail], arms)
    creature = measure_creature("Body", skeleton.stance, legs, bones, found.forward[:, None], lambda *_: {})
    return creature, find_parts(creature, describe(skeleton, found), {})


class Walked:
    """A body's walk on the level: along the `points` (N, 2), or as a cycle that goes `way`, in natural speeds.

    X is ahead as it sets off. Tracks are (3, F), over the walk's own frames, or over two cycles.
    """

    def __init__(self, body, points=None, way=(1, 0), gait=None, speed=1.0, **amounts):
        self.creature, self.parts = measured(body)
        build = standing(self.creature.build)
        self.pace = pace = Pace(build, build.size, FPS)
        self.pace = pace = pace.in_gait(gait) if gait else pace
        speed, self.period = speed * pace.natural_speed, 0
        if points is None:
            move = Move(pace, *np.multiply(way, speed))
            self.period = move.period
            self.course = move.course(np.arange(-MARGIN, 2 * self.period + MARGIN + 1.0))
        else:
            route = Route(np.c_[points, np.zeros(len(points))].T, 0.5 * build.size)
            self.course = (
                make_timetable(route, speed, 1.25 * pace.period, pace.gravity).padded(MARGIN, MARGIN).course(route)
            )
        count, terrain = len(self.course.yaw), Terrain(Plane.level(0.0), build.size)
        self.plan = plan_walk(pace, self.course, MARGIN, terrain, Style(Amounts(**amounts), period=self.period))
        poser = ArrayPoser(self.creature.stance, count)
        walker = Walker(
            self.creature, self.parts, pace, Amounts(**amounts), self.plan.rhythm.period, poser, self.period
        )
        self.gaps = run(pose_walk(walker, self.plan.motion, terrain, {}))
        self.clip, self.own = poser.clip, slice(MARGIN, count - MARGIN)

    def track(self, bone):
        return self.clip.track(bone).origin[:, self.own]

    def turned(self, bone):
        """(3, 3, F): since its stance."""
        was = (self.creature.to_creature @ self.creature.stance.world(bone)).inverted()
        return (self.clip.track(bone) @ was).linear[..., self.own]

    def bend(self, *bones):
        """Degrees, at the second of three joints."""
        upper, lower = np.diff([self.track(bone) for bone in bones], axis=0)
        return np.degrees(np.arccos(np.clip((upper * lower).sum(0) / norm(upper) / norm(lower), -1, 1)))

    def swinging(self, leg):
        return self.plan.motion.feet[leg].swing[self.own]

    @property
    def slide(self):
        """The worst, in legs."""
        contacts = [contact for own in walk_contacts(self.creature, self.plan.motion) for contact in own]
        tracks = [self.clip.track(own.bone).carry(own.point)[:, own.during] for own in contacts]
        return max(norm(track - track[:, :1]).max() for track in tracks) / self.pace.build.size
