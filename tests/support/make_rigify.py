"""Saves a generated Rigify rig. The last two arguments are the metarig's name and the .blend to write."""

import os
import sys

import bpy

metarig, path = sys.argv[-2:]
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.preferences.addon_enable(module="rigify")
getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.ops.wm.save_as_mainfile(filepath=path)
os._exit(0)  # the bpy wheel can hang at exit
