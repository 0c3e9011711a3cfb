"""Rules of the tree itself."""

import ast
import sys
import tomllib
from collections import Counter
from pathlib import Path

import bpy
import pytest

import surefoot
from surefoot import api, operators
from surefoot.rig.settings import objects as settings

ROOT = Path(__file__).resolve().parents[1]


# From the bottom up. Each may import those before it.
LAYERS = [
    *("errors", "progress", "remembering", "maths", "solvers", "skeleton", "locomotion"),
    *("rig", "examples", "jobs", "api", "files", "cli", "operators", "panels"),
]
ENTRY_POINTS = ["__init__", "__main__", "registration"]
NOT_MODULES = ("tests", "tools", "benchmarks", "build", "dist", "presets")  # presets are run by Blender, not imported
SOURCES = [
    path
    for top in sorted(ROOT.glob("[!.]*"))
    for path in ([top] if top.suffix == ".py" else sorted(top.rglob("*.py")))
    if top.name not in NOT_MODULES
]


def layer_of(path):
    return path.relative_to(ROOT).with_suffix("").parts[0]


def imports(path):
    """The layers, and the outside packages, that a file imports."""
    package, layers, outside = path.relative_to(ROOT).parts[:-1], set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            outside |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            outside.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            above = [*package[: len(package) - node.level + 1], *(node.module.split(".") if node.module else [])]
            layers |= {[*above, alias.name][0] for alias in node.names} - {"__version__"}
    return layers, outside


def test_every_source_file_is_in_a_layer():
    assert {layer_of(path) for path in SOURCES} == {*LAYERS, *ENTRY_POINTS}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    allowed, on_arrays = set(LAYERS[: LAYERS.index(layer) + 1]), LAYERS.index(layer) < LAYERS.index("rig")
    for path in [path for path in SOURCES if layer_of(path) == layer]:
        layers, outside = imports(path)
        assert layers <= allowed and "surefoot" not in outside, path
        assert not on_arrays or outside <= {"numpy", *sys.stdlib_module_names}, path


def test_the_api_only_re_exports():
    statements = ast.parse((ROOT / "api.py").read_text(encoding="utf-8")).body
    assert {type(node) for node in statements} == {ast.Expr, ast.ImportFrom, ast.Assign}


def test_no_folder_is_crowded():
    assert max(Counter(path.parent for path in SOURCES).values()) <= 22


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
