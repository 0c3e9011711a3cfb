"""Renders a strip of frames, or a short film, with a camera that keeps abreast of the character."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ..errors import Code, SurefootError
from ..maths.signals import smooth_ends
from ..maths.vectors import Array, Z, apply, flat, norm
from ..rig.keys.tracks import Track
from ..rig.keys.writer import KeyWriter
from ..rig.scene.channels import Place
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.skin import belongings
from ..rig.scene.surfaces import world_triangles
from ..rig.settings.access import settings_of
from .formats import format_of
from .importing import last_words
from .studio import studio
from .timing import set_fps
from .upright import joints_in_world

TILES, TILE = (4, 2), (320, 280)  # across and down, and each one's pixels
FILM, FILM_FPS, MOST_FILM_FRAMES = (480, 320), 30, 240


def render_preview(
    rig: Object,
    ground: set[Object],
    guides: set[Object],
    span: tuple[int, int],
    path: Path,
    progress: Callable[[float], object],
) -> None:
    """A .png is a strip of the frames `span`. An .mp4 plays them at their own speed, with fewer if there are many.

    `guides` are what the armature reaches for.
    """
    scene, count = bpy.context.scene, span[1] - span[0] + 1
    step = max(round(scene_fps(scene) / FILM_FPS), ceil(count / MOST_FILM_FRAMES), 1)
    frames = np.arange(span[0], span[1] + 1.0, step)
    joints = joints_in_world(scene, rig, frames)[:, _shown(rig)]
    size = float(np.median(norm(np.ptp(joints, axis=1)))) or rig.dimensions.length or 1.0
    try:
        with studio(rig, ground, guides, joints, size) as stage:
            _follow(stage, rig, joints, frames, size, scene_fps(scene) / step)
            _label_frames(stage)
            if format_of(path) == "mp4":
                _film(stage, frames, step, path, progress)
            else:
                _strip(stage, frames, path, progress)
    except RuntimeError as error:
        raise SurefootError(
            f"Blender could not render the preview: {last_words(error)}. Leave out --preview.", Code.CANNOT_WRITE
        ) from error


def _shown(rig: Object) -> list[int] | slice:
    """The bones to keep in view. A root may stay behind."""
    return [index for index, bone in enumerate(rig.pose.bones) if bone.bone.use_deform and bone.parent] or slice(None)


def _follow(stage: Scene, rig: Object, joints: Array, frames: Array, size: float, fps: float) -> None:
    """From one side, a little ahead and above."""
    middle = (joints.min(1) + joints.max(1)) / 2
    middle = smooth_ends(middle, min(0.7 * fps, len(frames) - 2)) if len(frames) > 3 else middle
    travel = flat(middle - middle[:, :1])
    ahead = travel[:, [norm(travel).argmax()]]
    if norm(ahead)[0] < 0.5 * size:
        facing = np.array(settings_of(rig).body.forward)[:, None]
        ahead = flat(apply(np.array(rig.matrix_world, float)[:3, :3, None], facing))
    x, y, _ = ahead[:, 0] / norm(ahead)[0] if norm(ahead)[0] > 1e-6 * size else (0, -1, 0)
    away = Vector((0.4 * x + y, 0.4 * y - x, 0.36)).normalized()
    camera: Any = stage.camera
    camera.rotation_euler = away.to_track_quat("Z", "Y").to_euler()
    camera.data.sensor_fit, camera.data.angle_y = "VERTICAL", 0.45
    camera.data.clip_start, camera.data.clip_end = 0.05 * size, 200 * size
    reach = np.percentile(norm(joints - middle[:, None]).max(0), 90) + 0.14 * size
    reach = max(reach, min(_skin_reach(rig), 1.5 * size))
    with KeyWriter(camera, recorded=False) as writer:
        place = middle - Z * 0.02 * size + np.array(away)[:, None] * reach / np.tan(0.45 / 2)
        writer.write(Track(Place(camera), "location", frames, place))


def _skin_reach(rig: Object) -> float:
    """How far the skin goes from the middle of the joints; a head or tail may lie well beyond the last of them."""
    scene = bpy.context.scene
    joints = joints_in_world(scene, rig, np.array([float(scene.frame_current)]))[:, _shown(rig), 0]
    points = world_triangles(bpy.context.evaluated_depsgraph_get(), belongings(rig))[0].T
    return 1.1 * float(norm(points - (joints.min(1) + joints.max(1))[:, None] / 2).max(initial=0))


def _label_frames(stage: Scene) -> None:
    render = stage.render
    for name in (prop.identifier for prop in render.bl_rna.properties if prop.identifier.startswith("use_stamp")):
        setattr(render, name, name in ("use_stamp", "use_stamp_frame", "use_stamp_labels"))


def _render(stage: Scene, **options: Any) -> None:
    with bpy.context.temp_override(scene=stage, view_layer=stage.view_layers[0]):
        bpy.ops.render.render(**options)


def _strip(stage: Scene, frames: Array, path: Path, progress: Callable[[float], object]) -> None:
    (across, down), (width, height), tiles = TILES, TILE, []
    stage.render.resolution_x, stage.render.resolution_y, stage.cycles.samples = width, height, 12
    # Golden steps keep the tiles from falling on the same phase of a gait.
    shares = (np.arange(across * down) + np.arange(across * down) * 0.618 % 1) / (across * down)
    with tempfile.TemporaryDirectory() as folder:
        for index, share in enumerate(shares.tolist()):
            progress(share)
            stage.frame_current, stage.render.filepath = int(frames[int(share * len(frames))]), f"{folder}/{index}.png"
            _render(stage, write_still=True)
            pixels = np.empty((height, width, 4), np.float32)
            tile: Any = bpy.data.images.load(stage.render.filepath)
            tile.pixels.foreach_get(pixels.ravel())
            tiles.append(pixels)
    rows = [np.concatenate(tiles[row * across :][:across], 1) for row in reversed(range(down))]
    image: Any = bpy.data.images.new("Strip", across * width, down * height)
    image.pixels.foreach_set(np.concatenate(rows).ravel())
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()


def _film(stage: Scene, frames: Array, step: int, path: Path, progress: Callable[[float], object]) -> None:
    render: Any = stage.render
    (render.resolution_x, render.resolution_y), stage.cycles.samples = FILM, 4
    stage.frame_start, stage.frame_end, stage.frame_step = int(frames[0]), int(frames[-1]), step
    set_fps(stage, scene_fps(stage) / step)
    if hasattr(render.image_settings, "media_type"):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format = "FFMPEG"
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"

    def rendered(scene: Scene, *_: object) -> None:
        progress((scene.frame_current - frames[0]) / (step * len(frames)))

    bpy.app.handlers.render_post.append(rendered)
    try:
        with tempfile.TemporaryDirectory() as folder:  # Blender reads braces and hashes in a path as templates
            render.filepath = f"{folder}/film.mp4"
            _render(stage, animation=True)
            shutil.copyfile(f"{folder}/film.mp4", path)
    finally:
        bpy.app.handlers.render_post.remove(rendered)
