"""What an imported file holds that its output will not."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import bpy

from ..errors import Code, Notice
from ..jobs.report import count_text, names_text
from ..rig.scene.evaluation import scene_fps
from . import usd
from .document import Document
from .exporting import model_objects
from .fbx.original import FbxOriginal
from .formats import ONE_CLIP, USD, format_of
from .gltf.original import GltfOriginal
from .original import AT_THE_TOP
from .takes import Result

_ANY_INFLUENCES = Counter(["the bone influences after the fourth"])
# What Blender's importers leave behind, and so no .blend has.
_NOT_IMPORTED = ("the tangents", "the copyright", "constraint", "animation layer", "the names of", "the scale channels")
_KNOWN_EXTENSIONS = ("the extension KHR_materials", "the extension KHR_texture", "the extension EXT_mesh_gpu")


def losses_on_export(document: Document, result: Result, kind: str, replaces_input: bool) -> list[Notice]:
    """Those that Blender's exporter of the format `kind` would cause. Each is a sentence without its full stop."""
    if kind == "blend" or document.format == "blend":
        return []
    found = []
    if kind in ONE_CLIP and (replaces_input or kind in USD):
        found += [
            f"A {'USD' if kind in USD else 'BVH'} has no room for the clip '{clip.name}' too" for clip in result.others
        ]
    if replaces_input and document.format != "bvh" and document.original is None:
        found.append("Surefoot cannot tell what Blender's importer left out of this kind of file")
    if kind != "bvh":
        fps = scene_fps(document.scene)
        found += [
            f"The clip '{clip.name}' goes from {rate:.5g} to {fps:.5g} fps, unless you give --fps {rate:.5g}"
            for clip in result.others
            if (rate := document.rate_of(clip)) > 1.01 * fps and kind not in ONE_CLIP
        ]
        kept = model_objects(document.scene, result) | result.helpers
        if hidden := {ob for scene in bpy.data.scenes for ob in scene.objects} - kept:
            found.append(
                f"What is hidden or in another scene is left out: {names_text(sorted(ob.name for ob in hidden))}"
            )
    return [Notice(what, Code.DATA_LOST) for what in found]


def missing_from(document: Document, output: Path) -> list[Notice]:
    """What the input held, beside what the written file holds."""
    held, kind = document.contents, format_of(output)
    if kind in ("glb", "gltf"):
        kept = GltfOriginal(output).contents()
    elif kind == "fbx":
        kept = FbxOriginal(output).contents() + _ANY_INFLUENCES
    elif kind == "bvh":  # nobody expects more than a skeleton of it
        kept = Counter() if document.format == "bvh" else held.copy()
    else:
        kept = Counter({name: count for name, count in held.items() if _is_imported(name)})
        if kind in USD and (counted := usd.contents_of(output)):
            kept = Counter({name: counted[name] if name in usd.COUNTED else count for name, count in kept.items()})
            del kept["the animation of materials and other properties"]
    if not (document.original and kind in document.original.formats):
        kept[AT_THE_TOP] = 1  # each format has its own habits
    lost = [name if name.startswith("the ") else count_text(count, name) for name, count in (held - kept).items()]
    return [Notice(f"The output lacks {', '.join(lost)}", Code.DATA_LOST)] if lost else []


def _is_imported(name: str) -> bool:
    if name.startswith("the extension"):
        return name.startswith(_KNOWN_EXTENSIONS)
    return not name.startswith(_NOT_IMPORTED)
