"""Bad files, untidy files, crashes and hangs: one line each, nothing lost, and always an exit."""

import json
import os
import re
import signal
import stat
import subprocess
import time
from pathlib import Path

import bpy
import pytest
from command import (
    add_clip,
    furthest,
    hill_file,
    joints,
    load,
    program,
    refusal,
    report,
    reports,
    reset,
    save,
    surefoot,
    walking_biped,
)
from kit import animate, empty

from surefoot.cli import worker_process
from surefoot.errors import SurefootError
from surefoot.examples import creatures, grounds
from surefoot.files.bvh_text import clean_bvh
from surefoot.rig.scene import versions

FORMATS = ("blend", "glb", "gltf", "fbx", "bvh")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and links")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def clip(tmp_path):
    return save(tmp_path / "clip.bvh", walking_biped(length=2))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bad_file_gets_one_line_with_its_cause(kind, tmp_path):
    rig = walking_biped(length=1)
    whole, bad = save(tmp_path / f"whole.{kind}", rig).read_bytes(), tmp_path / f"bad.{kind}"
    other = save(tmp_path / f"other.{'glb' if kind == 'fbx' else 'fbx'}").read_bytes()
    assert "does not exist" in refusal("plant", bad)
    for content, cause in (
        (b"", "is empty"),
        (whole[:40], "cut off"),
        (whole[: len(whole) // 2], "cut off"),
        (whole[:-400], "cut off"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not a"),
        (other, "Rename it"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
    ):
        bad.write_bytes(content)
        before, line = contents(tmp_path), refusal("plant", bad, "-o", tmp_path / "new" / "out.glb")
        assert cause in line and line.count(bad.name) == 1 and contents(tmp_path) == before


def test_other_things_that_are_no_clip(tmp_path, clip):
    (tmp_path / "notes.txt").write_text("walk")
    (tmp_path / "text.fbx").write_text("; FBX 7.4.0 project file\n")
    (tmp_path / "list.gltf").write_text('{"a": 1}')
    (tmp_path / "void").mkdir()
    save(tmp_path / "parts.gltf"), (tmp_path / "parts.bin").unlink()
    whole = save(tmp_path / "noise.glb").read_bytes()
    (tmp_path / "noise.glb").write_bytes(whole[:20] + b"?" * (len(whole) - 20))
    bpy.ops.wm.save_as_mainfile(filepath=str(packed := tmp_path / "packed.blend"), compress=True, copy=True)
    report("check", packed)
    packed.write_bytes(packed.read_bytes()[: packed.stat().st_size // 2])
    hill_file(tmp_path / "hill.glb")
    for name, cause in (
        ("notes.txt", "does not read"),
        ("text.fbx", "ASCII" if bpy.app.version < (4, 5) else "damaged"),
        ("list.gltf", "not a glTF"),
        ("void", "holds no"),
        ("parts.gltf", "needs 'parts.bin'"),
        ("noise.glb", "damaged"),
        ("packed.blend", "cut off"),
        ("hill.glb", "no armature"),
    ):
        assert cause in refusal("check", tmp_path / name)
    assert "'" + str(tmp_path / "none.glb") + "' does not exist" in refusal(
        "plant", clip, "--ground", tmp_path / "none.glb"
    )
    assert "holds a clip" in refusal("plant", tmp_path / "clip.bvh", "--ground", clip)


@pytest.mark.parametrize(
    "words",
    [
        ("dance",),
        ("plant",),
        ("plant", "a.bvh", "--groun", "x"),
        ("check", "a.bvh", "--max-slide", "nan"),
        ("check", "a.bvh", "--max-slide=-1"),
        ("walk", "a.bvh", "--speed", "0"),
        ("walk", "a.bvh", "--distance", "1", "--cycle", "in-place"),
        ("plant", "a.bvh", "-o", "a.obj"),
        ("plant", "a.bvh", "-o", "a.glb", "--format", "fbx"),
        ("plant", "a.bvh", "--preview", "b.bvh"),
        ("plant", "a.bvh", "b.bvh", "-o", "out.glb"),
    ],
    ids=" ".join,
)
def test_a_bad_command_line_is_one_line_and_still_json(words):
    line, ran = refusal(*words), surefoot(*words, "--json")
    assert "does not exist" not in line and json.loads(ran.out)["error"] in line


UNTIDY = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "braces on the line": lambda text: re.sub(r"\s+\{", " {", text).encode(),
    "tight header": lambda text: text.replace("Frames: ", "frames:").replace("Frame Time: ", "Frame time:").encode(),
    "comment": lambda text: ("# made by a tool\n" + text).encode(),
}


def test_untidy_files_and_paths_give_the_result_of_a_clean_one(tmp_path, clip):
    folder = tmp_path / "Scène à 日本 [1]"
    folder.mkdir()
    for name, change in UNTIDY.items():
        (folder / f"{name} é.BVH").write_bytes(change(clip.read_text()))
    made = reports("plant", clip, "-o", folder / "résultat", folder)
    assert len(made) == len(UNTIDY) + 1
    assert len({Path(entry["output"]).read_bytes() for entry in made}) == 1
    assert (folder / "résultat" / "BOM é.BVH").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.thorough(keep=1)
def test_a_gltf_with_a_byte_order_mark_keeps_its_buffer_and_texture(encoding, tmp_path):
    folder = tmp_path / "100%25 scène"
    folder.mkdir()
    rig, material = walking_biped(length=2), bpy.data.materials.new("Painted")
    material.use_nodes = True
    paint, tree = material.node_tree.nodes.new("ShaderNodeTexImage"), material.node_tree
    paint.image = bpy.data.images.new("coat é", 4, 4)
    tree.links.new(paint.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    rig.children[0].data.materials[0] = material
    source = save(folder / "in é.gltf")
    report("plant", source, "-o", tmp_path / "clean.glb")
    source.write_text(source.read_text("utf-8"), encoding)
    report("plant", source, "-o", tmp_path / "marked.glb")
    assert (tmp_path / "marked.glb").read_bytes() == (tmp_path / "clean.glb").read_bytes()
    assert b"image/png" in (tmp_path / "marked.glb").read_bytes()


@pytest.mark.parametrize("kind", FORMATS[:4])
@pytest.mark.thorough(keep=1)
def test_upper_case_extensions_and_accents(kind, tmp_path):
    source = save(tmp_path / f"in.{kind}", walking_biped(length=2))
    report("plant", source, "-o", tmp_path / f"plain.{kind}")
    odd, out = source.rename(tmp_path / f"Mä rche.{kind.upper()}"), tmp_path / f"sortie é.{kind.upper()}"
    report("plant", odd, "-o", out)
    assert (
        furthest(joints(load(out.rename(out.with_suffix(f".{kind}")))), joints(load(tmp_path / f"plain.{kind}"))) < 1e-6
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (r"Frame Time: .*", "Frame Time: 0", "Frame Time of 0"),
        (r"Frames: \d+", "Frames: 999", "cut off after"),
        (r"(Frame Time: .*\n)\S+", r"\g<1>nan", "'nan' on line"),
        (r"(Frame Time: .*\n)\S+", r"\g<1>0,5", "decimal point"),
        (r"(Frame Time: .*\n)\S+", r"\1", "values on line"),
        (r"CHANNELS 3", "CHANNELS 4", "makes no sense at line"),
        (r"\}\nMOTION", "MOTION", "never closed"),
    ],
)
def test_a_bvh_that_makes_no_sense_says_where(clip, old, new, cause):
    clip.write_text(re.sub(old, new, clip.read_text(), count=1))
    with pytest.raises(SurefootError, match=cause):
        clean_bvh(clip)


def test_a_bvh_in_windows_encoding_or_with_too_many_frames_is_read(clip):
    clip.write_bytes(re.sub(r"Frames: \d+", "Frames: 5", clip.read_text().replace("head", "tête")).encode("cp1252"))
    found = report("inspect", clip)
    assert "tête" in found["armatures"][0]["bones"] and found["frame_end"] > 50 and "says 5" in found["warnings"][0]


def test_one_bad_file_does_not_stop_the_rest(tmp_path, clip):
    (tmp_path / "a.bvh").touch()
    (tmp_path / "z.bvh").write_bytes(clip.read_bytes())
    ran = surefoot("plant", tmp_path / "*.bvh", "-o", tmp_path / "out" / "{name}.glb", "--json")
    assert ran.code == 2 and [entry["status"] for entry in json.loads(ran.out)["files"]] == ["bad_input", "ok", "ok"]
    assert sorted(os.listdir(tmp_path / "out")) == ["clip.glb", "z.glb"]
    assert re.findall(r"\[[#-]+\] +\d+% (\d)/3", ran.err) == ["1", "2", "3"] and "2 fine, 1 bad" in ran.err


@posix
def test_an_input_is_replaced_only_when_asked(tmp_path, clip):
    hill = hill_file(tmp_path / "hill.glb")
    (tmp_path / "link.bvh").symlink_to(clip), os.link(clip, tmp_path / "same.bvh")
    (tmp_path / "clip_planted.bvh").write_bytes(clip.read_bytes())
    before = contents(tmp_path)
    for output in (clip, tmp_path, tmp_path / "x" / ".." / "clip.bvh", tmp_path / "link.bvh", tmp_path / "same.bvh"):
        assert "--overwrite" in refusal("plant", clip, "-o", output)
    assert "would replace" in refusal("plant", clip, "--ground", hill, "-o", hill, "--overwrite")
    assert "would replace" in refusal("plant", clip, tmp_path / "clip_planted.bvh")
    assert contents(tmp_path) == before

    clip.chmod(0o640)
    report("plant", tmp_path / "link.bvh", "--ground", hill, "--overwrite")
    assert clip.read_bytes() != before[clip] and stat.S_IMODE(clip.stat().st_mode) == 0o640
    assert (tmp_path / "link.bvh").is_symlink() and contents(tmp_path).keys() == before.keys()


def test_a_linked_library_is_an_input_too_and_stays_linked(tmp_path):
    library = hill_file(tmp_path / "library.blend")
    reset()
    walking_biped(length=2)
    with bpy.data.libraries.load(str(library), link=True) as (_, taken):
        taken.objects = ["Ground"]
    bpy.context.scene.collection.objects.link(taken.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.file.make_paths_relative(), bpy.ops.wm.save_mainfile()
    assert "a file that the input uses" in refusal("plant", tmp_path / "shot.blend", "-o", library)
    report("plant", tmp_path / "shot.blend", "--ground", "Ground", "-o", tmp_path / "deep" / "er" / "out.blend")
    assert len(load(tmp_path / "deep" / "er" / "out.blend").surefoot.plant.ground.data.vertices) > 100


def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path, clip):
    assert "cannot be written" in refusal("plant", clip, "-o", clip / "out.glb")


@pytest.mark.every_blender
def test_no_embedded_script_runs(tmp_path):
    rig, flag = walking_biped(length=2), tmp_path / "ran"
    script = bpy.data.texts.new("rig_ui.py")
    script.write(f"open({str(flag)!r}, 'w')")
    script.use_module = True
    ground = grounds.rough(10)
    for ob in (rig, ground):
        ob.driver_add("empty_display_size").driver.expression = f"len(open({str(flag)!r}, 'w').name)"
    for name in ("in.blend", "hill.blend"):
        save(tmp_path / name)
    flag.unlink(missing_ok=True)
    made = report("plant", tmp_path / "in.blend", "--ground", tmp_path / "hill.blend", "-o", tmp_path / "out.fbx")
    assert not flag.exists() and any("not run" in warning for warning in made["warnings"])
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "in.blend"), use_scripts=True)
    assert flag.exists()  # the trap does work
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "hill.blend"), use_scripts=False)


@pytest.fixture
def saboteur(tmp_path, monkeypatch, own_worker):
    """Makes the worker run a line of Python, on files named bad.*, just after one of its steps."""

    def sabotage(step, line):
        command = worker_process.worker_command()
        script = tmp_path / "saboteur.py"
        script.write_text(
            "import os, runpy, time\n"
            f"worker = runpy.run_path({command[-1]!r})\n"
            "task_run = worker['_load']('cli.task_run')\n"
            f"home = worker['_load']('cli.results') if {step!r} == 'export' else task_run\n"
            f"real, opened = home.{step}, task_run.carry_out\n"
            "def carry_out(options, places, tell):\n"
            "    task_run.bad = os.path.basename(places['inputs'][0]).startswith('bad')\n"
            "    return opened(options, places, tell)\n"
            "def step(*given):\n"
            "    result = real(*given)\n"
            f"    if task_run.bad: {line}\n"
            "    return result\n"
            f"home.{step}, task_run.carry_out = step, carry_out\n"
            "try: worker['serve']()\n"
            "finally: os._exit(1)\n"
        )
        monkeypatch.setattr(worker_process, "worker_command", lambda: [*command[:-1], str(script)])

    return sabotage


@pytest.mark.parametrize(
    ("step", "line", "code", "cause"),
    [
        ("Document", "os._exit(139)", 2, "crashed on reading"),
        ("export", "os._exit(139)", 3, "crashed while writing"),
        ("export", "time.sleep(999)", 3, "after 15 s, while writing"),
        ("export", "1 / 0", 3, "ZeroDivisionError"),
    ],
)
@pytest.mark.thorough(keep=1)
def test_a_crash_or_hang_costs_one_file_and_no_old_output(step, line, code, cause, saboteur, tmp_path, clip):
    saboteur(step, line)
    (bad := tmp_path / "bad.bvh").write_bytes(clip.read_bytes())
    (old := tmp_path / "bad_planted.bvh").write_text("yesterday's")
    before = contents(tmp_path)
    first, second = reports("plant", bad, clip, "--timeout", 15 if "sleep" in line else 300, code=code)
    assert cause in first["error"] and first["output"] is None and second["status"] == "ok"
    assert contents(tmp_path).keys() - before.keys() == {tmp_path / "clip_planted.bvh"}
    assert old.read_text() == "yesterday's"


@posix
def test_being_told_to_stop_leaves_nothing_half_written(saboteur, tmp_path, clip):
    saboteur("export", f"os.kill({os.getpid()}, {int(signal.SIGTERM)}); time.sleep(999)")
    before = contents(tmp_path) | {(bad := tmp_path / "bad.bvh"): clip.read_bytes()}
    bad.write_bytes(clip.read_bytes())
    assert reports("plant", bad, clip, code=130) == [] and contents(tmp_path) == before


@pytest.mark.every_blender
def test_the_real_process_exits_with_its_code_and_prints_json_alone(tmp_path, clip):
    for words, code in (((clip,), 0), ((clip, "--max-slide", "0"), 1), ((tmp_path / "none.bvh",), 2)):
        ran = subprocess.run([*program(), "check", *words, "--json"], capture_output=True, timeout=120, check=False)
        assert ran.returncode == code == json.loads(ran.stdout)["exit_code"]


@posix
def test_a_terminal_gets_a_bar_that_moves(clip):
    import pty

    screen, terminal = pty.openpty()
    subprocess.run([*program(), "plant", clip], stdout=subprocess.DEVNULL, stderr=terminal, timeout=120, check=True)
    time.sleep(0.1)
    shares = [int(share) for share in re.findall(rb"\r\[[#-]+\] +(\d+)%", os.read(screen, 65536))]
    os.close(screen), os.close(terminal)
    assert len(shares) > 3 and shares == sorted(shares)


def test_a_folder_can_be_run_again(tmp_path, clip):
    for _ in range(2):
        assert report("plant", tmp_path)["output"] == str(tmp_path / "clip_planted.bvh")


def test_a_name_that_another_clip_has_is_refused(tmp_path):
    add_clip(walking_biped(length=1), "Nod", "head", (1, 9))
    source = save(tmp_path / "in.blend")
    assert "already has a clip named 'Nod'" in refusal("plant", source, "--name", "Nod")
    assert "already has a clip named 'Walk'" in refusal("plant", source, "--name", "Walk")


def with_a_hidden_collider(path):
    walking_biped(length=2)
    empty((0, 0, 0), "Collider").hide_viewport = True
    return save(path.with_suffix(".fbx"))


def with_a_second_scene(path):
    walking_biped(length=2)
    bpy.data.scenes.new("Spare").collection.objects.link(bpy.data.objects.new("Far Away", None))
    load(save(path.with_suffix(".glb")))
    if bpy.data.objects["Far Away"].visible_get():
        pytest.skip("this Blender's importer merges a glTF's scenes")
    return path.with_suffix(".glb")


def with_a_finer_clip(path):
    rig = creatures.biped()
    animate(rig.pose.bones["head"], "location", range(1, 21), [(0, 0, frame / 99) for frame in range(20)])
    rig.animation_data.action.name = "Calm"
    add_clip(rig, "Shake", "head", (1, 2))
    for curve in versions.all_curves(bpy.data.actions["Shake"]):
        for step in range(1, 10):
            curve.keyframe_points.insert(1 + step / 2, curve.evaluate(1) + step % 2 / 10)
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"
    bpy.ops.export_scene.gltf(filepath=str(path.with_suffix(".glb")), export_force_sampling=False)
    return path.with_suffix(".glb")


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (with_a_hidden_collider, "left out: 'Collider'"),
        (with_a_second_scene, "left out: 'Far Away'"),
        (with_a_finer_clip, "'Shake' goes from 48 to 24 fps"),
    ],
)
@pytest.mark.thorough(keep=1)
def test_what_an_output_would_lose_is_said_and_not_written_over(build, words, tmp_path):
    source = build(tmp_path / "in")
    content, clip = source.read_bytes(), ("--action", "Calm") * (build is with_a_finer_clip)
    assert report("walk", source, "--distance", 1, *clip)["warnings"] == []  # its own document keeps all
    assert words in report("walk", source, "--distance", 1, *clip, "--scale", 2)["warnings"][0]
    assert words in refusal("walk", source, "--distance", 1, *clip, "--scale", 2, "--overwrite")
    assert source.read_bytes() == content


def test_a_walk_does_not_take_the_place_of_a_capture(tmp_path):
    source = save(tmp_path / "in.bvh", walking_biped(length=2))
    assert "no room for the clip 'in'" in refusal("walk", source, "--overwrite")


@pytest.mark.parametrize(
    "words", ["bake --holds --start 0", "walk --cycle in-place --ground Floor", "walk --leader Cart --speed 2"]
)
def test_an_option_that_would_have_no_effect_is_refused(words, clip):
    assert f"{words.split()[-2]} has no effect with {words.split()[1]}" in refusal(*words.split(), clip)
