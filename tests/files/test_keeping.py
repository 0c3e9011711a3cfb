"""What a file held is in its output, or is named."""

import errno
import json
import os
import stat

import bpy
import numpy as np
import pytest
from command import add_clip, furthest, gltf_clips, joints, load, play_clip, refusal, report, reset, save, walking_biped
from fbx_files import add_layer, as_text, edited, without_armature_node
from feet import walker
from kit import animate

from surefoot import api
from surefoot.errors import SurefootError
from surefoot.examples import creatures
from surefoot.files import importing
from surefoot.files.exporting import writing
from surefoot.files.fbx.original import FbxOriginal
from surefoot.files.fbx.tree import Fbx
from surefoot.files.gltf.original import GltfOriginal
from surefoot.files.gltf.tree import Gltf

pytestmark = pytest.mark.every_blender
LONG = "A take whose name goes on for a good deal longer than the sixty-three bytes that Blender allows"


def one_take(path):
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
        apply_scale_options="FBX_SCALE_ALL",
    )
    return path


def textured(rig):
    """With two pictures that are only packed."""
    tree = rig.children[0].data.materials[0]
    tree.use_nodes = True
    shader = next(node for node in tree.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    rig.children[0].data.uv_layers.new()
    for colour, socket in ((0.2, "Base Color"), (0.7, "Emission Color")):
        node = tree.node_tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.new(socket, 4, 4)
        node.image.pixels[:] = [colour, 0, 0, 1] * 16
        node.image.pack()
        tree.node_tree.links.new(node.outputs[0], shader.inputs[socket])
    shader.inputs["Emission Strength"].default_value = 1
    return rig


@pytest.fixture
def rich(tmp_path):
    """A GLB with all that Blender does not pass on."""
    textured(walking_biped(slide=0.1))
    file = Gltf(path := save(tmp_path / "rich.glb"))
    tree, attributes = file.tree, file.tree["meshes"][0]["primitives"][0]["attributes"]
    count = tree["accessors"][attributes["POSITION"]]["count"]
    attributes |= {"JOINTS_1": attributes["JOINTS_0"], "WEIGHTS_1": file.add_numbers(np.zeros((4, count)))}
    attributes |= {
        "_HEAT": file.add_numbers(np.ones((1, count))),
        "TANGENT": file.add_numbers(np.tile([[1], [0], [0], [1]], count)),
    }
    tree["asset"]["copyright"], tree["nodes"][0]["extras"] = "Studio", {"hp": 3}
    tree["extensions"] = {"VRMC_vrm": {"humanoid": {"humanBones": {"hips": {"node": 1}}}}}
    tree["extensionsUsed"] = [*tree.get("extensionsUsed", ()), "VRMC_vrm", "KHR_animation_pointer"]
    clip, pointer = tree["animations"][0], {"pointer": "/materials/0/pbrMetallicRoughness/roughnessFactor"}
    clip["name"] = LONG
    clip["samplers"].append({end: file.add_numbers(np.array([[0.1, 1.0]])) for end in ("input", "output")})
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}}
    clip["channels"].append({"sampler": len(clip["samplers"]) - 1, "target": target})
    file.write(path)
    return path


def test_a_gltf_keeps_all_but_the_motion_that_changed(rich):
    before = Gltf(rich)
    report("check", rich, "--max-slide", "1%", code=1)
    assert report("plant", rich, "--overwrite")["warnings"] == []
    after = Gltf(rich)
    for part in before.tree.keys() - {"animations", "accessors", "bufferViews", "buffers"}:
        assert after.tree[part] == before.tree[part], part
    for index in before.tree["meshes"][0]["primitives"][0]["attributes"].values():
        views = [own.views[own.tree["accessors"][index]["bufferView"]] for own in (before, after)]
        assert bytes(views[0]) == bytes(views[1])
    (clip,) = after.tree["animations"]
    assert clip["name"] == LONG and sum(own["target"]["path"] == "pointer" for own in clip["channels"]) == 1
    report("check", rich, "--max-slide", "0.2%")
    size = rich.stat().st_size
    report("plant", rich, "--overwrite")
    assert rich.stat().st_size < 1.1 * size


def test_what_cannot_be_kept_is_named_and_bars_overwriting(rich, tmp_path):
    before = rich.read_bytes()
    assert (
        "the extension VRMC_vrm" in refusal("plant", rich, "--scale", 2, "--overwrite") and rich.read_bytes() == before
    )
    (lost,) = report("plant", rich, "--scale", 2, "-o", tmp_path / "big.glb")["warnings"]
    assert "animation of materials" in lost and not any(
        word in lost for word in ("copyright", "tangents", "HEAT", "extras")
    )
    assert list(gltf_clips(tmp_path / "big.glb")) == [LONG]
    assert "the copyright" in report("plant", rich, "-o", tmp_path / "out.blend")["warnings"][0]


