"""Puts a planned walk on a skeleton: the gait gives a reference, and the fit puts that on the footsteps."""

from __future__ import annotations

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, nearest_rotation
from ...maths.signals import spans
from ...maths.vectors import Array, Y, Z, angle_about, apply, cross, dot, flat, multiply, transpose, unit
from ...progress import Work, part
from ..contacts.contact import Contact
from ..creature import Creature
from ..fit.applying import FittedLimb, pose_limbs
from ..fit.model import Layout, Pose, PosedLimb
from ..fit.problem import END, TOE
from ..fit.solve import fit
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .arms import swing_arm
from .costume import trail_costume
from .grounding import problem_of, weights_for
from .hands import relax_hand
from .head import pose_head
from .limbs import Reference, StandingLeg
from .styling import riders, wear_styles
from .tails import swing_tail
from .trunk import Trunk, on_its_legs, pose_trunk
from .walker import Walker
from .wings import fold_wings

_WITHIN = 1.2e-5  # of a leg


def pose_walk(
    walker: Walker, motion: Motion, terrain: Terrain, carriers: dict[str, Affine], is_rough: bool = False
) -> Work[Array]:
    """Each of the `carriers` takes its travel. Returns (L, F): how far each foot is from where it should be.

    A pose that `is_rough` is the gait's reference, which is quick, and not yet fitted to the ground.
    """
    creature, poser, manner = walker.creature, walker.poser, motion.manner
    for group in ([bone for bone in carriers if not bone], [bone for bone in carriers if bone]):
        poser.put({bone: _level_with_floor(walker, bone, carriers[bone]) for bone in group})
    yielding = wear_styles(walker, motion)
    legs = [StandingLeg(walker, index) for index in range(len(creature.legs))]
    ankles = np.stack(
        [foot.pose.carry(leg.shape.sole.ankle[:, None]) for leg, foot in zip(legs, motion.feet, strict=True)], 1
    )
    reaches = np.array(
        [leg.spans(foot, manner.going, manner.crouch) for leg, foot in zip(legs, motion.feet, strict=True)]
    )
    trunk = on_its_legs(walker, pose_trunk(walker, motion), motion, ankles, reaches)
    references = [
        leg.bent(motion, trunk.roots[:, index], trunk.body.linear, reaches[index]) for index, leg in enumerate(legs)
    ]
    yield 0.2
    problem = problem_of(walker, motion, trunk, references)
    if is_rough:
        fitted = Pose(problem, layout := Layout.of(problem), np.zeros((layout.count, len(problem.frames))))
    else:
        fitted = yield from part(fit(problem, terrain.surface, weights_for(walker), is_near=True), 0.2, 0.7)

    trunk = trunk.moved(fitted.trunk)
    poser.put({creature.body.bone: trunk.body @ walker.standing(creature.body.bone)})
    pose_head(walker, trunk, motion, terrain)
    followers = dict[str, Affine]()
    for arm in creature.body.arms:
        followers |= swing_arm(yielding, arm, trunk, motion, terrain)
        relax_hand(yielding, arm)
    for leg, posed in zip(legs, fitted.limbs, strict=True):
        followers |= _poles(walker, leg, posed, trunk)
    poser.put_roughly(riders(walker, motion, trunk, followers), creature.body.bone)
    fold_wings(yielding, motion, terrain)
    swing_tail(yielding, motion, terrain)
    contacts = walk_contacts(creature, motion)
    limbs = [_fitted(walker, *own) for own in zip(legs, references, fitted.limbs, contacts, strict=True)]
    start = {bone: creature.stance.world(bone) for leg in creature.legs for bone in (*leg.all_bones, leg.carried)}
    for control, lag in ((leg.control, leg.lag) for leg in creature.legs if leg.control):
        start[control] = Affine(start[control].linear, start[control].origin - lag)
    gaps = yield from part(pose_limbs(poser, creature, start, limbs, walker.pace.fps, _WITHIN), 0.7, 1)
    trail_costume(walker, motion, terrain)
    return gaps


def _level_with_floor(walker: Walker, bone: str, travel: Affine) -> Affine:
    """A carrier that is far above or below the feet at rest is put on the floor."""
    own = walker.standing(bone)
    return travel @ Affine(own.linear, own.origin - Z * own.origin * (np.abs(own.origin[2]) > 0.5 * walker.build.size))


