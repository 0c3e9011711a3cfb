"""What an imported file holds that its output will not."""

from __future__ import annotations

import bpy

from ..errors import Code, Notice
from ..jobs.report import names_text
from ..rig.scene.evaluation import scene_fps
from .document import Document
from .exporting import model_objects
from .takes import Result


def losses(document: Document, result: Result, kind: str, replaces_input: bool) -> list[Notice]:
    """For an output of the format `kind`. Each is a sentence without its full stop."""
    if kind == "blend" or document.format == "blend":
        return []
    if kind == "bvh":
        return [
            Notice(f"A BVH has no room for the clip '{clip.name}' too", Code.DATA_LOST)
            for clip in result.others
            if replaces_input
        ]
    fps = scene_fps(document.scene)
    found = [
        Notice(
            f"The clip '{clip.name}' goes from {rate:.5g} to {fps:.5g} fps, unless you give --fps {rate:.5g}",
            Code.DATA_LOST,
        )
        for clip in result.others
        if (rate := document.rate_of(clip)) > 1.01 * fps
    ]
    kept = model_objects(document.scene, result) | result.helpers
    hidden = {ob for scene in bpy.data.scenes for ob in scene.objects} - kept
    names = names_text(sorted(ob.name for ob in hidden))
    return found + [Notice(f"What is hidden or in another scene is left out: {names}", Code.DATA_LOST)] * bool(hidden)