def test_a_glb_written_as_fbx_keeps_both_textures(rich, tmp_path):
    report("plant", rich, "-o", tmp_path / "out.fbx")
    file = Fbx.read(tmp_path / "out.fbx")
    assert len({own.value(b"Content") for own in file.of_kind("Video")} - {b"", None}) == 2
    assert [take.label for take in file.of_kind("AnimationStack")] == [LONG]


@pytest.mark.parametrize("source", ["blend", "glb"])
def test_a_cycle_starts_at_time_zero(source, tmp_path):
    creatures.biped()
    made = report("walk", save(tmp_path / f"in.{source}"), "--cycle", "in-place", "-o", tmp_path / "cycle.glb")
    seconds = (made["frame_end"] - made["frame_start"]) / made["fps"]
    assert list(gltf_clips(tmp_path / "cycle.glb").values()) == [pytest.approx((0, seconds), abs=1e-6)]
    reset()
    api.walk(walker(creatures.biped, 0, cycle="IN_PLACE"))
    bpy.context.scene.frame_end = int(bpy.context.object.animation_data.action.frame_range[1])
    report("plant", save(tmp_path / f"loop.{source}"), "--travel", "keep", "-o", tmp_path / "planted.glb")
    assert next(iter(gltf_clips(tmp_path / "planted.glb").values()))[0] == 0


def test_a_take_with_layers_is_read_from_its_base_with_a_warning(tmp_path):
    walking_biped(slide=0.1)
    clean = report("check", path := one_take(tmp_path / "in.fbx"))
    layered = report("check", edited(path, add_layer), "--strict", code=1)
    assert layered["footing"]["worst_slide"] == clean["footing"]["worst_slide"] > 0.02
    assert layered["warning_codes"][0] == "data_lost" and "'Nod'" in layered["warnings"][0]
    report("plant", path, "-o", tmp_path / "out.fbx")
    assert FbxOriginal(tmp_path / "out.fbx").contents()["animation layer"] == 1


def test_an_fbx_keeps_its_rate_its_names_and_its_hierarchy(tmp_path):
    walking_biped(fps=120, length=1.5, slide=0)

    def as_from_maya(file):
        without_armature_node(file)
        file.settings.set_property(b"TimeMode", b"enum", b"", "I", [0])
        file.of_kind("AnimationStack")[0].label = LONG
        knee = next(model for model in file.of_kind("Model") if model.label == "shin.L")
        knee.set_property(b"RotationActive", b"bool", b"", "I", [1])
        knee.set_property(b"RotationOrder", b"enum", b"", "I", [2])
        knee.set_property(b"PreRotation", b"Vector3D", b"Vector", "DDD", [4.0, 1.0, 0.0])
        thigh = next(model for model in file.of_kind("Model") if model.label == "thigh.R")
        thigh.set_property(b"RotationPivot", b"Vector3D", b"Vector", "DDD", [0.0, 0.01, 0.0])

    path = edited(one_take(tmp_path / "in.fbx"), as_from_maya)
    before = FbxOriginal(path)
    report("plant", path, "-o", tmp_path / "played.blend")
    assert "root joint at the top" in refusal("plant", path, "--scale", 2, "--overwrite")
    made = report("plant", path, "--overwrite")
    after = FbxOriginal(path)
    assert (made["fps"], made["clip"], after.clip_names, after.parents) == (120, LONG, [LONG], before.parents)
    assert furthest(joints(load(path)), joints(load(tmp_path / "played.blend"))) < 1e-3
    assert bpy.context.scene.render.fps == 120


def test_an_ascii_fbx_is_read_where_blender_can(tmp_path):
    walking_biped(slide=0.1)
    binary = report("check", path := one_take(tmp_path / "in.fbx"))
    as_text(edited(path, add_layer))
    if bpy.app.version < (4, 5):
        assert "from 4.5 on" in refusal("check", path)
        return
    text = report("check", path)
    assert text["footing"]["worst_slide"] == pytest.approx(binary["footing"]["worst_slide"], rel=0.02)
    assert "'Nod'" in text["warnings"][0] and "cannot tell what" in refusal("plant", path, "--overwrite")


def test_a_bvh_with_named_end_sites_and_scale_channels_is_read(tmp_path):
    path = save(tmp_path / "in.bvh", walking_biped(slide=0.1))
    clean, (head, rows) = report("check", path), path.read_text().split("Frame Time")
    head = head.replace("End Site", "End Site Tip").replace("CHANNELS 6", "CHANNELS 9 Xscale Yscale Zscale", 1)
    first, *rows = rows.strip().splitlines()
    path.write_text(f"{head}Frame Time{first}\n" + "".join(f"1 1 1 {row}\n" for row in rows))
    assert report("check", path)["footing"] == clean["footing"]
    assert "the names of its End Sites, the scale channels" in refusal("plant", path, "--overwrite")


