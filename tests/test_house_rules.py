"""Rules of the tree itself."""

import ast
import tomllib
from pathlib import Path

import bpy
import pytest

import surefoot
from surefoot import api, operators
from surefoot.rig.settings import objects as settings

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    "errors",
    "progress",
    "maths",
    "solvers",
    "skeleton",
    "locomotion",
    "rig",
    "examples",
    "api",
    "files",
    "cli",
    "operators",
    "panels",
]
SOURCES = sorted([*ROOT.glob("*.py"), *(path for layer in LAYERS for path in (ROOT / layer).rglob("*.py"))])
HOST = {"bpy", "mathutils", "gpu", "gpu_extras", "bpy_extras", "blf"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from ((node.level, name.partition(".")[0]) for name in names)


@pytest.mark.parametrize("layer", LAYERS[2:])
def test_imports_point_one_way(layer):
    for path in (ROOT / layer).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for level, name in imports(path):
            assert name != "surefoot", path
            assert level < depth or name == "__version__" or LAYERS.index(name) < LAYERS.index(layer), path
            assert level or name not in HOST or LAYERS.index(layer) >= LAYERS.index("rig"), path


def test_every_property_and_operator_has_a_tooltip():
    kinds = [cls.bl_rna for cls in settings.CLASSES]
    kinds += [getattr(bpy.ops.surefoot, cls.bl_idname.partition(".")[2]).get_rna_type() for cls in operators.CLASSES]
    assert all(kind.description for kind in kinds[len(settings.CLASSES) :])
    for prop in (prop for kind in kinds for prop in kind.properties if prop.is_runtime):
        assert prop.description, prop.identifier
        if prop.type == "FLOAT" and not prop.is_hidden:
            assert prop.subtype != "NONE" or prop.unit != "NONE", prop.identifier
        if prop.type == "ENUM":
            assert all(item.description for item in prop.enum_items), prop.identifier


def test_every_operator_has_an_api_function():
    assert all(callable(getattr(api, cls.bl_idname.partition(".")[2])) for cls in operators.CLASSES)


def test_the_package_lists_every_folder_and_has_the_manifests_version():
    project, manifest = (
        tomllib.loads((ROOT / name).read_text()) for name in ("pyproject.toml", "blender_manifest.toml")
    )
    assert project["project"]["version"] == manifest["version"] == surefoot.__version__
    folders = {".".join(("surefoot", *path.relative_to(ROOT).parent.parts)) for path in SOURCES}
    assert set(project["tool"]["setuptools"]["packages"]) == folders


def test_every_refusal_and_warning_names_its_code():
    made = [
        (path.name, node)
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("SurefootError", "Notice"))
    ]
    assert len(made) > 200 and [(name, call.lineno) for name, call in made if len(call.args) != 2] == []
