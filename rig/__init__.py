"""All that knows Blender's data. Arrays follow the layout of `solvers`: components first, frames last."""
