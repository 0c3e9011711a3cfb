"""The walk presets that Surefoot ships. They hold no length or speed, so they suit a creature of any size."""

from math import radians
from typing import NamedTuple

# What a shipped preset sets; whatever it leaves out goes back to its default.
MANNER = (
    *("gait", "speed", "hurry", "stride", "step_length", "cadence", "step_height", "step_lift", "foot_roll"),
    *(
        "straight_legs",
        "bob",
        "sway",
        "twist",
        "lean",
        "stoop",
        "arm_swing",
        "elbow_bend",
        "relax_hands",
        "steady_head",
    ),
)
# And what a saved one keeps besides.
OF_THE_RIG = ("duty", "life_size", "lower_arms", "idle", "tail", "fold_wings", "follow_through")


class Preset(NamedTuple):
    number: int  # files store it
    about: str
    values: dict[str, float | str]


PRESETS = {
    "NATURAL": Preset(1, "As the captures walk", {}),
    "STROLL": Preset(
        2,
        "Unhurried and loose",
        {"hurry": 0.7, "sway": 1.25, "twist": 1.2, "arm_swing": 0.9, "elbow_bend": 0.75, "stoop": radians(-2)},
    ),
    "BRISK": Preset(
        3,
        "Quick, with a long stride and busy arms",
        {"hurry": 1.35, "arm_swing": 1.25, "elbow_bend": 1.35, "twist": 1.15, "stoop": radians(3)},
    ),
    "TIRED": Preset(
        4,
        "Slow and heavy, with a hanging head",
        {
            "hurry": 0.55,
            "step_length": 0.9,
            "step_lift": 0.7,
            "foot_roll": 0.7,
            "straight_legs": 0.8,
            "sway": 1.5,
            "twist": 0.7,
            "stoop": radians(20),
            "arm_swing": 0.5,
            "elbow_bend": 0.6,
            "steady_head": 0.5,
        },
    ),
    "SNEAK": Preset(
        5,
        "Low and level, with careful steps",
        {
            "hurry": 0.42,
            "step_length": 1.15,
            "step_lift": 1.6,
            "foot_roll": 0.6,
            "straight_legs": 0,
            "bob": 0.3,
            "sway": 1.3,
            "stoop": radians(24),
            "arm_swing": 0.6,
            "elbow_bend": 3.2,
        },
    ),
    "MARCH": Preset(
        6,
        "Upright, with high knees and straight arms",
        {
            "hurry": 1.05,
            "step_length": 0.95,
            "step_lift": 2.8,
            "sway": 0.6,
            "twist": 0.5,
            "lean": 0.3,
            "stoop": radians(-3),
            "arm_swing": 2,
            "elbow_bend": 0.4,
            "relax_hands": 2,
        },
    ),
}
