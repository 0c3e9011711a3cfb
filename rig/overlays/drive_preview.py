"""Shows a creature at one place with its feet at others, on the current frame and without keys."""

from __future__ import annotations

from bpy.types import Scene
from mathutils import Matrix

from ...locomotion.measuring import Creature, LegRig
from ...maths.affine import IDENTITY, Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, apply
from ...skeleton.ik.bone_chain import Limb
from ...skeleton.ik.chain_ik import Aim, Reacher
from ...skeleton.skeleton import BoneRest
from ...solvers.chain import Options
from ...solvers.limits import Limit
from ..ik.hints import bend_hints
from ..keys.pose_edit import PoseEdit
from ..scene.channels import PoseSnapshot
from ..scene.dependencies import parent_of
from ..scene.evaluation import current_frame, layer_of
from ..scene.motion import Motion, Wanted
from ..scene.sampling import read_evaluated
from ..scene.scratch_rig import stance_of
from ..settings.bones import read_limit


def _matrix(affine: Affine) -> Matrix:
    return Matrix(affine.matrix().tolist())


class DrivePreview:
    """The rig takes its stance at once, and `restore` gives it back its pose and place."""

    def __init__(self, scene: Scene, creature: Creature) -> None:
        self.creature, rig = creature, creature.rig
        keyed = [leg for leg in creature.legs if not leg.control]
        limits = {bone: read_limit(rig.pose.bones[bone]) for leg in keyed for bone in leg.chain}
        self._before, stance, layer = PoseSnapshot(rig), stance_of(rig), layer_of(scene)
        layer.update()
        for bone in rig.pose.bones:
            bone.matrix_basis = stance.get(bone.name, Matrix())
        layer.update()
        motion = read_evaluated(Wanted(bases=set(map(creature.place, limits))), layer.depsgraph, current_frame(scene))
        self._limbs = {leg.name: self._limb(leg, motion, limits) for leg in keyed}

    def _limb(self, leg: LegRig, motion: Motion, limits: dict[str, Limit]) -> tuple[Limb, Reacher]:
        stance, bones = self.creature.stance, [self.creature.place(bone) for bone in leg.chain]
        above = parent_of(bones[0]).bone
        limb = Limb(
            stance[""],
            stance[""].inverted() @ stance[above] if above else IDENTITY,
            [BoneRest.of(bone.owner.bone) for bone in bones],
            [motion.bases[bone] for bone in bones],
            tuple(limits[bone] for bone in leg.chain),
            leg.point,
            1,
        )
        return limb, Reacher(Options(use_restarts=False), bend_hints(bones, bones[-1]))

    def show(self, frame: Affine, feet: Array) -> None:
        """`frame` carries creature space to the world, where `feet` (3, L) are the footprints' origins."""
        creature, stance, edit = self.creature, self.creature.stance, PoseEdit()
        creature.rig.matrix_world = _matrix(frame @ creature.to_creature @ stance[""])
        # The legs are posed as if the body had stayed in its stance and the feet had moved.
        moves = apply(creature.to_creature.inverted().linear, frame.inverted().carry(feet) - creature.build.homes)
        for leg, move in zip(creature.legs, moves.T[..., None], strict=True):
            if carried := leg.carried:
                moved = Affine(stance[carried].linear, stance[carried].origin + move)
                creature.place(carried).owner.matrix = _matrix(stance[""].inverted() @ moved)
            if not leg.control:
                limb, reacher = self._limbs[leg.name]
                level = None if leg.point.any() else nearest_rotation(limb.tip.linear)
                posed = reacher.reach(limb, Aim(limb.tip.origin + move, level)).limb
                for bone, basis in zip(leg.chain, posed.bases, strict=True):
                    edit.set(creature.place(bone), basis)

    def restore(self) -> None:
        self._before.restore()
