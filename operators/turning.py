"""The operator behind the rotation handles."""

from __future__ import annotations

from math import copysign, radians
from typing import Any

from bpy.props import FloatProperty, FloatVectorProperty, StringProperty
from bpy.types import Context, Event, Object
from bpy_extras import view3d_utils
from mathutils import Vector

from .. import api
from ..jobs.drag import Drag
from ..jobs.report import angle_text
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_rig
from .interactive import INTERNAL, Interactive, confirms, line_of_sight, pointer_of

_PRECISE, _STEP = 0.1, radians(5)
_UNSAVED: Any = {"SKIP_SAVE"}


class SUREFOOT_OT_turn(Interactive):
    """Turn this bone about its joint. The body joins in, and pinned joints stay"""

    bl_idname = "surefoot.turn"
    bl_label = "Turn Joint"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    keys_shown = ((("EVENT_ESC",), "Cancel"), (("EVENT_CTRL",), "Steps of 5°"), (("EVENT_SHIFT",), "Precise"))

    bone: StringProperty(name="Bone", description="The bone that turns", options=INTERNAL)
    axis: FloatVectorProperty(
        name="Axis", description="What it turns about, in the world", default=(0, 0, 1), subtype="XYZ", options=_UNSAVED
    )
    angle: FloatProperty(name="Angle", description="How far it turns", subtype="ANGLE", options=_UNSAVED)

    def job(self, rig: Object) -> api.Report:
        fade = settings_of(rig).drag_fade
        return api.turn(rig, bone=self.bone, axis=self.axis, angle=self.angle, key=None, fade=fade)

    def invoke(self, context: Context, event: Event) -> set[str]:
        rig = focused_rig(context)
        try:
            self._drag = Drag(rig, self.bone, fade=settings_of(rig).drag_fade, turns=True)
        except api.SurefootError as error:
            return self.refused(error)
        origin = Vector(self._drag.origin.tolist())
        self._centre = view3d_utils.location_3d_to_region_2d(context.region, context.region_data, origin)
        if self._centre is None:
            self._drag.cancel()
            return {"CANCELLED"}
        self._sense = copysign(1, line_of_sight(context, self._centre)[1].dot(self.axis))
        self._spoke, self._swept = pointer_of(event) - self._centre, 0.0
        return self.begin(context)

    def restore(self, context: Context) -> None:
        self._drag.cancel()

    def follow(self, context: Context, event: Event) -> set[str]:
        if confirms(event):
            self._drag.close()
            return self.done(self._drag.finish()) if self._swept else {"FINISHED"}
        if event.type == "MOUSEMOVE":
            spoke = pointer_of(event) - self._centre
            self._swept += self._sense * self._spoke.angle_signed(spoke, 0.0) * (_PRECISE if event.shift else 1)
            self._spoke, self.angle = spoke, round(self._swept / _STEP) * _STEP if event.ctrl else self._swept
            self._drag.move(self._drag.origin.tolist(), self.axis.normalized() * self.angle)
            context.area.header_text_set(f"{self.bone}: {angle_text(self.angle)}")
        return {"RUNNING_MODAL"}


CLASSES = (SUREFOOT_OT_turn,)
