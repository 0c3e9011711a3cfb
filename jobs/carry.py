"""One pick-up: the body's keys, the prop's keys, and how well they came out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..maths.affine import Affine
from ..maths.batches import take, widen
from ..maths.rotations import distance, nearest_rotation, slerp, to_quaternion
from ..maths.signals import smooth
from ..maths.vectors import Array, X, Z, apply, cross, determinant, flat, multiply, norm, smoothstep, unit
from ..progress import Work, part
from ..rig.controls.roster import Roster
from ..rig.ik.pins import Grip, pins_of
from ..rig.ik.puppet import Puppet, Tip
from ..rig.ik.puppets import puppet_for
from ..rig.keys.carried import key_prop
from ..rig.keys.keying import splice
from ..rig.keys.patching import PatchWriter
from ..rig.keys.tracks import Track
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.props import Solid
from ..rig.scene.sampling import read_now
from ..rig.scene.validation import check_transforms
from ..rig.settings.access import settings_of
from ..rig.settings.posing import PickUpSettings
from ..skeleton.ik import carrying
from ..skeleton.ik.carrying import Bearer, Timing, Way
from ..skeleton.ik.grasp import centre_of, facing, grasp, laid_on
from ..skeleton.ik.hand import Hand, closed_on, measure_hand
from ..skeleton.ik.limb_ik import Target
from ..skeleton.natural.physique import BodyLimb, Physique
from .report import frames_text, length_text

_TOUCHES, _RIDES = 0.01, 1e-3  # legs: the widest gap at a palm, and the most that a prop or a foot may slip
_UPRIGHT = np.radians(5)
_CLOSES = 0.2  # seconds for the fingers to close or open
_STEADIES = 0.25  # seconds over which a walker's heading is averaged
_SAME_BONE = 0.05  # of its length
_LEG_OF_EXTENT = 0.5  # stands in for a leg's length on a rig with no arms
_POPS, _POPS_AT = (
    0.25,
    24,
)  # legs by which a joint's step changes from one frame to the next, at that frame rate or more
_MOST_BONE_FRAMES = 400_000


@dataclass(frozen=True)
class Request:
    """A checked pick-up. `bones` hold the prop; they end `arms`, unless that is empty. It may key `frames` (F,)."""

    settings: PickUpSettings
    bones: list[str]
    arms: list[BodyLimb]
    frames: Array

    @property
    def prop(self) -> Object:
        return self.settings.target


class Carry:
    """Key the body, then the prop, and then measure. `pins` keep their tracks, as the rig's own pins do."""

    def __init__(
        self, scene: Scene, rig: Object, physique: Physique | None, request: Request, pins: list[Grip]
    ) -> None:
        self.scene, self.rig, self.physique, self.request, self.pins = scene, rig, physique, request, pins
        self.frames, self.prop, self.subject = request.frames, request.prop, f"Pick-up '{request.settings.name}'"
        settings, is_hand = request.settings, bool(request.arms)
        start, end = self.frames.searchsorted([settings.frame_start, settings.frame_end]).tolist()
        self.timing = Timing(start, end, settings.ease)
        self.grips = [Grip(bone, not is_hand, is_hand) for bone in request.bones]
        self.tips = [
            Tip(Place(rig, own.bone), rig.pose.bones[own.bone].bone.length * own.use_tail) for own in self.grips
        ]
        self.hands: list[Hand] = []
        self._kept: dict[Tip, Target] = {}

    def key_body(self, writer: PatchWriter) -> Work[None]:
        physique, limbs = self.physique, self.physique.limbs if self.physique else []
        arms = [limb for limb in limbs if limb.is_arm and limb.end]
        bones = [bone for arm in arms for bone in (arm.bones[0], arm.end, self._chest(arm))]
        bones += [physique.pelvis] if physique and physique.pelvis else []
        self._watched = {Place(self.rig, limb.hinges[0]) for limb in limbs} | {tip.place for tip in self.tips}
        joints = {Place(self.rig, bone) for bone in bones} | self._watched
        things = {Place(ob) for ob in (self.prop, self.request.settings.put_down) if ob}
        own = self._own = self._read(joints | things)
        check_transforms(self.subject, own, [], joints)
        check_transforms(self.subject, self._read(things, self._held), [], things)
        body = self._bearer(own)
        way = self.way = self._plan(body, own)
        stands = self.hands and physique.is_upright and physique.pelvis and settings_of(self.rig).use_whole_body
        if stands and (stoop := carrying.stoop(body, self.hands, way)):
            pelvis = self._rigid(own.world(Place(self.rig, physique.pelvis)))
            target = Target(pelvis.origin + stoop.origin, multiply(stoop.linear, pelvis.linear))
            yield from part(self._key(writer, [Grip(physique.pelvis, oriented=True)], [target]), 0, 0.3)
        targets = [Target(hand.origin, hand.linear if self.hands else None) for hand in way.hands]
        yield from part(self._key(writer, self.grips, targets), 0.3, 0.7)
        self._check_reach()
        taken = {*self.request.bones, *(pin.bone for pin in (*self.pins, *pins_of(self.rig)))}
        roster = Roster(self.rig, Dependencies())
        free = [arm for arm in arms if roster.needs_controls(arm.end) and taken.isdisjoint(roster.upstream([arm.end]))]
        if free:
            yield from part(self._bring_along(writer, free, own), 0.7, 1)
        splice(self.scene, writer, self._cropped(self._fingers(roster)))

    @property
    def _held(self) -> Array:
        return self.frames[self.timing.start : self.timing.end + 1]

    def _read(self, places: set[Place], frames: Array | None = None) -> Motion:
        return read_now(self.scene, Wanted(places), self.frames if frames is None else frames, Dependencies())

    def _rigid(self, world: Affine) -> Affine:
        return Affine(nearest_rotation(world.linear), world.origin).widened(len(self.frames))

    def _chest(self, arm: BodyLimb) -> str:
        return self.physique.standing[arm.girdle or arm.bones[0]].parent

    def _key(self, writer: PatchWriter, grips: list[Grip], goals: list[Target]) -> Work[None]:
        dependencies, at = Dependencies(), np.arange(len(self.frames))
        with closing(puppet_for(self.scene, self.rig, grips, dependencies, self.frames, self.pins)) as puppet:
            self._check(puppet, dependencies)
            yield from part(puppet.load(read_now(self.scene, puppet.wanted(), self.frames, dependencies)), 0, 0.2)
            targets = list(puppet.targets)
            for index, goal in enumerate(goals):
                targets[index] = replace(targets[index], position=goal.position, rotation=goal.rotation)
            shares = ((at > self.way.first) & (at < self.way.last)).astype(float)
            changes = yield from part(puppet.solve(targets, shares), 0.2, 1)
        for tip, target in list(zip(puppet.tips, targets, strict=True))[len(grips) :]:
            if tip not in self.tips:
                self._kept.setdefault(tip, target)
        splice(self.scene, writer, self._cropped([change.track(self.frames) for change in changes]))

    def _cropped(self, tracks: list[Track]) -> list[Track]:
        window = slice(self.way.first, self.way.last + 1)
        return [replace(track, frames=track.frames[window], values=track.values[:, window]) for track in tracks]

    def _check(self, puppet: Puppet, dependencies: Dependencies) -> None:
        if len(self.frames) * puppet.bones > _MOST_BONE_FRAMES:
            raise SurefootError(f"{self.subject} spans {len(self.frames):,} frames. Shorten it.", Code.TOO_LARGE)
        for ob in filter(None, (self.prop, self.request.settings.put_down)):
            above = dependencies.upstream([Place(ob)])
            for bone in (bone for bone, _ in puppet.channels if bone in above):
                raise SurefootError(
                    f"{self.subject}: '{ob.name}' hangs from {bone}, which the pick-up moves. Clear its parent or "
                    "its constraint, and keep its transform.",
                    Code.DEPENDENCY_LOOP,
                )

    def _plan(self, body: Bearer, own: Motion) -> Way:
        settings, timing, start = self.request.settings, self.timing, slice(self.timing.start, self.timing.start + 1)
        world = own.world(Place(self.prop)).widened(len(self.frames))
        self.size, self.shape = body.size, Solid(self.scene, self.prop, take(world, start))
        self.hands = [measure_hand(self.physique, arm, body.size) for arm in self.request.arms]
        self.grasps, centre = self._grasps(body, start), centre_of(self.shape)
        if self.hands and settings.carry == "LEVEL":
            carry = carrying.level_carry(body, self.hands, self.grasps, self.shape)
        elif self.hands:
            carry = carrying.own_carry(body, self.grasps[0], centre)
        else:
            track = body.hands[0].origin + centre - self.grasps[0].origin
            carry = Affine(np.eye(3)[..., None], track).widened(len(self.frames))
        down = carrying.set_down(body, timing, self.shape, self._spot(body, own, carry)) if settings.put_down else None
        centres = world.carry(take(world, start).inverted().carry(centre))
        backs = [-hand.axes[:, 1] for hand in self.hands] or [0 * Z]
        return carrying.plan_way(body, timing, self.grasps, backs, centres, carry, down)

    def _bearer(self, own: Motion) -> Bearer:
        count, arms, fps = len(self.frames), self.request.arms, scene_fps(self.scene)
        hands, rig = [self._rigid(tip.at(own)) for tip in self.tips], own.world(Place(self.rig)).widened(count)
        if not arms:
            scale = np.cbrt(abs(determinant(rig.linear)[self.timing.start]))
            size = float(_LEG_OF_EXTENT * Roster(self.rig, Dependencies()).extent * scale)
            return Bearer(hands, rig.origin, unit(flat(hands[0].origin - rig.origin), X), size, fps)
        shoulders = [own.world(Place(self.rig, arm.bones[0])).widened(count).origin for arm in arms]
        chest = self._chest(arms[0])
        left = apply(self._rigid(own.world(Place(self.rig, chest))).linear, self.physique.turns[chest][:, 0])
        forward = unit(smooth(cross(left, Z), _STEADIES * fps), X)
        size = self.physique.size_by(rig)[self.timing.start]
        return Bearer(hands, np.mean(shoulders, 0), forward, float(size), fps)

    def _grasps(self, body: Bearer, start: slice) -> list[Affine]:
        """A hand that was animated to the prop keeps its own rotation, and so does a bone that is no hand."""
        owns, shape, shoulder = [take(hand, start) for hand in body.hands], self.shape, body.shoulder[:, start]
        if not self.hands:
            return [Affine(own.linear, shape.nearest(own.origin)) for own in owns]
        ahead, grasps = facing(body.forward[:, start], centre_of(shape) - shoulder, body.size), []
        for hand, own in zip(self.hands, owns, strict=True):
            palm, normal = own.carry(hand.palm), apply(own.linear, hand.axes[:, 1])
            touched = shape.nearest(palm)
            is_there = norm(touched - palm)[0] < hand.length / 2 and (normal * (centre_of(shape) - palm)).sum() >= 0
            if is_there:
                grasps.append(laid_on(hand, shape, own.linear, touched))
            else:
                grasps.append(grasp(hand, shape, shoulder, ahead, len(self.hands) == 1))
        return grasps

    def _spot(self, body: Bearer, own: Motion, carry: Affine) -> Array:
        end, table = slice(self.timing.end, self.timing.end + 1), self.request.settings.put_down
        radius = float(norm(flat(self.shape.points - centre_of(self.shape))).max())
        solid = Solid(self.scene, table, take(own.world(Place(table)).widened(len(self.frames)), end))
        spot = solid.spot_for(carry.origin[:, end] + body.forward[:, end] * radius, radius)
        if spot is None:
            raise SurefootError(
                f"{self.subject}: '{table.name}' has no level top to put '{self.prop.name}' on. Use an empty.",
                Code.BAD_OPTION,
            )
        return spot

    def _gaps(self, shown: Motion) -> Array:
        """(H, F): from each palm to where it should be."""
        palms = [hand.palm for hand in self.hands] or [0 * Z]
        pairs = zip(self.tips, self.way.hands, palms, strict=True)
        return np.array([norm(self._rigid(tip.at(shown)).carry(palm) - way.carry(palm)) for tip, way, palm in pairs])

    def _check_reach(self) -> None:
        gaps, settings = self._gaps(self._read({tip.place for tip in self.tips})), self.request.settings
        for ob, at in ((self.prop, self.timing.start), (settings.put_down, self.timing.end)):
            if ob and gaps[:, at].max() > _TOUCHES * self.size:
                raise SurefootError(
                    f"{self.subject}: on frame {self.frames[at]:g}, '{ob.name}' is "
                    f"{length_text(self.scene, gaps[:, at].max())} beyond the reach of "
                    f"{self.tips[gaps[:, at].argmax()].place}. Bring them closer, or choose another frame.",
                    Code.OUT_OF_REACH,
                )

    def _bring_along(self, writer: PatchWriter, arms: Sequence[BodyLimb], own: Motion) -> Work[None]:
        """A free hand in IK would stay behind with its control as the body bends, so it goes with its shoulder."""
        roots = [Place(self.rig, arm.bones[0]) for arm in arms]
        bent = self._read(set(roots))
        steps = [bent.world(root).origin - own.world(root).origin for root in roots]
        if max(norm(step).max() for step in steps) < _RIDES * self.size:
            return
        hands = [self._rigid(own.world(Place(self.rig, arm.end))) for arm in arms]
        targets = [Target(hand.origin + step, hand.linear) for hand, step in zip(hands, steps, strict=True)]
        pins, self.pins = self.pins, [*self.pins, *self.grips]
        yield from self._key(writer, [Grip(arm.end, oriented=True) for arm in arms], targets)
        self.pins = pins

    def _fingers(self, roster: Roster) -> list[Track]:
        """They stop at the prop, and at the level that it stands on."""
        shape, timing, turns = self.shape, self.timing, dict[Place, Array]()

        def clearance(points: Array) -> Array:
            above = points[2] - shape.points[2].min() if np.ptp(shape.points[2]) else np.inf
            least: Array = np.minimum(norm(points - shape.nearest(points)), above)
            return least

        for hand, pose in zip(self.hands if self.request.settings.use_fingers else (), self.grasps, strict=False):
            for bone, turn in closed_on(hand, pose, clearance).items():
                if control := _finger_control(roster, bone):
                    turns[Place(self.rig, control)] = multiply(self.physique.stance_basis(control).rotation, turn)
        own, at = (
            read_now(self.scene, Wanted(bases=set(turns)), self.frames, Dependencies()),
            np.arange(len(self.frames)),
        )
        closes = _CLOSES * scene_fps(self.scene)
        share = smoothstep(at, max(timing.start - closes, self.way.first), timing.start)
        share *= smoothstep(at, min(timing.end + closes, self.way.last), timing.end)
        blends = {
            place: slerp(widen(own.bases[place].rotation, len(at)), widen(turn, len(at)), share)
            for place, turn in turns.items()
        }
        return [Track(place, "rotation", self.frames, to_quaternion(blend)) for place, blend in blends.items()]

    def _ride(self) -> Affine:
        """The prop's world matrix on the held frames, as the first hand takes it from where it is on the first."""
        shown, count = self._read({self.tips[0].place, Place(self.prop)}, self._held), len(self._held)
        hand = shown.world(self.tips[0].place).widened(count)
        hand = Affine(nearest_rotation(hand.linear), hand.origin)
        return hand @ take(hand, slice(1)).inverted() @ take(shown.world(Place(self.prop)), slice(1))

    def key_prop(self, writer: PatchWriter) -> list[Notice]:
        wanted, place = self._ride(), Place(self.prop)
        notices = key_prop(self.scene, writer, self._held, wanted, self.size)
        shown = self._read({place}, self._held).world(place).widened(len(self._held))
        beyond = read_now(self.scene, Wanted(bases={place}), self._held[-1] + np.array([0, 1.0]), Dependencies())
        drift = np.ptp(beyond.bases[place].location, axis=1).max()
        corners = take(wanted, slice(1)).inverted().carry(self.shape.points[:, _outermost(self.shape.points)])
        if norm(shown.origin - wanted.origin).max() > _RIDES * self.size or drift > _RIDES * self.size:
            raise SurefootError(
                f"{self.subject}: '{self.prop.name}' does not follow its keys. Clear its constraints, drivers, "
                "NLA strips and delta transforms.",
                Code.OVERRULED,
            )
        worst = max(norm(shown.carry(own[:, None]) - wanted.carry(own[:, None])).max() for own in corners.T)
        if worst > _TOUCHES * self.size:
            shifts = f"'{self.prop.name}' shifts in the hand by up to {length_text(self.scene, worst)}"
            notices.append(
                Notice(f"{shifts}. Clear its constraints, and scale it and its parent evenly", Code.OVERRULED)
            )
        return notices

    def measure(self) -> tuple[float, list[Notice]]:
        """As Blender plays it: the widest gap at a palm as the prop is taken or put down, and what went amiss."""
        shown, timing = self._read(self._watched | {tip.place for tip in self._kept}), self.timing
        gaps, notices, held = self._gaps(shown), [], slice(timing.start, timing.end + 1)
        first, *others = [take(self._rigid(tip.at(shown)), held) for tip in self.tips]

        def warn(slip: Array, frames: Array, least: float, what: str) -> None:
            if missed := frames[slip > least * self.size].astype(int).tolist():
                by = f"by up to {length_text(self.scene, slip.max())} on {frames_text(missed)}"
                notices.append(Notice(f"{self.subject}: {what} {by}", Code.OUT_OF_REACH))

        for other, hand in zip(others, self.hands[1:], strict=True):
            palm = first.inverted().carry(other.carry(hand.palm))
            warn(norm(palm - palm[:, :1]), self._held, _TOUCHES, f"'{hand.limb.end}' leaves the prop")
        for tip, kept in self._kept.items():
            slip = widen(norm(tip.at(shown).origin - kept.position), len(self.frames))
            warn(slip, self.frames, _RIDES, f"'{tip.place.bone}' slips")
        notices += self._pops(shown)
        is_put_down = bool(self.request.settings.put_down)
        turned = multiply(first.linear[..., -1:], first.linear[..., :1].swapaxes(0, 1))
        if is_put_down and np.arccos(min(turned[2, 2, 0], 1)) > _UPRIGHT:
            notices.append(Notice(f"{self.subject}: the prop is put down at a tilt. Free the wrist", Code.OUT_OF_REACH))
        return float(gaps[:, [timing.start, timing.end][: 1 + is_put_down]].max()), notices

    def _pops(self, shown: Motion) -> list[Notice]:
        moved = [
            widen(shown.world(own).origin - self._own.world(own).origin, len(self.frames)) for own in self._watched
        ]
        jolts = np.max([norm(np.diff(own, 2)) for own in moved], 0) / max(_POPS_AT / scene_fps(self.scene), 1) ** 2
        frames = self.frames[1:-1][jolts > _POPS * self.size].astype(int).tolist()
        remedy = "Slow the body down there, give it more frames, or bring the prop closer"
        return [Notice(f"{self.subject} jerks on {frames_text(frames)}. {remedy}", Code.POSE_JUMPS)] if frames else []


def _outermost(points: Array) -> Array:
    return np.r_[points.argmin(1), points.argmax(1)]


def _finger_control(roster: Roster, bone: str) -> str:
    """The bone itself if it is free, or else a control that lies just as it does; empty if there is none."""
    skeleton = roster.skeleton
    if roster.is_free(bone):
        return bone if roster.can_turn(bone) else ""
    rest, near = skeleton.at_rest(bone), _SAME_BONE * skeleton[bone].length
    for control in sorted(roster.upstream([bone])):
        if skeleton.distance(control, bone) < near and roster.is_free(control) and roster.is_control(control):
            is_whole = abs(skeleton[control].length - skeleton[bone].length) < near
            if is_whole and distance(skeleton.at_rest(control).linear, rest.linear)[0] < _SAME_BONE:
                return control
    return ""
