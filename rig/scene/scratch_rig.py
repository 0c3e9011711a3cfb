"""A throwaway copy of a rig, in its stance and without its skin, that can be posed to see what happens."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from ...locomotion.ground.carriage import Carriage
from ...maths.affine import Affine
from ...maths.vectors import Array
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ..controls.generators import switches_of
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
    with as_it_stands(scene, [place]) as layer:
        layer.update()
        return read_evaluated(Wanted({place}), layer.depsgraph, current_frame(scene)).world(place).matrix()


def seen_now(scene: Scene, place: Place, view: Carriage | None) -> Array:
    """(4, 4), in the space that `view` carries."""
    world = world_now(scene, place)
    return view(np.array([current_frame(scene)])).inverted().matrix() @ world if view else world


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
        bones = self.ob.evaluated_get(self._layer.depsgraph).pose.bones
        matrices = np.empty((len(bones), 4, 4), np.float32)
        bones.foreach_get("matrix", matrices.ravel())
        return matrices.transpose(0, 2, 1)

    def clip(self, skeleton: Skeleton) -> Clip:
        """The stance, as a clip of one frame."""
        known = {name: Affine.of(self._in_armature[index].astype(float)) for name, index in self.index.items()}
        return Clip(skeleton, np.zeros(1), Affine.of(self.world), known=known)

    def pose_with(self, bone: str, change: Matrix) -> Array:
        """The pose while this bone is moved by `change`, in its own space."""
        owner = self.ob.pose.bones[bone]
        basis = owner.matrix_basis.copy()
        owner.matrix_basis = basis @ change
        pose = self.world @ self._evaluate()
        owner.matrix_basis = basis
        return pose


@contextmanager
def scratch_rig(scene: Scene, rig: Object, at_rest: bool = False) -> Iterator[ScratchRig]:
    world = seen_now(scene, Place(rig), parents_anchor(scene, Place(rig)))
    with ExitStack() as stack:
        stage = bpy.data.scenes.new("Surefoot stage")
        stack.callback(bpy.data.scenes.remove, stage)
        copy = rig.copy()
        stack.callback(bpy.data.objects.remove, copy)
        stage.collection.objects.link(copy)
        copy.hide_viewport, copy.parent = False, None
        copy.constraints.clear()
        if copy.animation_data:
            copy.animation_data.use_tweak_mode = copy.animation_data.use_nla = False
            copy.animation_data.action = None
        copy.matrix_world = Matrix(world.tolist())
        stance = {} if at_rest else stance_of(rig)
        for bone in copy.pose.bones:
            bone.matrix_basis = stance.get(bone.name, Matrix())
        for place, name, value in switches_of(copy):
            place.owner[name] = value
        yield ScratchRig(copy, stage, world)
