"""The plan of one pick-up: how the body was animated, how the hands take hold, and their way."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import nearest_rotation
from ...maths.signals import smooth
from ...maths.vectors import Array, X, Z, apply, cross, determinant, flat, norm, unit
from ...rig.controls.roster import Roster
from ...rig.ik.pins import Grip
from ...rig.ik.puppet import Tip
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.motion import Motion, Wanted
from ...rig.scene.props import Solid
from ...rig.scene.sampling import read_now
from ...rig.scene.validation import check_transforms
from ...skeleton.ik import carrying
from ...skeleton.ik.bearing import with_easy_wrists
from ...skeleton.ik.carrying import Bearer, Timing, Way
from ...skeleton.ik.grasp import centre_of, facing, grasp, laid_on
from ...skeleton.ik.hand import measure_hand
from ...skeleton.natural.physique import BodyLimb, Physique
from .request import Request

TOUCHES, RIDES = 0.01, 1e-3  # legs: the widest gap at a palm, and the most that a prop or a foot may slip
_STEADIES = 0.25  # seconds over which a walker's heading is averaged
_LEG_OF_EXTENT = 0.5  # stands in for a leg's length on a rig with no arms


class Plan:
    """Made before any key is written. `own` is the motion as it was then, of the limbs' joints and of the props.

    `tips` hold the prop, `grasps` are their rigid frames as they take it, and `size` is a leg's length in the world.
    `shape` is the prop as it is taken, and `table` what it is put on, as that stands on the last held frame.
    """

    def __init__(self, scene: Scene, rig: Object, physique: Physique | None, request: Request) -> None:
        self.scene, self.rig, self.physique, self.request = scene, rig, physique, request
        self.frames, self.prop, self.subject = request.frames, request.prop, request.subject
        settings, is_hand = request.settings, bool(request.arms)
        start, end = self.frames.searchsorted([settings.frame_start, settings.frame_end]).tolist()
        self.timing, self.held = Timing(start, end, settings.ease), self.frames[start : end + 1]
        self.grips = [Grip(bone, not is_hand, is_hand) for bone in request.bones]
        self.tips = [
            Tip(Place(rig, own.bone), rig.pose.bones[own.bone].bone.length * own.use_tail) for own in self.grips
        ]
        limbs = physique.limbs if physique else []
        self.arms = [limb for limb in limbs if limb.is_arm and limb.end]
        self.joints = {Place(rig, limb.hinges[0]) for limb in limbs} | {tip.place for tip in self.tips}
        self.joints |= {Place(rig, bone) for arm in self.arms for bone in (arm.bones[0], arm.end)}
        trunk = [*map(self.chest, self.arms), *([physique.pelvis] if physique and physique.pelvis else [])]
        bones = self.joints | {Place(rig, bone) for bone in trunk}
        things = {Place(ob) for ob in (self.prop, settings.put_down) if ob}
        self.own = self.read(bones | things)
        check_transforms(self.subject, self.own, [], bones)
        check_transforms(self.subject, self.read(things, self.held), [], things)
        self.body = self._bearer(self.own)
        self.table: Solid | None = None
        self.way = self._plan(self.body, self.own)

    def read(self, places: set[Place], frames: Array | None = None) -> Motion:
        """As they play now."""
        return read_now(self.scene, Wanted(places), self.frames if frames is None else frames, Dependencies())

    def rigid(self, world: Affine) -> Affine:
        return Affine(nearest_rotation(world.linear), world.origin).widened(len(self.frames))

    def chest(self, arm: BodyLimb) -> str:
        return self.physique.standing[arm.girdle or arm.bones[0]].parent

    def gaps(self, shown: Motion) -> Array:
        """(H, F): from each palm to where it should be."""
        palms = [hand.palm for hand in self.hands] or [0 * Z]
        pairs = zip(self.tips, self.way.hands, palms, strict=True)
        return np.array([norm(self.rigid(tip.at(shown)).carry(palm) - way.carry(palm)) for tip, way, palm in pairs])

    def _plan(self, body: Bearer, own: Motion) -> Way:
        settings, timing, start = self.request.settings, self.timing, slice(self.timing.start, self.timing.start + 1)
        world = own.world(Place(self.prop)).widened(len(self.frames))
        self.size, self.shape = body.size, Solid(self.scene, self.prop, take(world, start))
        self.hands = [measure_hand(self.physique, arm, body.size) for arm in self.request.arms]
        self.grasps, centre = self._grasps(body, start), centre_of(self.shape)
        if self.hands and settings.carry == "LEVEL":
            carry = carrying.level_carry(body, timing, self.hands, self.grasps, self.shape)
        elif self.hands:
            carry = carrying.own_carry(body, self.grasps[0], centre)
        else:
            track = body.hands[0].origin + centre - self.grasps[0].origin
            carry = Affine(np.eye(3)[..., None], track).widened(len(self.frames))
        down = (
            carrying.set_down(body, timing, self.shape, self._spot(body, carry.origin)) if settings.put_down else None
        )
        centres = world.carry(take(world, start).inverted().carry(centre))
        backs = [-hand.axes[:, 1] for hand in self.hands] or [0 * Z]
        way = carrying.plan_way(body, timing, self.grasps, backs, centres, carry, down)
        return with_easy_wrists(body, timing, self.hands, way) if self.hands else way

    def _bearer(self, own: Motion) -> Bearer:
        count, arms, fps = len(self.frames), self.request.arms, scene_fps(self.scene)
        hands, rig = [self.rigid(tip.at(own)) for tip in self.tips], own.world(Place(self.rig)).widened(count)
        if not arms:
            scale = np.cbrt(abs(determinant(rig.linear)[self.timing.start]))
            size = float(_LEG_OF_EXTENT * Roster(self.rig, Dependencies()).extent * scale)
            return Bearer(hands, [rig.origin], unit(flat(hands[0].origin - rig.origin), X), size, fps)
        shoulders = [own.world(Place(self.rig, arm.bones[0])).widened(count).origin for arm in arms]
        chest = self.chest(arms[0])
        left = apply(self.rigid(own.world(Place(self.rig, chest))).linear, self.physique.turns[chest][:, 0])
        forward = unit(smooth(cross(left, Z), _STEADIES * fps), X)
        size = self.physique.size_by(rig)[self.timing.start]
        return Bearer(hands, shoulders, forward, float(size), fps)

    def _grasps(self, body: Bearer, start: slice) -> list[Affine]:
        """A hand that was animated to the prop keeps its own rotation, and so does a bone that is no hand."""
        owns, shape, shoulder = [take(hand, start) for hand in body.hands], self.shape, body.shoulder[:, start]
        if not self.hands:
            return [Affine(own.linear, shape.nearest(own.origin)) for own in owns]
        ahead, grasps = facing(body.forward[:, start], centre_of(shape) - shoulder, body.size), []
        left, end = None, slice(self.timing.end, self.timing.end + 1)
        if self.request.settings.put_down:
            left = self._spot(body, body.shoulder) - body.shoulder[:, end] + Z * np.ptp(shape.points[2]) / 2
        for hand, own in zip(self.hands, owns, strict=True):
            palm, normal = own.carry(hand.palm), apply(own.linear, hand.axes[:, 1])
            touched = shape.nearest(palm)
            is_there = norm(touched - palm)[0] < hand.length / 2 and (normal * (centre_of(shape) - palm)).sum() >= 0
            if is_there:
                grasps.append(laid_on(hand, shape, own.linear, touched))
            else:
                grasps.append(grasp(hand, shape, shoulder, ahead, len(self.hands) == 1, left))
        return grasps

    def _spot(self, body: Bearer, near: Array) -> Array:
        """(3, 1): where the prop is put down, coming from `near` (3, F)."""
        end, table = slice(self.timing.end, self.timing.end + 1), self.request.settings.put_down
        radius = float(norm(flat(self.shape.points - centre_of(self.shape))).max())
        world = take(self.own.world(Place(table)).widened(len(self.frames)), end)
        self.table = self.table or Solid(self.scene, table, world)
        spot = self.table.spot_for(near[:, end] + body.forward[:, end] * radius, radius)
        if spot is None:
            raise SurefootError(
                f"{self.subject}: '{table.name}' has no level top to put '{self.prop.name}' on. Use an empty.",
                Code.BAD_OPTION,
            )
        return spot
