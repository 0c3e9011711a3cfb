"""Puts a posed body on its rig: on its own bones, or on the controls that move them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ...maths.affine import Affine
from ...maths.vectors import Array, multiply, transpose
from ...skeleton.poser import Poser
from ..creature import Creature
from ..followers import follow_ends
from .body import leg_keys
from .double import Double


def pose_rig(poser: Poser, creature: Creature, double: Double, twins: Mapping[str, list[str]]) -> None:
    """`poser` starts in the stance. `twins` has, for a bone that constraints pose, the controls that lie as it does."""
    _Keying(poser, creature, double, twins).pose()
    follow_ends(poser, creature, {})


class _Keying:
    def __init__(self, poser: Poser, creature: Creature, double: Double, twins: Mapping[str, list[str]]) -> None:
        self.poser, self.creature, self.double, self.twins, self.body = poser, creature, double, twins, double.body
        self._keyed = {"": ""}  # for each bone that is posed: the nearest at or above it whose turn was keyed

    def _standing(self, bone: str) -> Affine:
        return self.creature.to_creature @ self.creature.stance.world(bone)

    def _goal(self, bone: str, leader: str) -> Affine:
        """For a bone of the rig that goes rigidly with one of the body."""
        return self.double.move_of(leader) @ self._standing(bone)

    def _own_turn(self, bone: str, above: str) -> Array:
        return multiply(transpose(self.double.turn_of(above)), self.double.turn_of(bone))

    def pose(self) -> None:
        creature, body, rig = self.creature, self.body, self.creature.body
        top = rig.bone if rig.bone in body.parents else body.one("pelvis")
        self.poser.put({rig.bone: self._goal(rig.bone, top)})
        steered = {bone for leg in creature.legs if leg.control for bone in leg.all_bones}
        # On a control rig, the chest's and the head's controls bend all that lies between.
        bending = {
            body.one(line): control
            for line, control in (("spine", rig.chest), ("head", rig.head))
            if body.one(line) in rig.constrained and control and control not in rig.constrained
        }
        for bone, parent in body.parents.items():
            above = self._keyed[bone] = self._keyed[parent] or top
            if bone == rig.bone or (not parent and bone in rig.constrained):
                continue
            if bone in bending:
                self.poser.orient({bending[bone]: self._goal(bending[bone], bone)})
            elif bone in rig.constrained or bone in steered:
                if not (bone in self.double.posed and self.twins.get(bone)):
                    continue
                for control in self.twins[bone]:
                    self.poser.turn(control, self._standing(control).linear, self._own_turn(bone, above))
            elif not self._hangs_from(bone, parent or rig.bone):
                self.poser.put({bone: self._goal(bone, bone)})
            elif not creature.skeleton[bone].inherits_rotation:
                self.poser.orient({bone: self._goal(bone, bone)})
            elif bone in self.double.posed or above != parent:
                self.poser.turn(bone, self._standing(bone).linear, self._own_turn(bone, above))
            self._keyed[bone] = bone
        self._steer_limbs(top)

    def _hangs_from(self, bone: str, parent: str) -> bool:
        above = self.creature.skeleton.ancestors(bone)
        return parent in above or not self.creature.body.constrained.isdisjoint(above)

    def _steer_limbs(self, top: str) -> None:
        creature, body, goals, poles = self.creature, self.body, dict[str, Affine](), dict[str, Affine]()
        users = Counter(pole for leg in creature.legs for pole in leg.poles)
        for key, leg in zip(leg_keys(creature), creature.legs, strict=True):
            if leg.control:
                foot = body.one(f"foot {key}") or leg.chain[-1]
                standing = creature.stance.world(leg.control)
                lagging = creature.to_creature @ Affine(standing.linear, standing.origin - leg.lag)
                goals[leg.control] = self.double.move_of(foot) @ lagging
                poles |= {pole: self._goal(pole, leg.chain[0] if users[pole] == 1 else top) for pole in leg.poles}
                if (toe := body.one(f"toe {key}")) and (control := leg.bones.toe_control):
                    self.poser.turn(control, self._standing(control).linear, self._own_turn(toe, foot))
        arms = [arm for arm in creature.body.arms if arm.control and arm.root in body.parents]
        shoulders = self.poser.heads([arm.root for arm in arms], creature.body.bone) if arms else None
        for order, arm in enumerate(arms):
            # The rig's own spine puts the shoulder a little elsewhere.
            off = shoulders[:, order] - self.double.head(arm.root) if shoulders is not None else 0
            for control, leader in ((arm.control, arm.hand), *((pole, arm.root) for pole in arm.poles)):
                goal = self._goal(control, leader)
                (goals if control == arm.control else poles)[control] = Affine(goal.linear, goal.origin + off)
        self.poser.put(goals)
        self.poser.put(poles)
