"""Seeded creatures as arrays: varied in build, rest pose, costume, names, heading and scale. They need no Blender."""

from dataclasses import dataclass, field

import numpy as np

from surefoot.maths.affine import IDENTITY, Affine
from surefoot.maths.rotations import arc, from_vector, yawed
from surefoot.maths.vectors import Y
from surefoot.skeleton.bone import Bone
from surefoot.skeleton.skeleton import Skeleton
from surefoot.skeleton.stance.search import Evidence, find_with_stance
from surefoot.skeleton.still_pose import StillPose

# Collarbone, upper arm, forearm, hand, thigh, shin, foot and toe, and how a side is written.
FAMILIES = {
    "Mixamo": ("Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase", "mixamorig:{Side}{}"),
    "Unreal": ("clavicle upperarm lowerarm hand thigh calf foot ball", "{}_{s}"),
    "Rigify": ("shoulder upper_arm forearm hand thigh shin foot toe", "DEF-{}.{S}"),
    "Biped": ("Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0", "Bip01 {S} {}"),
    "VRM": ("Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase", "J_Bip_{S}_{}"),
    "Daz": ("Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe", "{s}{}"),
    "joints": ("Collar Shoulder Elbow Wrist Hip Knee Ankle Foot", "{S}_{}"),
}
SIDES = (("Left", 1), ("Right", -1))


@dataclass
class Body:
    """Rows are (name, parent, head, tail), facing -Y. `legs` are (root, foot) and `arms` (upper arm, hand)."""

    rows: list = field(default_factory=list)
    legs: list = field(default_factory=list)
    arms: list = field(default_factory=list)
    armature: Affine = IDENTITY

    def chain(self, names, parent, points, x=1):
        names = names.split() if isinstance(names, str) else names
        points = [(x * a, b, c) for a, b, c in points]
        self.rows += zip(names, [parent, *names], points, points[1:], strict=False)
        return names

    def renamed(self, rename):
        new = {"": ""} | {row[0]: rename(index, row[0]) for index, row in enumerate(self.rows)}
        rows = [(new[name], new[parent], *ends) for name, parent, *ends in self.rows]
        legs, arms = ([tuple(new[bone] for bone in limb) for limb in limbs] for limbs in (self.legs, self.arms))
        return Body(rows, legs, arms, self.armature)

    def nameless(self):
        return self.renamed(lambda index, _: f"Bone.{index:03}")

    def placed(self, random):
        """At any heading, scale and place."""
        linear = yawed(random.uniform(-np.pi, np.pi, 1)) * 10 ** random.uniform(-2, 2)
        return Body(self.rows, self.legs, self.arms, Affine(linear, random.uniform(-5, 5, (3, 1))))

    @property
    def forward(self):
        return -self.armature.linear[:, 1, 0] / np.linalg.norm(self.armature.linear[:, 1, 0])

    def skeleton(self):
        frames, bones = {"": IDENTITY}, []
        for name, parent, head, tail in self.rows:
            start, link = np.array(head, float)[:, None], np.subtract(tail, head, dtype=float)[:, None]
            frames[name] = Affine(arc(Y, link), start)
            offset = frames[parent].inverted() @ frames[name]
            bones.append(Bone(name, parent, tuple(head), tuple(tail), float(np.linalg.norm(link)), offset))
        return Skeleton(bones)

    def pose(self):
        return StillPose(self.skeleton(), self.armature)

    def find(self, clip=None, skin=None):
        evidence = Evidence(self.pose().clip, {name: parent for name, parent, *_ in self.rows}, skin or {})
        return find_with_stance(evidence, clip)