def _fitted(
    walker: Walker, own: StandingLeg, reference: Reference, posed: PosedLimb, contacts: list[Contact]
) -> FittedLimb:
    """The whole way from the stance. A heel control is keyed here."""
    creature, leg = walker.creature, own.leg
    moves = {link: posed.moves[link] @ move @ creature.to_creature for link, move in reference.moves.items()}
    if leg.loose and leg.pointed and not leg.control:  # a claw turns with its leg
        turn = moves[max(moves)].linear
        moves[END] = Affine(turn, posed.end - apply(turn, creature.stance.world(leg.chain[-1]).carry(leg.point)))
    if not leg.control:
        for bone in _other_toes(walker, own):
            turn = multiply(transpose(moves[END].linear), moves[TOE].linear)
            walker.poser.turn(bone, creature.stance.world(bone).linear, turn)
        mount = nearest_rotation((walker.moved(creature.skeleton[leg.chain[0]].parent) @ creature.to_creature).linear)
        return FittedLimb(leg, own.hinges, moves, contacts, mount, keeps_bends=True)
    if not leg.bones.heel_control:
        return FittedLimb(leg, own.hinges, moves, contacts, moves[END].linear)
    foot, toe = (moves[link] @ leg.to_print.inverted() for link in (END, TOE))
    # Turned the other way, a heel control rocks the foot on its heel.
    bend = np.maximum(angle_about(foot.linear[:, 1], toe.linear[:, 0], foot.linear[:, 0]), 0)
    walker.poser.turn(
        leg.bones.heel_control, (leg.to_print @ creature.stance.world(leg.bones.heel_control)).linear, about(Y, bend)
    )
    unrolled = foot @ Affine.about(about(Y, -bend), own.shape.sole.ball[:, None]) @ leg.to_print
    return FittedLimb(leg, own.hinges, moves, contacts, moves[END].linear, unrolled)


def _other_toes(walker: Walker, own: StandingLeg) -> list[str]:
    """Those beside the leg's own toe, which bend with it."""
    leg, sole, skeleton = own.leg, own.shape.sole, walker.creature.skeleton
    if not sole.has_toe:
        return []
    beside = [bone for bone in skeleton.children_of(skeleton[leg.bones.toe].parent) if bone != leg.bones.toe]
    ahead = {bone: leg.to_print.carry(walker.creature.stance.world(bone).origin)[0, 0] for bone in beside}
    return [bone for bone in beside if bone in leg.toes and walker.is_free(bone) and ahead[bone] > 0.4 * sole.ball[0]]


def _poles(walker: Walker, own: StandingLeg, posed: PosedLimb, trunk: Trunk) -> dict[str, Affine]:
    """A leg's own pole goes on the side of its knee, far enough out that no step passes it. Others go with the body."""
    creature, poles = walker.creature, {}
    for pole in own.leg.poles:
        poles[pole] = trunk.body @ walker.standing(pole)
        if sum(pole in leg.poles for leg in creature.legs) == 1 and not own.leg.pointed:
            juts = cross(own.joints[:, -1] - own.joints[:, 0], own.axes[:, 0])
            toward = np.sign(dot(creature.head(pole) - own.joints[:, own.hinges[0]], juts))
            side = unit(cross(posed.end - posed.root, posed.axes[0])) * toward
            poles[pole] = Affine(poles[pole].linear, (posed.root + posed.end) / 2 + side * walker.build.size)
    return poles


def walk_contacts(creature: Creature, motion: Motion) -> list[list[Contact]]:
    """For each leg, on the motion's frames."""
    contacts = []
    for leg, shape, foot in zip(creature.legs, creature.build.legs, motion.feet, strict=True):
        toe = leg.bones.toe if shape.sole.has_toe else leg.foot
        points = ((leg.foot, shape.sole.heel), (toe, flat(shape.sole.ball)), (toe, shape.sole.tip))
        own = []
        for (bone, point), held in zip(points, foot.held & foot.borne, strict=True):
            on_bone = creature.on_bone(leg, bone, point)
            own += [Contact(bone, on_bone, start, stop - 1) for start, stop in spans(held)]
        contacts.append(sorted(own, key=lambda contact: contact.start))
    return contacts
