"""A walk from a skeleton's measurements to its contacts, on arrays."""

import numpy as np
import pytest
from arrays import at_rest, skeleton_of

from surefoot.locomotion.body.posing import walk_contacts
from surefoot.locomotion.build import standing
from surefoot.locomotion.contacts.contact import Contact, contacts_within
from surefoot.locomotion.creature import BodyBones, LegBones
from surefoot.locomotion.gait.gaits import Pace
from surefoot.locomotion.gait.plan import Style, plan_walk
from surefoot.locomotion.ground.surface import Plane
from surefoot.locomotion.ground.terrain import Terrain
from surefoot.locomotion.measuring import measure_creature
from surefoot.locomotion.route.timetable import Route, make_timetable
from surefoot.maths.vectors import X, Y

LEG = {"thigh": (0.1, 0, 0.9), "shin": (0.1, -0.02, 0.5), "foot": (0.1, 0, 0.08), "toe": (0.1, -0.12, 0.02)}


def biped():
    rows = [("hips", "", (0, 0, 0.95), (0, 0, 1.1))]
    for side, x in (("L", 1), ("R", -1)):
        names, heads = [name + side for name in LEG], np.array([*LEG.values(), (0.1, -0.18, 0.02)]) * (x, 1, 1)
        rows += zip(names, ["hips", *names], heads, heads[1:])
    legs = [LegBones(side, f"thigh{side}", f"foot{side}", f"toe{side}") for side in "LR"]
    return measure_creature("Biped", at_rest(skeleton_of(rows)), legs, BodyBones("hips"), -Y, lambda *_: {})


def test_a_creature_is_measured_in_its_own_space():
    creature = biped()
    assert creature.build.size == pytest.approx(0.9, abs=0.01) and creature.build.is_plantigrade
    assert np.allclose(creature.head("toeL")[:, 0], (0.12, 0.1, 0.02))


def test_the_planned_contacts_stand_still_on_the_ground():
    creature = biped()
    pace = Pace(standing(creature.build), 0.9, 30)
    route = Route(X * [0, 5], 0.5)
    course = make_timetable(route, pace.natural_speed, pace.period, pace.gravity).padded(120, 120).course(route)
    walk = plan_walk(pace, course, 120, Terrain(Plane.level(0.0), 0.9), Style())
    for leg, foot, contacts in zip(creature.legs, walk.motion.feet, walk_contacts(creature, walk.motion)):
        heels = [contact for contact in contacts if contact.bone == leg.foot]
        assert len(heels) > 3 and 2 * len(heels) < len(contacts) <= 3 * len(heels)
        for heel in heels:
            track = (foot.pose @ leg.to_print @ creature.stance.world(leg.foot)).carry(heel.point)
            held = track[:, heel.start : heel.end + 1]
            assert np.ptp(held, axis=1).max() < 1e-6 and abs(held[2, 0]) < 1e-6


def test_contacts_are_cut_to_a_range():
    contacts = [Contact("foot", Y, start, end) for start, end in ((0, 3), (4, 9), (12, 20))]
    assert [(own.start, own.end) for own in contacts_within(contacts, 5, 12)] == [(5, 9), (12, 12)]
