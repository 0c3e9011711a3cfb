"""What the sidebar shows. The panels draw into a layout that only takes notes."""

from types import SimpleNamespace

import bpy
from kit import empty

from surefoot import api, panels
from surefoot.examples import creatures, grounds
from surefoot.examples.building import make_active


class Notes:
    def __init__(self):
        self.settings, self.labels = [], []

    def prop(self, owner, name, *_, **__):
        assert name in owner.bl_rna.properties
        self.settings.append(name)

    prop_search = prop

    def label(self, text="", **_):
        self.labels.append(text)

    def operator(self, name, **_):
        group, _, own = name.partition(".")
        getattr(getattr(bpy.ops, group), own).get_rna_type()
        return SimpleNamespace()

    def __getattr__(self, _):
        return lambda *_, **__: self


def shown(name, rig):
    make_active(rig)
    (panel,) = [cls for cls in panels.CLASSES if cls.__name__ == f"SUREFOOT_PT_{name}"]
    context = SimpleNamespace(
        scene=bpy.context.scene,
        view_layer=bpy.context.view_layer,
        region=SimpleNamespace(width=10_000),
        preferences=SimpleNamespace(system=SimpleNamespace(ui_scale=1)),
    )
    panel.draw_rig(SimpleNamespace(layout=(notes := Notes())), context, rig)
    return notes


def test_the_panels_come_in_the_order_of_the_work():
    tabs = [cls for cls in panels.CLASSES if getattr(cls, "bl_category", "") and not getattr(cls, "bl_parent_id", "")]
    labels = [cls.bl_label for cls in sorted(tabs, key=lambda cls: cls.bl_order)]
    assert labels == ["Pose", "Chains", "Walk", "Plant Feet", "Retarget", "Creature", "Examples"]
    assert bpy.types.SUREFOOT_PT_drive.bl_parent_id == "SUREFOOT_PT_walk"


def test_the_ground_is_one_field_unless_both_are_set():
    rig = creatures.biped()
    for name in ("walk", "plant"):
        settings = getattr(rig.surefoot, name)

        def fields(name=name):
            return [own for own in shown(name, rig).settings if own.startswith("ground")]

        assert fields() == ["ground"]
        settings.ground_kind = "COLLECTION"
        assert fields() == ["ground_collection"]
        settings.ground = empty((0, 0, 0))
        assert fields() == ["ground"]
        settings.ground_collection = bpy.data.collections.new("Rocks")
        assert fields() == ["ground", "ground_collection"]


def test_sliders_for_missing_parts_are_hidden_once_the_body_is_known():
    person, dog = creatures.biped(), creatures.quadruped()
    assert {"tail", "arm_swing", "fold_wings"} <= set(shown("walk_manner", person).settings)
    api.detect_legs(person), api.detect_legs(dog)
    assert {"tail", "arm_swing", "fold_wings"} & set(shown("walk_manner", person).settings) == {"arm_swing"}
    assert {"tail", "arm_swing", "fold_wings"} & set(shown("walk_manner", dog).settings) == {"tail"}


def test_warnings_stay_under_their_result_until_a_clean_one():
    rig = creatures.biped()
    walk = rig.surefoot.walk
    walk.path, walk.speed, walk.stride = grounds.winding(2), 1, 9
    warnings = api.walk(rig).warnings
    assert warnings and {*warnings, walk.last_result} <= set(shown("walk", rig).labels)

    api.add_hold(rig, bones="hand.L", frame_start=5, frame_end=60)
    report = api.bake_holds(rig)
    assert report.warnings and {*report.warnings, report.summary} <= set(shown("holds", rig).labels)
    api.revert_bake(rig)
    assert not shown("holds", rig).labels

    walk.stride = walk.speed = 0
    assert not api.walk(rig).warnings and shown("walk", rig).labels[-1] == walk.last_result


def test_every_setting_of_a_pick_up_is_shown():
    rig = creatures.biped()
    api.add_pick_up(rig, bones="hand.L")
    own = {prop.identifier for prop in rig.surefoot.pick_ups[0].bl_rna.properties if prop.is_runtime}
    assert own - set(shown("pick_ups", rig).settings) == {"name", "enabled"}
