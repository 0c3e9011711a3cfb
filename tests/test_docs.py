"""The manual's links lead somewhere, its samples run, and it names every flag and function."""

import re
import runpy
import shlex
from pathlib import Path

import bpy
import pytest
from command import SHARED_WORKER, hill_file, reset, save, surefoot, walking_biped
from interface import flags
from kit import empty

from surefoot import api
from surefoot.examples import creatures, grounds

ROOT = Path(__file__).resolve().parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TUTORIAL = ROOT / "docs/tutorial.md"


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def samples(language):
    found = [(page, blocks(language, page)) for page in PAGES if page != TUTORIAL]
    return [pytest.param(sample, id=f"{page.stem}{index}") for page, own in found for index, sample in enumerate(own)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for link, heading in re.findall(r"\]\(([^)#:]+)(?:#([^)]*))?\)", PAGES[page]):
        assert (page.parent / link).exists(), link
        assert not heading or f"# {heading.replace('-', ' ')}\n" in PAGES[(page.parent / link).resolve()].lower(), (
            heading
        )


def test_every_page_and_picture_is_linked_and_every_sample_is_of_a_kind_that_is_run():
    everything = "".join(PAGES.values())
    assert [page.name for page in list(PAGES)[1:] if f"(docs/{page.name})" not in PAGES[ROOT / "README.md"]] == []
    assert [image.name for image in ROOT.glob("docs/images/*") if f"images/{image.name})" not in everything] == []
    assert set(re.findall(r"^```(.*)", everything, re.MULTILINE)[::2]) == {
        "python",
        "sh",
        "bash",
    }  # test_libraries.py runs the last


def test_every_flag_and_function_is_in_the_manual():
    named = set(re.findall(r"[-\w]+", PAGES[ROOT / "docs/command-line.md"] + PAGES[ROOT / "docs/api.md"]))
    wanted = {line.split()[2] for line in flags() if " --" in line} | {name for name in api.__all__ if name.islower()}
    assert wanted - named == set()


@pytest.mark.skipif(bpy.app.version[:2] != (4, 5), reason="the reference is written with bpy 4.5")
def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "tools/write_reference.py"))["pages"]()
    assert written and [page.name for page, text in written.items() if PAGES[page] != text] == [], (
        "Run: uv run tools/write_reference.py"
    )


@pytest.mark.parametrize("sample", samples("python"))
def test_python_samples_run(sample):
    rig, _, _ = creatures.biped(), grounds.winding(4), grounds.rough(30)
    exec(sample, {} if "import bpy" in sample else {"rig": rig, "api": api})
    assert (
        any(ob.animation_data for ob in bpy.data.objects if ob == rig or ob.surefoot.chains)
        or rig.pose.bones["hips"].location.length > 0.1
    )


@pytest.fixture
def worker_in_tmp_path(tmp_path, monkeypatch):
    """The samples have relative paths, and a worker stays in the folder that it started in."""
    monkeypatch.chdir(tmp_path)
    SHARED_WORKER.stop()
    yield
    SHARED_WORKER.stop()


@pytest.mark.parametrize("sample", samples("sh"))
def test_commands_run(sample, tmp_path, worker_in_tmp_path):
    (tmp_path / "clips").mkdir()
    rig = walking_biped(slide=0.1)
    for name in ("clip.bvh", "hero.glb", "clips/a.fbx", "clips/b.bvh"):
        save(tmp_path / name, rig)
    hill_file(tmp_path / "hill.glb")
    reset()
    creatures.biped(), empty((0.4, -0.3, 1.2), "Cup"), save(tmp_path / "shot.blend")
    for line in sample.splitlines():
        words = shlex.split(line.removeprefix("pip install uv && "), comments=True)
        if "surefoot" in words[:3]:
            ran = surefoot(*words[words.index("surefoot") + 1 :])
            assert ran.code == 0, (line, ran.err)
        else:  # the project's own tools, which would run these tests again or take minutes
            assert " ".join(words[:3]) in (ROOT / ".ci/run").read_text(), line


def test_the_tutorial_makes_its_shot(worker_in_tmp_path):
    (get_hero, check_export), (script,) = blocks("sh", TUTORIAL), blocks("python", TUTORIAL)
    assert surefoot(*shlex.split(get_hero)[1:]).code == 0
    made = {}
    exec(script, made)
    assert made["second_walk"].carried[0] in ("'arm.R'", "'forearm.R'") and not made["second_walk"].not_carried
    assert made["pick_up"].worst_gap < 0.001 and not made["pick_up"].warnings
    assert surefoot(*shlex.split(check_export)[1:]).code == 0
