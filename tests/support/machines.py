"""Machines of parented objects, built in code."""

import bpy
import numpy as np
from kit import empty, go, link, where
from mathutils import Matrix


def box(name, low, high):
    corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    data = bpy.data.meshes.new(name)
    data.from_pydata(corners, [], faces)
    return link(name, data)


def parented(places, parent=None):
    """Empties by name, each at its place in the one before."""
    parts = []
    for name, place in places.items():
        parts.append(empty(place, name))
        parts[-1].parent, parent = parent, parts[-1]
    return parts


def keep_transform(child, parent):
    """As Ctrl+P does."""
    bpy.context.view_layer.update()
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def hinged(part, axis, low=-180, high=180):
    joint = part.surefoot.joint
    joint.limit, joint.hinge_axis, joint.hinge_min, joint.hinge_max = "HINGE", axis, np.radians(low), np.radians(high)


def sliding(joint, axis, low, high):
    own = joint.surefoot.joint if isinstance(joint, bpy.types.Object) else joint.surefoot
    own.limit, own.slide_axis, own.slide_min, own.slide_max = "SLIDE", axis, low, high


def crane():
    """A turntable, a boom that pivots 0.5 up, and a ram: its tool is 1.5 to 2.5 from that pivot."""
    parts = parented({"Base": (0, 0, 0), "Boom": (0, 0, 0.5), "Ram": (0, 1, 0), "Tool": (0, 0.5, 0)})
    hinged(parts[0], (0, 0, 1), -170, 170), hinged(parts[1], (1, 0, 0), -60, 80), sliding(parts[2], (0, 1, 0), 0, 1)
    return parts


def modelled_crane(mode="XYZ"):
    """The same of cubes that were turned and scaled unevenly in Object Mode, in a space of centimetres."""
    space, parts = empty((0, 0, 0), "Import"), []
    space.scale, space.rotation_euler = [0.01] * 3, (np.pi / 2, 0, 0)
    rows = [("Base", (0, 0, 0), 0, (0.5, 0.4, 0.1)), ("Boom", (0, 0, 0.5), -90, (0.1, 0.15, 1))]
    rows += [("Ram", (0, 1, 0.5), -90, (0.05, 0.06, 0.5)), ("Tool", (0, 1.5, 0.5), 30, (0.1, 0.1, 0.1))]
    for name, place, tilt, scale in rows:
        part = box(name, (-1, -1, 0), (1, 1, 1))
        part.rotation_mode = mode
        part.matrix_basis = Matrix.LocRotScale(place, Matrix.Rotation(np.radians(tilt), 3, "X"), scale)
        keep_transform(part, parts[-1] if parts else space)
        parts.append(part)
    hinged(parts[0], (0, 0, 1), -170, 170), hinged(parts[1], (1, 0, 0), -60, 80), sliding(parts[2], (0, 0, 1), 0, 1)
    return parts


def machine_chain(root, tip, target, holder=None, **settings):
    added = (holder or root).surefoot.chains.add()
    added.root, added.tip = root.name, tip.name
    added.target = target if isinstance(target, bpy.types.Object) else empty(target)
    for name, value in settings.items():
        setattr(added, name, value)
    return added


def tracks(objects, frames=range(1, 21)):
    """World places (objects, frames, 3)."""
    return np.array([(go(frame), [where(ob) for ob in objects])[1] for frame in frames]).swapaxes(0, 1)


def select(*objects):
    """The last one becomes active."""
    bpy.context.view_layer.update()
    for ob in bpy.context.view_layer.objects:
        ob.select_set(ob in objects)
    bpy.context.view_layer.objects.active = objects[-1]
