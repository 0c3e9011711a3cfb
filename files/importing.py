"""Calls Blender's importers, and turns their failures into refusals."""

from __future__ import annotations

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import bpy

from ..errors import Code, SurefootError
from .formats import format_of


def last_words(error: Exception) -> str:
    """An operator's error holds a whole traceback. This is its cause alone."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    return re.sub(r"^(\w*Error: )+", "", lines[-1]).rstrip(".") if lines else type(error).__name__


def system_trouble(error: Exception) -> str:
    """Such as a full disk, which is no fault of a file's. An operator passes on only the words."""
    words = [os.strerror(code) for code in (errno.ENOSPC, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOMEM)]
    return "out of memory" if isinstance(error, MemoryError) else next((own for own in words if own in str(error)), "")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except SurefootError:
        raise
    except Exception as error:  # the parsers raise whatever the damage leads to
        if trouble := system_trouble(error):
            raise SurefootError(
                f"'{path}' could not be read: {trouble}. See to that, and run it again.", Code.BAD_FILE
            ) from error
        cause = last_words(error).rpartition(path.name)[2].strip(" :()'\"")  # Blender's words repeat the path
        detail = f" ({cause})" if re.search("[a-z]", cause) else ""
        newer = f", or from a Blender newer than {bpy.app.version_string}" * (format_of(path) == "blend")
        raise SurefootError(
            f"'{path}' is cut off or damaged{newer}{detail}. Export or copy it again.", Code.BAD_FILE
        ) from error


def empty_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def open_blend(path: Path) -> None:
    """Scripts in the file, and drivers that need Python, do not run."""
    with reading(path):
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
        for ob in bpy.context.view_layer.objects:
            if ob.mode == "EDIT":
                with bpy.context.temp_override(active_object=ob, object=ob):
                    bpy.ops.object.mode_set(mode="OBJECT")


def shown_scenes(path: Path) -> list[str]:
    """The names of the scenes that a .blend was saved showing. Appending does not tell them."""
    for name in ("blend_render_info", "_blend_render_info"):
        with suppress(ImportError, ValueError):  # it may not know a newer file
            return [scene for *_, scene in import_module(name).read_blend_rend_chunk(str(path))]
    return []


def import_bvh(path: Path, text: str, scale: float) -> None:
    """Add the skeleton that `text` describes, in the file's own axes and named after `path`."""
    with reading(path), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "clip.bvh"
        copy.write_text(text, encoding="utf-8")
        bpy.ops.import_anim.bvh(filepath=str(copy), axis_forward="Y", axis_up="Z", global_scale=scale)
    rig, name = bpy.context.object, path.stem.encode(errors="replace").decode()
    rig.name = rig.data.name = rig.animation_data.action.name = name
