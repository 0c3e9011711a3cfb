"""Bones and their motion on arrays, by Blender's rules of inheritance, without Blender.

Arrays follow `maths`, with frames (F) last. Bones go by name, and "" stands for the armature itself.
"""
