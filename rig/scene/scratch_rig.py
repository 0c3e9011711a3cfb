"""A throwaway copy of a rig, in its stance and without its skin, that can be posed to see what happens."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from ...locomotion.ground.carriage import Carriage
from ...maths.affine import Affine
from ...maths.vectors import Array
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ..controls.generators import switches_of
from ..controls.slim_rig import staged_copy
from ..settings.access import settings_of
from .anchors import parents_anchor
from .channels import Place
from .evaluation import as_it_stands, current_frame
from .motion import Wanted
from .sampling import read_evaluated


def stance_of(rig: Object) -> dict[str, Matrix]:
    """The basis of each bone that the stance poses."""
    rows = {entry.name: entry.basis[:] for entry in settings_of(rig).body.stance if entry.name in rig.pose.bones}
    return {name: Matrix.LocRotScale(row[:3], Quaternion(row[3:7]), row[7:]) for name, row in rows.items()}


def world_now(scene: Scene, place: Place) -> Array:
    """(4, 4), as the scene stands."""
    ob = place.ob
    # An update would evaluate every rig in the scene anew, once any object has come or gone.
    if not (place.bone or ob.pose or ob.parent or ob.constraints or ob.animation_data or ob.rigid_body):
        return np.array(ob.matrix_basis, float)
    with as_it_stands(scene, [place]) as layer:
        layer.update()
        return read_evaluated(Wanted({place}), layer.depsgraph, current_frame(scene)).world(place).matrix()


def seen_now(scene: Scene, place: Place, view: Carriage | None) -> Array:
    """(4, 4), in the space that `view` carries."""
    world = world_now(scene, place)
    return view(np.array([current_frame(scene)])).inverted().matrix() @ world if view else world


def pose_matrices(shown: Object) -> Array:
    """(bones, 4, 4), in the armature, of an evaluated rig."""
    matrices = np.empty((len(shown.pose.bones), 4, 4), np.float32)
    shown.pose.bones.foreach_get("matrix", matrices.ravel())
    return matrices.transpose(0, 2, 1)


class ScratchRig:
    """`stance` (bones, 4, 4) is in the world."""

    def __init__(self, ob: Object, stage: Scene, world: Array) -> None:
        self.ob, self.world, self._layer = ob, world, stage.view_layers[0]
        self.index = {name: index for index, name in enumerate(ob.pose.bones.keys())}
        self._in_armature = self._evaluate()
        self.stance = world @ self._in_armature

    def _evaluate(self) -> Array:
        """(bones, 4, 4), in the armature."""
        self._layer.update()
        return pose_matrices(self.ob.evaluated_get(self._layer.depsgraph))

    def clip(self, skeleton: Skeleton) -> Clip:
        """The stance, as a clip of one frame."""
        known = {name: Affine.of(self._in_armature[index].astype(float)) for name, index in self.index.items()}
        return Clip(skeleton, np.zeros(1), Affine.of(self.world), known=known)

    def shift(self, bone: str, step: Array) -> Matrix:
        """The change, in its own space, that moves a bone by a `step` (3,) in the world."""
        own, frame = self.ob.pose.bones[bone].bone, self.stance[self.index[bone]]
        if not own.use_local_location:
            frame = self.stance[self.index[own.parent.name]] if own.parent else self.world
        return Matrix.Translation(np.linalg.solve(frame[:3, :3], step).tolist())

    def pose_with(self, changes: Mapping[str, Matrix]) -> Array:
        """The pose while these bones are changed so, each in its own space."""
        bones = self.ob.pose.bones
        bases = {name: bones[name].matrix_basis.copy() for name in changes}
        for name, change in changes.items():
            bones[name].matrix_basis = bases[name] @ change
        pose = self.world @ self._evaluate()
        for name, basis in bases.items():
            bones[name].matrix_basis = basis
        return pose


@contextmanager
def scratch_rig(
    scene: Scene,
    rig: Object,
    at_rest: bool = False,
    only: Collection[str] | None = None,
    place: Mapping[tuple[str, int], float] | None = None,
) -> Iterator[ScratchRig]:
    """With `only` those bones, if they are given. A rig that hangs from nothing takes the values of `place`."""
    values = place if place and not (rig.parent or rig.constraints) else {}
    seen = None if values else seen_now(scene, Place(rig), parents_anchor(scene, Place(rig)))
    with staged_copy(scene, rig, only) as (copy, stage):
        for (name, index), value in values.items():
            getattr(copy, name)[index] = value
        world = np.array(copy.matrix_basis, float) if seen is None else seen
        copy.parent = None
        copy.constraints.clear()
        if copy.animation_data:
            copy.animation_data.use_nla = False
        copy.matrix_world = Matrix(world.tolist())
        stance = {} if at_rest else stance_of(rig)
        for bone in copy.pose.bones:
            if bone.matrix_basis != (basis := stance.get(bone.name, Matrix())):
                bone.matrix_basis = basis
        for holder, name, value in switches_of(copy):
            holder.owner[name] = value
        yield ScratchRig(copy, stage, world)
