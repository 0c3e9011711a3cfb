"""`Object.surefoot.walk` and `.plant`."""

from typing import Any

from bpy.types import Action, Collection, Object, PropertyGroup

from .lists import keep_name_unique
from .presets import PRESETS
from .properties import (
    Floats,
    Items,
    angle,
    choice,
    collection,
    length,
    number,
    object_of,
    pointer,
    share,
    stored,
    switch,
    text,
    vector,
    whole,
)

GAITS = (
    ("AUTO", "Auto", "Choose by speed and number of legs, and change gait as the speed does", 0),
    ("WALK", "Walk", "One foot after another, with some always down", 1),
    ("RUN", "Run", "With moments in the air", 2),
    ("TROT", "Trot", "Four legs, in diagonal pairs", 3),
    ("PACE", "Pace", "Four legs, one side at a time", 4),
    ("GALLOP", "Gallop", "Four legs: the hind pair, then the front pair", 5),
    ("TRIPOD", "Tripod", "Many legs, every second one together", 6),
    ("RIPPLE", "Ripple", "Many legs, a third of them up at a time", 7),
    ("WAVE", "Wave", "Many legs, a sixth of them up at a time", 8),
    ("CUSTOM", "Custom", "Each leg's own phase, and the duty below", 9),
)
CYCLES = (
    ("NONE", "Off", "Follow the path or the leader", 0),
    ("IN_PLACE", "In Place", "One seamless cycle on the spot", 1),
    ("ROOT_MOTION", "Root Motion", "One seamless cycle that travels", 2),
)
TRAVELS = (
    ("OBJECT", "Object", "Key the travel on the armature object", 0),
    ("ROOT", "Root Bone", "Key the travel on the bone that carries everything", 1),
    ("HIPS", "Hips", "Key the travel on the body bone", 2),
)
PLANT_TRAVELS = (
    (
        "AUTO",
        "Auto",
        "Keep the clip's travel, and give a cycle that runs on the spot the travel that its feet imply",
        0,
    ),
    ("KEEP", "Keep", "As the clip has it. A cycle on the spot stays there", 1),
    ("IN_PLACE", "In Place", "Take the travel and the turning out", 2),
    (
        "ROOT",
        "Root Bone",
        "Put the travel and the turning on the root bone, as engines want. One is added if need be",
        3,
    ),
    ("HIPS", "Hips", "Put the travel on the body bone", 4),
    ("OBJECT", "Object", "Put the travel and the turning on the armature object", 5),
)
GROUND_KINDS = (
    ("OBJECT", "Object", "Pick one object as the ground, or an empty with the objects below it", 0),
    ("COLLECTION", "Collection", "Pick a collection as the ground", 1),
)
MARK_PRESETS = (
    ("KEEP", "Keep", "As before the mark", 0),
    *((name, name.title(), preset.about, preset.number) for name, preset in PRESETS.items()),
)
LEADER_AXES = (
    ("AUTO", "Auto", "The forward axis of its Follow Path constraint, else -Y", 0),
    ("X", "X", "The leader faces along its X axis", 1),
    ("Y", "Y", "The leader faces along its Y axis", 2),
    ("NEG_X", "-X", "The leader faces against its X axis", 3),
    ("NEG_Y", "-Y", "The leader faces against its Y axis", 4),
)


def _amount(label: str, tooltip: str) -> Any:
    return share(label, tooltip, 1, 2)


def _style_rig() -> Any:
    return object_of(("ARMATURE",), "Rig", "The armature that the style's clip belongs to, if it is not this one")


@stored
class Footprint(PropertyGroup):
    name: str = text("Name", "The leg and the step")
    marker: Object = pointer("Marker", "The object that shows this footprint")
    leg: int = whole("Leg", "The leg's place in the list")
    shot: int = whole("Shot", "The number of the shot that it belongs to", 1)
    step: int = whole("Step", "Which of the leg's footprints this is")
    planned: Floats = vector("Planned", "Where the walk would put it", subtype="TRANSLATION")
    shown: Floats = vector("Shown", "The x, y and heading at which its marker was left", options={"HIDDEN"})
    shown_height: float = number("Shown Height", "The height at which its marker was left", options={"HIDDEN"})
    moved: bool = switch("Moved", "The animator has placed this footprint")
    is_forgotten: bool = switch("Forgotten", "The next walk takes no notice of how it was moved or retimed")
    frame: int = whole("Lands On", "The frame on which the foot lands here. Change it, and walk again")
    planned_frame: int = whole("Planned Frame", "The frame on which the walk would land it")


