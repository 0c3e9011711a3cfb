"""Shows a creature at one place with its feet at others, on the current frame and without keys."""

from __future__ import annotations

from bpy.types import Object, Scene
from mathutils import Matrix

from ...locomotion.creature import Creature, Leg
from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, apply
from ...skeleton.ik.limb_clip import LimbClip
from ...skeleton.ik.limb_ik import LimbIK, Target
from ...solvers.chain import Options
from ...solvers.limits import Limit
from ..ik.hints import bend_hints
from ..joints.limits import read_limit
from ..keys.pose_edit import PoseEdit
from ..scene.channels import Place, PoseSnapshot
from ..scene.evaluation import current_frame, layer_of
from ..scene.motion import Motion, Wanted
from ..scene.sampling import read_evaluated
from ..scene.scratch_rig import stance_of


def _matrix(affine: Affine) -> Matrix:
    return Matrix(affine.matrix().tolist())


class DrivePreview:
    """The rig takes its stance at once, and `restore` gives it back its pose and place."""

    def __init__(self, scene: Scene, rig: Object, creature: Creature) -> None:
        self._rig, self._creature = rig, creature
        keyed = [leg for leg in creature.legs if not leg.control]
        limits = {bone: read_limit(rig.pose.bones[bone]) for leg in keyed for bone in leg.chain}
        self._before, stance, layer = PoseSnapshot(rig), stance_of(rig), layer_of(scene)
        layer.update()
        for bone in rig.pose.bones:
            bone.matrix_basis = stance.get(bone.name, Matrix())
        layer.update()
        motion = read_evaluated(
            Wanted(bases={Place(rig, bone) for bone in limits}), layer.depsgraph, current_frame(scene)
        )
        self._limbs = {leg.name: self._limb(leg, motion, limits) for leg in keyed}

    def _limb(self, leg: Leg, motion: Motion, limits: dict[str, Limit]) -> tuple[LimbClip, LimbIK]:
        stance, bones = self._creature.stance, [Place(self._rig, bone) for bone in leg.chain]
        clip = stance.with_bases({bone.bone: motion.bases[bone] for bone in bones}).part(leg.chain)
        limb = LimbClip(clip, tuple(limits[bone] for bone in leg.chain), leg.point)
        return limb, LimbIK(Options(use_restarts=False), bend_hints(bones, bones[-1]))

    def show(self, frame: Affine, feet: Array) -> None:
        """`frame` carries creature space to the world, where `feet` (3, L) are the footprints' origins."""
        creature, stance, edit = self._creature, self._creature.stance, PoseEdit()
        self._rig.matrix_world = _matrix(frame @ creature.to_creature @ stance.armature)
        # The legs are posed as if the body had stayed in its stance and the feet had moved.
        moves = apply(creature.to_creature.inverted().linear, frame.inverted().carry(feet) - creature.build.homes)
        for leg, move in zip(creature.legs, moves.T[..., None], strict=True):
            if carried := leg.carried:
                moved = Affine(stance.world(carried).linear, stance.world(carried).origin + move)
                Place(self._rig, carried).pose_bone.matrix = _matrix(stance.armature.inverted() @ moved)
            if not leg.control:
                limb, ik = self._limbs[leg.name]
                level = None if leg.point.any() else nearest_rotation(limb.tip.linear)
                posed = ik.solve(limb, Target(limb.tip.origin + move, level)).limb
                for bone, basis in zip(leg.chain, posed.bases, strict=True):
                    edit.set(Place(self._rig, bone), basis)

    def restore(self) -> None:
        self._before.restore()
