import bpy

bpy.ops.surefoot.use_preset(preset="SNEAK")
