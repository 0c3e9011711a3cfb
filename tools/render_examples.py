"""Renders the manual's pictures of the examples into docs/images, on the CPU.

Usage: uv run --group pictures tools/render_examples.py
"""

import tempfile
from pathlib import Path

import bpy
from mathutils import Vector
from PIL import Image

import surefoot
from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.examples.building import link
from surefoot.files.preview import render_preview

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"

FILM_SIZE = (600, 300)
FILM_FRAMES = range(6, 200, 2)  # no walker is in view at either end, so the film loops
COVER_FRAME = 100  # the film starts here, as some viewers show only its first picture
FILM_COLOURS = 64
# Each walker's builder, the X of its lane, the Y that it starts from, and its speed.
WALKERS = (
    (creatures.biped, -0.9, 0.2, 1.35),
    (creatures.quadruped, 0.0, -0.9, 1.45),
    (creatures.crawler, 0.7, 0.6, 1.15),
)


def start_afresh() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def stage_walkers() -> None:
    ground = grounds.rough()
    for build, lane, start, speed in WALKERS:
        rig = build()
        walk = rig.surefoot.walk
        walk.ground, walk.path, walk.speed = ground, grounds.path([(lane, start, 0), (lane, -9.5, 0)]), speed
        api.walk(rig)


def add_sun(rotation: tuple[float, ...], energy: float, casts_shadow: bool) -> None:
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler, sun.data.energy, sun.data.angle, sun.data.use_shadow = rotation, energy, 0, casts_shadow


def set_camera_and_light(eye: tuple[float, ...], centre: tuple[float, ...]) -> None:
    scene = bpy.context.scene
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location = eye
    scene.camera.rotation_euler = (Vector(centre) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.5, 0.6, 0.75)
    # Light from the sky is noisy, and noise makes a GIF large. A second sun fills the shadows instead.
    scene.world.cycles_visibility.diffuse = scene.world.cycles_visibility.glossy = False
    add_sun((0.7, 0.5, 0.3), 2.8, casts_shadow=True)
    add_sun((0, 0.9, 0.2), 2.0, casts_shadow=False)
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 8, False, 0
    scene.cycles.use_light_tree = False
    scene.render.resolution_x, scene.render.resolution_y = FILM_SIZE
    scene.render.dither_intensity, scene.view_settings.view_transform = 0, "Standard"


def render_frame(frame: int, scratch: Path) -> Image.Image:
    bpy.context.scene.frame_set(frame)
    bpy.context.scene.render.filepath = str(scratch)
    bpy.ops.render.render(write_still=True)
    with Image.open(scratch) as picture:
        return picture.convert("RGB")


def render_film(output: Path) -> None:
    cover = FILM_FRAMES.index(COVER_FRAME)
    frames = [*FILM_FRAMES[cover:], *FILM_FRAMES[:cover]]
    with tempfile.TemporaryDirectory() as folder:
        pictures = [render_frame(frame, Path(folder) / "frame.png") for frame in frames]
    # With one palette and no dithering the ground is the same in every picture, and is stored once.
    palette = pictures[0].quantize(FILM_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    milliseconds = 1000 * FILM_FRAMES.step / bpy.context.scene.render.fps
    first.save(output, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=True)


def render_stairs(output: Path) -> None:
    api.add_example("STAIRS")
    rig = bpy.context.object
    frames = (45, 140)  # on the flight
    render_preview(rig, {rig.surefoot.plant.ground}, set(), frames, output, lambda _done: None)


if __name__ == "__main__":
    start_afresh()
    surefoot.register()
    try:
        stage_walkers()
        set_camera_and_light(eye=(7.2, -4.2, 1.9), centre=(0, -4.2, 0.75))
        render_film(IMAGES / "walkers.gif")
        start_afresh()
        render_stairs(IMAGES / "preview.png")
    finally:
        surefoot.unregister()
