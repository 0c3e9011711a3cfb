"""Renders the manual's pictures of the examples into docs/images, on the CPU."""

from pathlib import Path

import bpy
from mathutils import Vector

import surefoot
from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.examples.building import link
from surefoot.files.preview import render_preview

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def render(name: str, frame: int, eye: tuple[float, ...], centre: tuple[float, ...]) -> None:
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.camera, sun = link("Camera", bpy.data.cameras.new("Camera")), link("Sun", bpy.data.lights.new("Sun", "SUN"))
    scene.camera.location, sun.rotation_euler, sun.data.energy = eye, (0.7, 0.5, 0.3), 3
    scene.camera.rotation_euler = (Vector(centre) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.5, 0.6, 0.75)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 24, False
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = 720, 320, str(IMAGES / name)
    scene.render.image_settings.color_mode, scene.view_settings.view_transform = "RGB", "Standard"
    bpy.ops.render.render(write_still=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
surefoot.register()
try:
    ground = grounds.rough()
    for make, x, start in (
        (creatures.biped, -1.2, 0.6),
        (creatures.quadruped, 0, -1.6),
        (creatures.crawler, 0.9, -0.1),
    ):
        rig = make()
        rig.surefoot.walk.ground, rig.surefoot.walk.path = ground, grounds.path([(x, start, 0), (x, -9, 0)])
        api.walk(rig)
    render("walkers.png", 78, (7.5, -5.5, 1.9), (0, -2.9, 0.6))
    api.add_example("STAIRS")
    rig = bpy.context.object
    frames = (45, 140)  # on the flight
    render_preview(rig, {rig.surefoot.plant.ground}, set(), frames, IMAGES / "preview.png", lambda _done: None)
finally:
    surefoot.unregister()
