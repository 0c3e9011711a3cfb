"""All that knows Blender's data. Nothing here decides how a creature moves. Arrays follow `maths`."""