@stored
class StepChange(PropertyGroup):
    name: str = text("Name", "Tells it from the others")
    place: Floats = vector("Place", "Where on the route", subtype="TRANSLATION")
    count: int = whole("Count", "How many more steps are taken there or, below 0, fewer")


@stored
class Mark(PropertyGroup):
    name: str = text("Name", "The mark's name", default="Mark", update=keep_name_unique)
    at: float = share("At", "Where it is, as a share of the path's length")
    wait: float = number("Wait", "Seconds to stand here", min=0, soft_max=30, unit="TIME_ABSOLUTE")
    speed: float = number(
        "Speed", "From here on. 0 keeps it, or takes that of the new gait or preset", min=0, unit="VELOCITY"
    )
    gait: str = choice("Gait", "From here on", (("KEEP", "Keep", "As before the mark", 100), *GAITS))
    preset: str = choice("Preset", "The way to walk from here on", MARK_PRESETS)
    face: Object = pointer("Face", "An object to turn to while waiting, and to look at until the next mark")
    style: Action = pointer("Style", "A clip to walk like from here on", Action)
    style_rig: Object = _style_rig()


@stored
class OtherStyle(PropertyGroup):
    name: str = text("Name", "Tells it from the others")
    style: Action = pointer("Style", "A clip to walk like at its own speed, such as a run", Action)
    style_rig: Object = _style_rig()


@stored
class OnGround:
    ground: Object = pointer("Ground", "The object to stand on. With no ground the floor is flat")
    ground_collection: Collection = pointer("Collection", "The objects to stand on", Collection)
    ground_kind: str = choice("Ground Is", "What the empty Ground field takes", GROUND_KINDS, options={"HIDDEN"})
    mark_footfalls: bool = switch("Mark Footfalls", "Give the action a pose marker on each frame where a foot lands")
    reduce: float = length(
        "Reduce", "Leave few, Bézier keys, which keep every joint within this distance. 0 keys every frame"
    )
    last_result: str = text("Last Result", "What the last run came to")


