"""The Examples panel."""

from __future__ import annotations

from bpy.types import Context

from .base import Closed, Tab


class SUREFOOT_PT_examples(Closed, Tab):
    bl_label = "Examples"
    bl_order = 20

    def draw(self, context: Context) -> None:
        self.layout.column(align=True).operator_enum("surefoot.add_example", "example")


CLASSES = (SUREFOOT_PT_examples,)