def test_a_refusal_names_the_true_cause(tmp_path):
    walking_biped()
    path = save(tmp_path / "in.gltf")
    needs = {"extensionsUsed": ["ACME_secret"], "extensionsRequired": ["ACME_secret"]}
    path.write_text(json.dumps(json.loads(path.read_text()) | needs))
    assert "needs the extension ACME_secret" in (said := refusal("check", path)) and "damaged" not in said
    with pytest.raises(SurefootError, match="could not be read: No space left"), importing.reading(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
def test_a_full_disk_is_named_when_writing(tmp_path):
    walking_biped()
    original = GltfOriginal(save(tmp_path / "in.glb"))
    (tmp_path / "full.glb").symlink_to("/dev/full")
    with pytest.raises(SurefootError, match="No space left on device"), writing():
        original.write(tmp_path / "full.glb", [], set(), 30)


def test_a_read_only_output_is_left_alone(tmp_path):
    clip, output = save(tmp_path / "in.bvh", walking_biped()), tmp_path / "out.bvh"
    output.write_text("approved"), output.chmod(stat.S_IRUSR)
    assert "read-only" in refusal("plant", clip, "-o", output) and output.read_text() == "approved"


@pytest.mark.parametrize("source", ["blend", "glb"])
def test_another_clip_that_ends_between_frames_is_kept_whole(source, tmp_path):
    add_clip(walking_biped(), "Nod", "head", (1, 10.6))
    path = tmp_path / f"in.{source}"
    save(path) if source == "blend" else bpy.ops.export_scene.gltf(filepath=str(path), export_force_sampling=False)
    report("plant", path, "--action", "Walk", "-o", tmp_path / "out.glb")
    assert 10.59 / 30 < gltf_clips(tmp_path / "out.glb")["Nod"][1] < 11.01 / 30


@pytest.mark.thorough(keep=1)
@pytest.mark.parametrize("kind", ["png", "mp4"])
def test_braces_in_a_previews_path(kind, tmp_path):
    rig = walking_biped(length=0.3)
    bpy.context.scene.frame_end = 4  # each frame of a film takes a second to render
    clip, preview = save(tmp_path / "in.bvh", rig), tmp_path / "{v2} ##" / f"a{{b}}.{kind}"
    report("check", clip, "--preview", preview)
    assert [path.name for path in preview.parent.iterdir()] == [preview.name] and preview.stat().st_size > 1000


@pytest.mark.parametrize("kind", ["usda", "usdz"])
def test_usd_is_written_and_read_where_blender_can(kind, tmp_path):
    walking_biped(slide=0.1)
    source, output = save(tmp_path / "in.glb"), tmp_path / f"out.{kind}"
    if not bpy.app.build_options.usd:
        assert "built without USD" in refusal("plant", source, "-o", output)
        return
    made = report("plant", source, "-o", output)
    again = report("check", output, "--max-slide", "0.5%", *["--fps", 30] * (bpy.app.version < (4, 4)))
    assert [again[key] for key in ("fps", "frame_start", "frame_end")] == [30, 1, made["frame_end"]]
    assert again["footing"]["contacts"] >= 6 and "cannot tell what" in refusal("plant", output, "--overwrite")


def test_lengths_are_shares_of_a_leg_too(tmp_path):
    checked = report("check", save(tmp_path / "in.glb", walking_biped(slide=0.1)), "--scale", 100)
    share = checked["footing"]["worst_slide_share"]
    assert 0.03 < share < 0.3 and f"({100 * share:.2g}% of a leg)" in checked["summary"]


def test_another_clip_brings_back_the_node_that_a_walk_travels_on(tmp_path):
    rig = creatures.biped()
    animate(rig.pose.bones["head"], "location", (1, 10), [(0, 0, 0), (0, 0.1, 0)])
    rig.animation_data.action.name = "Nod"
    report("walk", save(tmp_path / "in.glb"), "--distance", 3, "--travel", "object", "-o", tmp_path / "out.glb")
    rig = load(tmp_path / "out.glb")
    assert np.ptp(joints(rig)["hips"][:, 1]) > 2.9
    play_clip(rig, "Nod")
    assert np.abs(joints(rig)["hips"][:, :2]).max() < 0.05


def test_a_gltf_may_write_its_indices_with_a_point(tmp_path):
    walking_biped()
    Gltf(save(tmp_path / "in.glb")).write(path := tmp_path / "in.gltf")
    tree = json.loads(path.read_text(), parse_int=float)
    tree["nodes"][0]["extras"] = {"weight": 2.0}
    path.write_text(json.dumps(tree))
    assert report("plant", path, "--overwrite")["footing"]["contacts"] > 4 and '"weight":2.0' in path.read_text()
