"""What was released keeps working: scripts, command lines, and settings stored in files."""

import os
from itertools import count
from pathlib import Path

import bpy
import pytest
from interface import describe
from kit import BENT, empty, polyline, reopen, switched_off

from surefoot.examples import grounds
from surefoot.examples.building import mesh
from surefoot.rig.settings import objects as settings

pytestmark = pytest.mark.every_blender

RELEASED = Path(__file__).with_name("released.txt")


def released():
    return set(RELEASED.read_text(encoding="utf-8").splitlines())


def test_nothing_that_was_released_is_gone_or_changed():
    assert len(released()) > 500 and sorted(released() - describe()) == []


def test_all_that_is_public_is_pinned():
    """Run it with SUREFOOT_PIN=1 to add new lines. That never takes one out."""
    if os.environ.get("SUREFOOT_PIN"):
        RELEASED.write_text("\n".join(sorted(released() | describe())) + "\n", encoding="utf-8")
    assert sorted(describe() - released()) == []


def stored(group):
    return [prop for prop in group.bl_rna.properties if prop.is_runtime]


def fill(group, serial, blocks):
    """Give every setting in and below a group a value that is not its default."""
    for prop in stored(group):
        name, number = prop.identifier, next(serial)
        if prop.type == "COLLECTION":
            for _ in range(2):
                fill(getattr(group, name).add(), serial, blocks)
        elif prop.type == "POINTER" and isinstance(prop.fixed_type, bpy.types.PropertyGroup):
            fill(getattr(group, name), serial, blocks)
        elif prop.type == "POINTER":
            setattr(group, name, blocks.get(name) or blocks[prop.fixed_type.identifier])
        elif prop.type == "FLOAT":
            low, high = max(prop.hard_min, -9), min(prop.hard_max, 9)
            values = [low + (high - low) * (0.01 + (number + i) * 0.618 % 0.98) for i in range(prop.array_length or 1)]
            setattr(group, name, values if prop.array_length else values[0])
        elif prop.type == "INT":
            setattr(group, name, prop.default + 1 + number % 2)
        elif prop.type == "ENUM":
            setattr(group, name, prop.enum_items[-1].identifier)
        else:
            setattr(group, name, not prop.default if prop.type == "BOOLEAN" else f'Bône "{number}"')


def read(group, path=""):
    """Each setting's value, and its group's class, by path."""
    found = {}
    for prop in stored(group):
        value, here = getattr(group, prop.identifier), f"{path}.{prop.identifier}"
        if prop.type == "COLLECTION":
            for index, item in enumerate(value):
                found |= read(item, f"{here}[{index}]")
        elif isinstance(value, bpy.types.PropertyGroup):
            found |= read(value, here)
        else:
            plain = getattr(value, "name", None) if prop.type == "POINTER" else value
            plain = tuple(plain) if getattr(prop, "array_length", 0) else plain
            found[here] = plain, type(group).__name__, group.is_property_set(prop.identifier)
    return found


def everything():
    rig = bpy.data.objects["Rig"]
    owners = {"object": rig, "bone": rig.pose.bones[1], "action": bpy.data.actions["Clip"]}
    return {path: entry for name, owner in owners.items() for path, entry in read(owner.surefoot, name).items()}


@pytest.mark.parametrize("passed_on", [False, True], ids=["reopened", "saved again without Surefoot"])
def test_every_stored_setting_comes_back(passed_on, tmp_path):
    rig, clip, curve = polyline(BENT), bpy.data.actions.new("Clip"), grounds.winding()
    clip.use_fake_user = True
    blocks = {"Object": empty((1, 2, 3)), "Action": bpy.data.actions.new("Source"), "path": curve, "trace": curve}
    blocks |= {"Collection": bpy.data.collections.new("Rocks"), "trace_surface": mesh("Board", [], [], (1, 1, 1))}
    for owner in (rig, rig.pose.bones[1], clip):
        fill(owner.surefoot, count(), blocks)
    before = everything()
    assert {kind for _, kind, _ in before.values()} == {cls.__name__ for cls in settings.CLASSES}
    assert [path for path, (value, _, is_set) in before.items() if value is None or not is_set] == []

    reopen(tmp_path)
    if passed_on:
        with switched_off():
            reopen(tmp_path, "passed_on.blend")
            reopen(tmp_path, "passed_on.blend")
    assert everything() == before
