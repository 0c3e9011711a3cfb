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
    reasons = {
        "--only-result": (given("only_result") and kind == "blend", "a .blend keeps all its actions"),
        "--deform-only": (given("deform_only") and not is_model, f"a .{kind} keeps all its bones"),
        "--keep-ground": (given("keep_ground") and kind == "bvh", "a .bvh holds no meshes"),
        "--with": (given("prop_clips") and not follows, "the walk follows no --leader"),
        "--replace": (given("replace") and document.format != "blend", "only a .blend holds older results"),
    }
    notices = [
        Notice(f"{flag} has no effect, as {why}", Code.OPTION_IGNORED)
        for flag, (is_idle, why) in reasons.items()
        if is_idle
    ]
    return notices + [
        Notice(f"{flag} was given twice, and only the last counts", Code.OPTION_IGNORED) for flag in options.repeated
    ]
