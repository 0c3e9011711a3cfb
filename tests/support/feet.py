"""Measurements of feet on the poses that Blender plays."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
from kit import dist, play
from mathutils.bvhtree import BVHTree

from surefoot.examples import grounds


def action_frames(rig):
    first, last = rig.animation_data.action.frame_range
    return np.arange(int(np.ceil(first)), int(last) + 1)


def height_above(*objects, top=50):
    """A function from points (N, 3) to their height above these meshes, or above zero with none."""
    depsgraph, trees = bpy.context.evaluated_depsgraph_get(), []
    for ob in objects:
        mesh = ob.evaluated_get(depsgraph).data
        trees.append(
            BVHTree.FromPolygons(
                [ob.matrix_world @ v.co for v in mesh.vertices], [p.vertices[:] for p in mesh.polygons]
            )
        )

    def under(x, y):
        hits = [tree.ray_cast((x, y, top), (0, 0, -1))[0] for tree in trees]
        return max((hit.z for hit in hits if hit), default=np.nan if trees else 0)

    return lambda points: np.array([z - under(x, y) for x, y, z in np.reshape(points, (-1, 3))])


class Played:
    def __init__(self, rig, frames=None):
        self.rig, self.frames = rig, action_frames(rig) if frames is None else np.array(frames)
        self.poses = dict(zip(rig.pose.bones.keys(), play(rig, self.frames).swapaxes(0, 1)))

    def track(self, bone, point=(0, 0, 0)):
        return self.poses[bone][:, :3, :3] @ np.array(point) + self.poses[bone][:, :3, 3]

    def contacts(self, leg):
        return [contact for contact in leg.contacts if contact.action == self.rig.animation_data.action]

    def held(self):
        """The track of each contact's point while it holds."""
        tracks = [
            self.track(c.bone, c.point)[(self.frames >= c.frame_start) & (self.frames <= c.frame_end)]
            for leg in self.rig.surefoot.legs
            for c in self.contacts(leg)
            if not c.slides
        ]
        return [track for track in tracks if len(track)]

    @property
    def slide(self):
        return max(dist(track, track[0]).max() for track in self.held())

    def assert_planted(self, size, height=None):
        height = height or height_above()
        assert all(self.contacts(leg) for leg in self.rig.surefoot.legs)
        assert self.slide < 1e-3 * size
        assert np.abs(height([track[0] for track in self.held()])).max() < 0.01 * size
        for leg in self.rig.surefoot.legs:
            for bone in filter(None, (leg.foot, leg.toe, self.rig.pose.bones[leg.foot].parent.name)):
                assert np.nanmin(height(self.track(bone))) > -0.01 * size, (bone, np.nanmin(height(self.track(bone))))


def walker(make, length=6, **settings):
    rig = make()
    rig.surefoot.walk.show_footprints = False
    if length:
        rig.surefoot.walk.path = grounds.path([(0, 0, 0), (0, -length, 0)])
    for name, value in settings.items():
        setattr(rig.surefoot.walk, name, value)
    return rig


def box(centre, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    bpy.context.object.scale = size
    return bpy.context.object


def collect(*objects):
    collection = bpy.data.collections.new("Grounds")
    for ob in objects:
        collection.objects.link(ob)
    return collection


_generated = {}  # by metarig: the bytes of its file


def rigify(metarig, folder):
    """Opens a rig made in another process, since Rigify reads `context.layer_collection`; see conftest.py."""
    path, program = folder / "rigify.blend", bpy.app.binary_path
    start = [program, "-b", "--factory-startup", "--python-exit-code", "1", "--python"] if program else [sys.executable]
    if metarig not in _generated:
        subprocess.run(
            [*start, Path(__file__).with_name("make_rigify.py"), "--", metarig, path], check=True, timeout=300
        )
        _generated[metarig] = path.read_bytes()
    path.write_bytes(_generated[metarig])
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False, load_ui=False)
    return bpy.data.objects["rig"]