def person(random=None, family="Mixamo", costume=()):
    """With no `random`, a stock Mixamo character's proportions."""

    def vary(spread):
        return 1 + spread * random.uniform(-1, 1) if random else 1.0

    body, (words, pattern) = Body(), FAMILIES[family]
    hip, trunk, wide, reach = 0.95 * vary(0.35), 0.48 * vary(0.25), 0.152 * vary(0.35), 0.561 * vary(0.25)
    droop, top, elbow = 0.45 * (vary(1) if random else 0), hip + trunk, 0.495 * vary(0.12)
    body.chain("Root", "", [(0, 0, 0), (0, 0.2, 0)])
    spine = [(0, 0, hip + trunk * z) for z in (0.1, 0.3, 0.5, 0.7, 1.1, 1.3, 1.8)]
    body.chain("Hips Spine Spine1 Spine2 Neck Head", "Root", spine)
    loose = {name: (int(3 * vary(0.4) + 0.5), vary(0.3), vary(0.5)) for name in ("hair", "skirt", "wings")}

    def along(share, y=0.0):
        return wide + reach * share * np.cos(droop), y, top - reach * share * np.sin(droop)

    for side, x in SIDES:
        names = [pattern.format(word, Side=side, S=side[0], s=side[0].lower()) for word in words.split()]
        leg = [(0.09, 0, hip), (0.09, -0.01, 0.54 * hip), (0.09, 0.02, 0.08), (0.09, -0.1, 0.01), (0.09, -0.18, 0.01)]
        body.chain(names[4:], "Hips", leg, x)
        arm = [(0.046, 0, top), along(0), along(elbow, 0.005), along(1), along(1.16)]
        arm_bones = body.chain(names[: 3 if "no hands" in costume else 4], "Spine2", arm, x)
        body.legs.append((names[4], names[6]))
        body.arms.append((names[1], arm_bones[-1]))
        for finger in range(5 if "fingers" in costume and "no hands" not in costume else 0):
            points = [along(s - 0.1 * (finger == 0), 0.02 * finger - 0.04) for s in (1.17, 1.26, 1.34, 1.39)]
            body.chain([f"{side}Finger{finger}{n}" for n in range(3)], names[3], points, x)
        if "twist" in costume:
            body.chain(f"{side}ForeArmTwist", names[2], [along(0.75, 0.003), along(0.9)], x)
            body.chain(f"{side}ThighTwist", names[4], [(0.09, -0.005, 0.77 * hip), (0.09, -0.008, 0.6 * hip)], x)
        if "hair" in costume:
            count, length, out = loose["hair"]
            shares = np.linspace(0, 1, count + 3)
            points = [(0.1 + 0.15 * out * s, 0.1, hip + 1.6 * trunk - 0.9 * length * s) for s in shares]
            body.chain([f"{side}J{n}" for n in range(count + 2)], "Head", points, x)
        if "skirt" in costume:
            count, length, out = loose["skirt"]
            for name, y in (("K", -0.1), ("M", 0.0), ("N", 0.1)):
                shares = np.linspace(0, 1, count + 1)
                points = [(0.12 + 0.15 * out * s, y * (1 + out * s), hip * (1.03 - 0.77 * length * s)) for s in shares]
                body.chain([f"{side}{name}{n}" for n in range(count)], "Hips", points, x)
        if "wings" in costume:
            _, length, _ = loose["wings"]
            span = [(0, 0.12, 0), (0.45, 0.25, 0.2), (1.05, 0.3, 0.35), (1.6, 0.35, 0.1), (1.9, 0.4, -0.2)]
            points = [(0.06 + a * length, b, top - 0.08 + c * length) for a, b, c in span]
            body.chain([f"{side}W{n}" for n in range(4)], "Spine2", points, x)
        if "helpers" in costume:
            body.chain(f"ik_foot_{side[0].lower()}", "Root", [leg[2], leg[3]], x)
            body.chain(f"ik_hand_{side[0].lower()}", "Root", [along(1), along(1.1)], x)
    return body


