"""Whole files in and out, through Blender's own importers and exporters. Opening one replaces the scene.

`formats` and `bvh_text` need no Blender.
"""
