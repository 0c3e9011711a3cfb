"""People to pose, and measures of their poses that owe nothing to the add-on's own."""

import numpy as np
from kit import dist, head

from surefoot import api
from surefoot.examples.building import BoneSpec, armature

LEG, ARM = 0.85, 0.54
FEET = ["foot.L", "foot.R"]
FORWARD, LEFT, UP = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1.0)])


def person(pinned=True, twist=False, tails=(0, 0, 0.03)):
    """In a T, facing -Y, with collarbones and fingers. All tails point one way, as an importer leaves them."""
    specs = []

    def run(parent, side="", **joints):
        for name, (x, y, z) in joints.items():
            place = (-x if side == ".R" else x, y, z)
            specs.append(BoneSpec(name + side, parent, place, np.add(place, tails)))
            parent = name + side

    run("", hips=(0, 0, 1), spine=(0, 0, 1.1), ribs=(0, 0, 1.22), chest=(0, 0, 1.34), neck=(0, 0, 1.5))
    run("neck", head=(0, -0.01, 1.6), head_end=(0, -0.01, 1.8))
    for side in (".L", ".R"):
        run("hips", side, thigh=(0.09, 0, 0.94), shin=(0.09, -0.01, 0.52), foot=(0.09, 0.01, 0.09))
        run("foot" + side, side, toe=(0.09, -0.12, 0.02), toe_end=(0.09, -0.2, 0.02))
        between = {"forearm_twist": (0.585, 0.01, 1.43)} if twist else {}
        run("chest", side, collar=(0.04, 0, 1.44), arm=(0.18, 0.01, 1.43), forearm=(0.45, 0.01, 1.43))
        run("forearm" + side, side, **between, hand=(0.72, 0.01, 1.43))
        for finger, y in (("index", -0.02), ("middle", 0.005), ("ring", 0.03)):
            run("hand" + side, side, **{f"{finger}{k}": (0.81 + 0.035 * k, y, 1.43) for k in range(4)})
        run("hand" + side, side, **{f"thumb{k}": (0.74 + 0.025 * k, -0.02 - 0.02 * k, 1.42) for k in range(3)})
    rig = armature("Person", specs)
    if pinned:
        api.pin(rig, bones=FEET)
    return rig


def direction(rig, start, end):
    way = head(rig, end) - head(rig, start)
    return way / dist(way)


def degrees(a, b):
    return np.degrees(np.arccos(np.clip(np.dot(a, b) / dist(a) / dist(b), -1, 1)))


def carried(rig, bone, way):
    """Where a direction of the rest pose points, as the bone carries it."""
    own = rig.pose.bones[bone]
    return np.array(rig.matrix_world.to_3x3() @ own.matrix.to_3x3() @ own.bone.matrix_local.to_3x3().inverted()) @ way


def off_hinge(rig, side=".L"):
    """Degrees between the elbow's bend and the axis that bends it forwards in the T."""
    bend = np.cross(direction(rig, "arm" + side, "forearm" + side), direction(rig, "forearm" + side, "hand" + side))
    return degrees(bend, carried(rig, "arm" + side, -UP if side == ".L" else UP))


def centre_of_mass(rig):
    """By Dempster's shares."""
    parts = [(0.497, "hips", "neck"), (0.081, "head", "head_end")]
    for side in (".L", ".R"):
        limbs = [(0.1, "thigh", "shin"), (0.0465, "shin", "foot"), (0.0145, "foot", "toe")]
        limbs += [(0.028, "arm", "forearm"), (0.022, "forearm", "hand")]
        parts += [(share, a + side, b + side) for share, a, b in limbs]
    return sum(share * (head(rig, a) + head(rig, b)) / 2 for share, a, b in parts)


def overhang(rig, feet=FEET):
    """How far that lies outside the box round the ankles and toes."""
    points = np.array([head(rig, foot.replace("foot", part))[:2] for foot in feet for part in ("foot", "toe")])
    centre = centre_of_mass(rig)[:2]
    return dist(centre, centre.clip(points.min(0), points.max(0)))