def quadruped(random=None, kind="dog"):
    """A "dog", a "horse" with shoulder blades and hip bones, an "elephant" with no fore feet, or a flat "lizard"."""

    def vary(spread):
        return 1 + spread * random.uniform(-1, 1) if random else 1.0

    body, tall, long, wide = Body(), vary(0.3), 0.55 * vary(0.3), 0.13 * vary(0.3)
    hind = {
        "dog": [(0, 0, 0.95), (0, -0.13, 0.62), (0, 0.12, 0.32), (0, 0.07, 0.06), (0, -0.02, 0.02), (0, -0.08, 0.01)],
        "horse": [(0, 0, 0.95), (0, -0.13, 0.7), (0, 0.12, 0.42), (0, 0.1, 0.13), (0, 0.06, 0.05), (0, 0.02, 0)],
        "elephant": [(0, 0, 0.95), (0, -0.06, 0.52), (0, 0.03, 0.14), (0, -0.08, 0.02), (0, -0.15, 0.01)],
        "lizard": [(0, 0, 1), (0.3, -0.03, 1), (0.58, 0, 1), (0.72, -0.03, 1)],
    }[kind]
    fore = {
        "dog": [(0, 0, 0.85), (0, 0.1, 0.55), (0, 0.08, 0.17), (0, 0.05, 0.04), (0, -0.04, 0.01)],
        "horse": [(0, 0, 0.85), (0, 0.13, 0.66), (0, 0.11, 0.36), (0, 0.12, 0.13), (0, 0.08, 0.05), (0, 0.04, 0)],
        "elephant": [(0, 0, 0.92), (0, 0.06, 0.55), (0, 0.02, 0.2), (0, 0.02, 0.19)],
        "lizard": [(0, 0, 1), (0.27, 0.03, 1), (0.52, 0, 1), (0.65, -0.03, 1)],
    }[kind]
    tall *= 0.1 if kind == "lizard" else 1
    back, neck = tall * (1 if kind == "lizard" else 1.05), 0 if kind == "lizard" else 0.25 * vary(0.9)
    spine = [(0, y * long, back) for y in (1, 0.4, -0.3, -0.9)]
    spine += [(0, -long - y, back + neck * z) for y, z in ((0.1, 0), (0.35, 1), (0.6, 1))]
    body.chain("Hips Spine Spine1 Chest Neck Head", "", spine)
    tail = [(0, long + 0.1 + 0.2 * n, back * (1 - 0.1 * n)) for n in range(5)]
    body.chain("Tail0 Tail1 Tail2 Tail3", "Hips", tail)
    for row, parent, y, shape in (("Hind", "Hips", long, hind), ("Fore", "Chest", -long, fore)):
        for side, x in SIDES:
            points, top = [(wide + a, y + b, tall * c) for a, b, c in shape], parent
            if kind == "horse":
                start = (0.02, y - 0.12, back + 0.05) if row == "Hind" else (0.7 * wide, y + 0.17, back + 0.05)
                (top,) = body.chain(f"{row}Girdle{side}", parent, [start, points[0]], x)
            names = body.chain([f"{row}{n}{side}" for n in range(len(points) - 1)], top, points, x)
            body.legs.append((names[0],))
    return body


def insect(random, pairs):
    """Many legs that fan out and arch above the body, each on a short anchor, and a pair of fangs."""
    body, size, height = Body(), random.uniform(0.8, 1.3), random.uniform(0.1, 0.3)
    half = random.uniform(0.05, 0.12) * pairs
    body.chain("Body Head", "", [(0, half, height), (0, -half, height), (0, -half - 0.15, height + 0.05)])
    body.chain("Abdomen0 Abdomen1", "Body", [(0, half + 0.05 + 0.25 * n, height) for n in range(3)])
    for row, place in enumerate(np.linspace(1, -1, pairs)):
        angle, length, knee = 0.9 * place, size * random.uniform(0.85, 1.15), random.uniform(0.15, 0.35)
        shape = ((0, height), (0.33, height + knee), (0.7, height + knee / 2), (0.9, 0))
        points = [(0.1 + length * r * np.cos(angle), half * place + length * r * np.sin(angle), z) for r, z in shape]
        for side, x in SIDES:
            (anchor,) = body.chain(f"Anchor{row}{side}", "Body", [(0.03, half * place, height), points[0]], x)
            body.legs.append((body.chain([f"Limb{row}{n}{side}" for n in range(3)], anchor, points, x)[0],))
    for side, x in SIDES:
        fang = [(0.04, -half - 0.15, height), (0.05, -half - 0.22, height - 0.02), (0.04, -half - 0.25, height - 0.08)]
        body.chain(f"Fang0{side} Fang1{side}", "Head", fang, x)
    return body


def turned(body, rotation_vector):
    """The same body in an armature that is turned, as one that lies down is."""
    turn = Affine(from_vector(np.array(rotation_vector, float)[:, None]), np.zeros((3, 1)))
    return Body(body.rows, body.legs, body.arms, turn @ body.armature)
