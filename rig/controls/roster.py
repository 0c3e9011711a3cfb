"""Which bones of a rig are its body and which its controls, as far as parents, constraints and locks tell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import dist
from typing import Any

from bpy.types import KinematicConstraint, Object

from ...skeleton.anatomy.limbs import branches
from ...skeleton.skeleton import Skeleton
from ..creature.evidence import body_bones
from ..scene.channels import Place
from ..scene.checks import ONLY_CLAMP
from ..scene.dependencies import Dependencies, split_path
from ..scene.selection import is_shown
from ..scene.skeletons import read_skeleton
from ..scene.versions import active_curves
from .generators import GENERATORS, is_mechanism

_AT_THE_END = 0.1  # of a bone's length
_PARENTING = ("CHILD_OF", "ARMATURE")
_GUIDES = ("", "pole_")


class Roster:
    """Answers are cached, so make a new one for each job."""

    def __init__(self, rig: Object, dependencies: Dependencies) -> None:
        self.rig, self.dependencies = rig, dependencies
        self._posed: dict[str, bool] = {}

    @cached_property
    def skeleton(self) -> Skeleton:
        return read_skeleton(self.rig)

    def upstream(self, bones: Iterable[str]) -> set[str]:
        """These bones, and the rig's own that may move them."""
        places = self.dependencies.upstream(Place(self.rig, bone) for bone in bones)
        return {place.bone for place in places if place.ob == self.rig} - {""}

    def _constraints(self, bone: str) -> list[Any]:
        found = self.dependencies.constraints(Place(self.rig, bone))
        return [constraint for _, constraint in found if constraint.type not in ONLY_CLAMP]

    def is_free(self, bone: str) -> bool:
        return not self._constraints(bone) and not self.dependencies.is_driven(Place(self.rig, bone))

    def is_posed(self, bone: str) -> bool:
        """Whether a constraint or driver makes it follow another bone of the rig."""
        if bone not in self._posed:
            others = [] if self.is_free(bone) else self.dependencies.sources(Place(self.rig, bone))[1:]
            self._posed[bone] = any(place.ob == self.rig and place.bone for place in others)
        return self._posed[bone]

    def is_stuck(self, bone: str) -> bool:
        """Whether it is turned by something that is no bone of the rig."""
        is_turned = self._constraints(bone) or self.dependencies.is_driven(Place(self.rig, bone), ("rotation_",))
        return bool(is_turned) and not self.is_posed(bone)

    @cached_property
    def _reaching(self) -> list[tuple[str, Any]]:
        """The IK constraints that aim at the rig's own bones, each with the bone that has it."""
        return [
            (bone.name, own)
            for bone in self.rig.pose.bones
            for own in bone.constraints
            if isinstance(own, KinematicConstraint) and own.target == self.rig and own.subtarget in self.skeleton
        ]

    @cached_property
    def _behind_targets(self) -> dict[str, set[str]]:
        return {own.subtarget: self.upstream([own.subtarget]) for _, own in self._reaching}

    def targets_moved_by(self, bone: str) -> int:
        return sum(bone in behind for behind in self._behind_targets.values())

    def reached_through(self, bone: str) -> set[str]:
        """The bones that it may move by way of an IK constraint's target."""
        aimed = [own for _, own in self._reaching if bone in self._behind_targets[own.subtarget]]
        return {name for own in aimed for name in self._moved_by_ik[own]}

    @cached_property
    def reached(self) -> set[str]:
        """The bones that any IK constraint may move."""
        return {name for moved in self._moved_by_ik.values() for name in moved}

    @cached_property
    def _moved_by_ik(self) -> dict[Any, set[str]]:
        moved = {}
        for owner, own in self._reaching:
            chain = [owner, *self.skeleton.ancestors(owner)][not own.use_tail :][: own.chain_count or None]
            moved[own] = self.downstream(chain[-1]) if chain else set()
        return moved

    @cached_property
    def sliders(self) -> set[str]:
        """The bones whose place or rotation a driver reads."""
        data = self.rig.animation_data
        variables = [variable for curve in (data.drivers if data else ()) for variable in curve.driver.variables]
        targets = [target for variable in variables for target in variable.targets if target.id == self.rig]
        paths = [split_path(target.data_path) for target in targets]
        return {own.bone_target for own in targets} | {bone for bone, rest in paths if not rest.startswith("[")}

    @cached_property
    def body(self) -> dict[str, str]:
        """As `body_bones`, less IK targets and poles that were left deforming. A foot that hangs from its control
        is put back on its leg.
        """
        skeleton, above = self.skeleton, dict(body_bones(self.skeleton))
        limbs = {name for owner, _ in self._reaching for name in (owner, *skeleton.ancestors(owner))}
        guides = {own.subtarget for _, own in self._reaching}
        guides |= {own.pole_subtarget for _, own in self._reaching if own.pole_target == self.rig}
        tops = {name for guide in guides if guide in above for name in (guide, *skeleton.ancestors(guide))} - limbs
        apart = {name for top in tops for name in (top, *skeleton.descendants(top))}
        for owner, constraint in self._reaching:
            if owner in above and owner not in above.values():
                end, near = skeleton[owner].tail, _AT_THE_END * skeleton[owner].length
                line = [constraint.subtarget, *skeleton.ancestors(constraint.subtarget)]
                top = [name for name in line if name not in limbs][-1:]
                beside = [name for own in top for name in (own, *skeleton.descendants(own)) if name in above]
                for foot in [name for name in beside if dist(skeleton[name].head, end) < near][-1:]:
                    above[foot] = owner
                    apart -= {foot, *skeleton.descendants(foot)}
        kept = {bone: "" if parent in apart else parent for bone, parent in above.items() if bone not in apart}

        def depth(bone: str) -> int:
            return 1 + depth(kept[bone]) if bone else 0

        return {bone: kept[bone] for bone in sorted(kept, key=depth)}

    @cached_property
    def tree(self) -> Skeleton:
        """The body's bones with their parents there. It tells what hangs from what, and cannot be posed."""
        return Skeleton(replace(self.skeleton[bone], parent=parent) for bone, parent in self.body.items())

    @cached_property
    def hips(self) -> str:
        """The first fork of the largest part of the body, if it has one."""
        tops = [bone for bone, parent in self.body.items() if not parent]
        largest = max(([top, *self.tree.descendants(top)] for top in tops), key=len, default=[])
        return next((bone for bone in largest if len(branches(self.tree, bone, 2)) > 1), "")

    @cached_property
    def extent(self) -> float:
        """The body's largest dimension at rest, in the armature."""
        ends = [end for bone in self.tree.bones for end in (bone.head, bone.tail)]
        return max(max(along) - min(along) for along in zip(*ends, strict=True))

    def downstream(self, bone: str) -> set[str]:
        """The bone, and all that it may move."""
        found, pending = {bone}, [bone]
        while pending:
            more = self._followers.get(pending.pop(), set()) - found
            found |= more
            pending += more
        return found

    @cached_property
    def _followers(self) -> dict[str, set[str]]:
        followers: dict[str, set[str]] = {}
        for bone in self.skeleton.names:
            for source in self.dependencies.sources(Place(self.rig, bone)):
                followers.setdefault(source.bone if source.ob == self.rig else "", set()).add(bone)
        return followers

    @cached_property
    def _followed(self) -> set[str]:
        """All that constraints make other bones follow."""
        return self.upstream(bone for bone in self.skeleton.names if self.is_posed(bone))

    def needs_controls(self, bone: str) -> bool:
        """Whether moving this joint takes more than turning the bones above it."""
        if not self._followed:
            return False
        above = [*self.skeleton.ancestors(bone), *(self.tree.ancestors(bone) if bone in self.body else ())]
        return any(map(self.is_posed, (bone, *above))) or (bone in self._followed and bone not in self.body)

    def can_move(self, bone: str) -> bool:
        own = self.rig.pose.bones[bone]
        return not self.skeleton[bone].connected and not all(own.lock_location)

    def can_turn(self, bone: str) -> bool:
        return not all(self.rig.pose.bones[bone].lock_rotation)

    def can_swing(self, bone: str) -> bool:
        return not all(self.rig.pose.bones[bone].lock_rotation[:][::2])

    @cached_property
    def _has_shapes(self) -> bool:
        return sum(bool(bone.custom_shape) for bone in self.rig.pose.bones) > 2

    def is_control(self, bone: str) -> bool:
        """Whether it is the animator's to key. Where no other bone steers it, that goes for a deforming one too."""
        own = self.rig.pose.bones[bone]
        if is_mechanism(bone) or not (self.can_move(bone) or self.can_turn(bone)) or not self._has_a_say(bone):
            return False
        if own.custom_shape:
            return True
        if bone.startswith(tuple(filter(None, (generator.deforming_twin[1] for generator in GENERATORS)))):
            return False
        parent = self.skeleton[bone].parent
        if bone in self.body and parent and parent not in self.body and self.is_posed(parent):
            return False
        return is_shown(own) or not self._has_shapes

    def _has_a_say(self, bone: str) -> bool:
        """Whether its own transform counts, for some setting of the switches. IK starts from a marked control's."""
        is_marked = bone not in self.body and bool(self.rig.pose.bones[bone].custom_shape)
        return not self.dependencies.is_driven(Place(self.rig, bone)) and all(
            (own.type == "IK" and is_marked) or own.path_from_id("influence") in self._animated
            for _, own in self.overrulers(bone)
        )

    def overrulers(self, bone: str) -> list[tuple[str, Any]]:
        """The constraints that may take over from its own transform, each with the bone that has it."""
        passed = (*ONLY_CLAMP, *(() if bone in self.body else _PARENTING))
        return [entry for entry in self.dependencies.constraints(Place(self.rig, bone)) if entry[1].type not in passed]

    @cached_property
    def _animated(self) -> set[str]:
        drivers = self.rig.animation_data.drivers if self.rig.animation_data else ()
        return {curve.data_path for curve in (*drivers, *active_curves(self.rig))}

    def controls_behind(self, bones: Iterable[str]) -> list[str]:
        """Each comes after those that move it."""
        found = [bone for bone in self.upstream(bones) if self.is_control(bone)]
        return sorted(found, key=lambda bone: (len(self.upstream([bone])), bone))

    def swinger_of(self, bone: str) -> str:
        """The control just above a bone, whose turn moves that bone's head; or none."""
        own = self.skeleton[bone]
        above = (name for name in self.skeleton.ancestors(bone)[:2] if self.is_control(name) and self.can_swing(name))
        return next((name for name in above if dist(self.skeleton[name].head, own.head) > 0.1 * own.length), "")

    @cached_property
    def switched_on(self) -> set[str]:
        """The bones that move the body as the switches stand."""
        found, pending = set(self.body), list(self.body)
        while pending:
            sources = set(self._sources_now(pending.pop())) - found
            found |= sources
            pending += sources
        return found

    def _sources_now(self, bone: str) -> list[str]:
        place, found = Place(self.rig, bone), list[str]()
        if self.dependencies.is_driven(place):
            return [own.bone for own in self.dependencies.sources(place) if own.ob == self.rig and own.bone]
        entries: list[tuple[str, Any]] = self.dependencies.constraints(place)
        for _, own in reversed(entries):
            if not own.enabled or not own.influence:
                continue
            pairs = [(entry.target, entry.subtarget) for entry in getattr(own, "targets", ()) if entry.weight]
            pairs += [(getattr(own, f"{kind}target", None), getattr(own, f"{kind}subtarget", "")) for kind in _GUIDES]
            found += [name for ob, name in pairs if ob == self.rig and name in self.skeleton]
            if _replaces_all(own):
                return found
        return found + [self.skeleton[bone].parent] * bool(self.skeleton[bone].parent)

    def is_switched_off(self, bone: str) -> bool:
        return bone not in self.switched_on and bone in self._behind_body

    @cached_property
    def _behind_body(self) -> set[str]:
        return self.upstream(self.body)


def _replaces_all(constraint: Any) -> bool:
    is_copy = constraint.type == "COPY_TRANSFORMS" and constraint.mix_mode == "REPLACE"
    return is_copy and constraint.influence == 1 and constraint.owner_space in ("WORLD", "POSE")
