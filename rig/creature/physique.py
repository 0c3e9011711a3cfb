"""A rig's physique: of its creature as that is stored or, with none, as Find Legs would find it. Nothing is stored."""

from __future__ import annotations

from functools import cache

import numpy as np
from bpy.types import Object, Scene

from ...maths.affine import Affine
from ...remembering import Remembered
from ...skeleton.natural.physique import Physique, measure_physique
from ...skeleton.stance.search import STANDS_WELL, Evidence, Finding, find_as_posed, find_with_stance
from ...skeleton.still_pose import StillPose
from ..scene.channels import Place, PoseSnapshot, mesh_of
from ..scene.dependencies import Dependencies
from ..scene.evaluation import as_it_stands, current_frame
from ..scene.skeletons import read_skeleton
from ..scene.skin import belongings
from ..settings.access import settings_of
from .anatomy import creature_key, stored_creature
from .evidence import read_evidence, sample_clip, sound_clip

_physiques = Remembered[Physique | None](8)


def _key(rig: Object) -> tuple[object, ...]:
    """A few vertices stand for each mesh, since this is asked on every redraw."""
    meshes = [(ob.vertex_groups, mesh_of(ob).vertices) for ob in belongings(rig) if ob.type == "MESH"]
    skins = [
        (len(groups), len(vertices), *(vertices[at].co[:] for at in range(0, len(vertices), len(vertices) // 61 + 1)))
        for groups, vertices in meshes
    ]
    return *creature_key(rig), *skins


def physique_of(scene: Scene | None, rig: Object) -> Physique | None:
    """None if the rig is not plainly a creature, as a robot arm or a tentacle is not.

    Without a `scene` no clip is read, so drawing may ask for it.
    """
    if scene is None:
        return _physique(None, rig)
    with as_it_stands(scene, [Place(rig)]) as layer:
        layer.update()  # a script may have just turned the object upright
        return _physique(scene, rig)


def _physique(scene: Scene | None, rig: Object) -> Physique | None:
    world = np.array(rig.matrix_world, float)
    if not np.isfinite(world).all() or abs(np.linalg.det(world)) < 1e-24:
        return None
    key = _key(rig)
    evidence = cache(lambda: read_evidence(rig, StillPose(read_skeleton(rig), Affine.of(world)).clip))
    if settings_of(rig).legs:
        return _physiques.get(key, lambda: _of_stored(rig, evidence()))
    physique = _physiques.get(key, lambda: _of_found(find_as_posed(evidence()), evidence(), STANDS_WELL))
    # A failure is not kept, since another pose or clip may yet show how the body stands.
    if physique is None and (
        (*key, "built") in _physiques or (scene and (physique := _of_built(scene, rig, evidence())))
    ):
        return _physiques.get((*key, "built"), lambda: physique)
    return physique


def _of_stored(rig: Object, evidence: Evidence) -> Physique | None:
    stored = stored_creature(rig)
    return measure_physique(*stored, evidence.skin) if stored else None


def _of_found(finding: Finding | None, evidence: Evidence, least_score: float) -> Physique | None:
    if finding is None or finding.found.score < least_score:
        return None
    return measure_physique(finding.skeleton, finding.found, evidence.skin)


def _of_built(scene: Scene, rig: Object, evidence: Evidence) -> Physique | None:
    """For a rest pose that does not stand well: by the clip or, with none, by the present pose."""
    dependencies, skeleton, clip = Dependencies(), evidence.rest.skeleton, None
    if sum(not skeleton.children_of(bone) for bone in skeleton.names) < 2:
        return None
    if not any(dependencies.constraints(Place(rig, bone)) for bone in evidence.above):
        pose = PoseSnapshot(rig)
        clip = sample_clip(scene, rig, skeleton) or sound_clip(scene, rig, skeleton, np.array([current_frame(scene)]))
        pose.restore()  # stepping through NLA strips leaves another frame's pose
    with np.errstate(all="ignore"):
        return _of_found(find_with_stance(evidence, clip), evidence, 0.0)
