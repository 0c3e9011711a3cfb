"""Options that were given, but can have no effect. None is passed over in silence."""

from __future__ import annotations

from argparse import Namespace

from ..errors import Code, Notice
from ..files.document import Document
from ..files.formats import USD


def idle_options(options: Namespace, document: Document, kind: str) -> list[Notice]:
    """For that file, and an output of the format `kind`, if any."""

    def given(name: str) -> bool:
        return bool(getattr(options, name, None))

    is_model, follows = kind in ("glb", "gltf", "fbx", *USD), options.command == "bake" or given("leader")
    is_imported = document.format != "blend"
    reasons = [
        ("--only-result", given("only_result") and kind == "blend", "a .blend keeps all its actions"),
        ("--only-result", given("only_result") and kind == "bvh", "a .bvh holds only one clip"),
        ("--deform-only", given("deform_only") and not is_model, f"a .{kind} keeps all its bones"),
        ("--deform-only", given("deform_only") and is_model and is_imported, "all imported bones count as deforming"),
        ("--keep-ground", given("keep_ground") and kind == "bvh", "a .bvh holds no meshes"),
        (
            "--keep-ground",
            given("keep_ground") and is_model and is_imported and not given("ground"),
            "there is no --ground",
        ),
        ("--with", given("prop_clips") and not follows, "the walk follows no --leader"),
        ("--replace", given("replace") and is_imported, "only a .blend holds older results"),
    ]
    notices = [
        Notice(f"{flag} has no effect, as {why}", Code.OPTION_IGNORED) for flag, is_idle, why in reasons if is_idle
    ]
    if given("reduce") and kind != "blend":
        notices.append(Notice(f"--reduce saves no keys, as a .{kind} is keyed on every frame", Code.OPTION_IGNORED))
    return notices + [
        Notice(f"{flag} was given twice, and only the last counts", Code.OPTION_IGNORED) for flag in options.repeated
    ]