@stored
class WalkSettings(OnGround, PropertyGroup):
    path: Object = object_of(("CURVE",), "Path", "The curve to walk along, from its start")
    leader: Object = pointer("Leader", "An animated object to go along with, in place of a path")
    leader_axis: str = choice("Leader Faces", "Which of the leader's axes is forwards", LEADER_AXES)
    use_cling: bool = switch("Cling", "Walk on whatever surface the path runs along: walls and ceilings too")
    stagger: float = share("Stagger", "Puts it out of step with others. Walking a crowd sets it for each")
    marks: Items[Mark] = collection("Marks", "Places on the path to wait at, or to change the walk from", Mark)
    active_mark: int = whole("Active Mark", "The mark shown in the panel", min=0)
    cycle: str = choice("Cycle", "Make a looping cycle for games: straight on, or as the leader moves", CYCLES)
    travel: str = choice("Travel", "What carries the creature along", TRAVELS)
    style: Action = pointer("Style", "A clip to walk like, in place of a gait", Action)
    style_rig: Object = _style_rig()
    more_styles: Items[OtherStyle] = collection("More Styles", "Clips that take over at their speeds", OtherStyle)
    active_style: int = whole("Active Style", "The entry of More Styles shown in the panel", min=0)
    gait: str = choice("Gait", "The order and timing of the feet", GAITS)
    duty: float = number(
        "Duty",
        "In the Custom gait, the share of the cycle that each foot is down",
        0.6,
        min=0.15,
        max=0.9,
        subtype="FACTOR",
    )
    speed: float = number("Speed", "0 is the gait's natural speed for this body", min=0, unit="VELOCITY")
    hurry: float = number("Hurry", "Scales the natural speed, where Speed is 0", 1, min=0.2, max=3, subtype="FACTOR")
    life_size: float = number(
        "Life Size",
        "The leg's real length in metres, which sets the pace. 0: its length in the scene if plausible, else 0.9",
        min=0,
        subtype="DISTANCE",
    )
    stride: float = length(
        "Stride", "The distance from one footprint to the same foot's next. 0 takes it from the speed"
    )
    step_length: float = number(
        "Step Length", "Scales the natural stride, where Stride is 0", 1, min=0.4, max=1.5, subtype="FACTOR"
    )
    cadence: float = number("Cadence", "Cycles a second. 0 takes it from the speed", min=0, max=20, subtype="UNSIGNED")
    step_height: float = length("Step Height", "How high a swinging foot rises. 0 takes it from the body")

    last_speed: float = number("Speed Used", "The last walk's top speed", unit="VELOCITY")
    last_life_size: float = length("Life Size Used", "The leg's real length in metres, in the last walk")
    last_stride: float = length("Stride Used", "The last walk's stride, at its top speed")
    last_cadence: float = number(
        "Cadence Used", "The last walk's cycles a second, at its top speed", subtype="UNSIGNED"
    )
    last_step_height: float = length("Step Height Used", "How high the last walk's soles rose over level ground")

    use_timing: bool = switch("Timed Shot", "Leave and arrive on given frames, blending with the animation around them")
    frame_leave: int = whole("Leave", "The frame on which the creature sets off", 1)
    frame_arrive: int = whole("Arrive", "The frame on which it stands at the path's end", 100)
    blend_frames: int = whole("Blend", "Frames to blend from and into the existing animation", 8, min=1)

    foot_roll: float = _amount("Foot Roll", "Heel strike, roll and toe-off")
    straight_legs: float = share("Straight Legs", "At 1 the standing leg is nearly straight; lower it to crouch", 1)
    bob: float = _amount("Bob", "The body's rise and fall")
    sway: float = _amount("Weight Shift", "The body's shift over the standing foot")
    twist: float = _amount("Counter-Turn", "The turn of the hips, and of the chest against them")
    lower_arms: float = share("Lower Arms", "Bring the arms down from a T-pose or A-pose", 1)
    arm_swing: float = _amount("Arm Swing", "The swing of the arms against the legs")
    steady_head: float = share("Steady Head", "Keep the head level while the body turns and sways", 1)
    tail: float = _amount("Tail", "How much the tail hangs, and follows through")
    lean: float = _amount("Lean", "Lean into turns and with speed")
    step_lift: float = share("Foot Lift", "How high the feet and knees are lifted, beside the gait's own", 1, 3)
    stoop: float = angle("Stoop", "Bend the back and hang the head or, below 0, draw them up", low=-0.3, high=0.8)
    elbow_bend: float = share("Bend Elbows", "The bend of the elbows, beside the gait's own", 1, 4)
    relax_hands: float = _amount("Relax Hands", "Curl the fingers from a flat hand")
    idle: float = _amount(
        "Idle", "Breathe and shift the weight while standing, and vary a little from stride to stride"
    )
    fold_wings: float = share("Fold Wings", "Fold spread wings along the body", 1)
    follow_through: float = share("Hair and Skirts", "Let chains of bones that hang down trail after the body", 0, 2)

    use_preview: bool = switch(
        "Live Preview",
        "Show the footprints, and the pose on this frame, as the path or a setting changes. Nothing is keyed",
    )
    show_footprints: bool = switch(
        "Footprints", "Leave a marker on each footprint. Move one and walk again, and the step follows", True
    )
    footprints: Items[Footprint] = collection("Footprints", "The footprints of the last walk", Footprint)
    step_changes: Items[StepChange] = collection("Step Changes", "Where steps were added or removed", StepChange)
    footprint_collection: Collection = pointer(
        "Footprint Collection", "The collection that holds the markers", Collection
    )
    keep_edits: bool = switch("Keep Edits", "Carry what was changed by hand over into the next walk, as offsets", True)


@stored
class PlantSettings(OnGround, PropertyGroup):
    path: Object = object_of(("CURVE",), "Path", "A curve to repeat the clip along, as a cycle")
    travel: str = choice("Travel", "What becomes of the clip's travel", PLANT_TRAVELS)
    smooth: float = number(
        "Smooth",
        "Take spikes, and jitter that is quicker than this, out of the whole body first. 0 takes none out",
        min=0,
        max=1,
        soft_max=0.3,
        step=1,
        unit="TIME_ABSOLUTE",
    )
    show_contacts: bool = switch("Show", "Ring each point of a foot that is held on this frame", True)
    use_arrive: bool = switch(
        "Arrive on Frame", "Play the cycle faster or slower, to reach the path's end on a given frame"
    )
    frame_arrive: int = whole("Arrive", "The frame on which to reach the path's end", 100)
    use_range: bool = switch("Only a Range", "Leave the frames outside a range as they are")
    frame_start: int = whole("Start", "The first frame to change", 1)
    frame_end: int = whole("End", "The last frame to change", 100)
    blend_frames: int = whole("Ease", "Frames over which the change fades in and out, inside the range", 5, min=1)
    keep_edits: bool = switch("Keep Edits", "Carry what was changed by hand over into the next plant, as offsets", True)
    as_layer: bool = switch(
        "As NLA Layer", "Put the source in an NLA strip, and only the changed channels in the action above it"
    )


CLASSES = (Footprint, StepChange, Mark, OtherStyle, WalkSettings, PlantSettings)
