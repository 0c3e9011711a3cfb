"""The commands and their options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..errors import Code, SurefootError
from ..files.formats import FORMATS, LISTED
from . import values

EXAMPLES = ("crawler", "quadruped", "biped", "stairs", "robot", "climb", "wall", "jump")
SOLVERS = ("auto", "ccd", "fabrik", "two-bone", "dls")
PLANT_TRAVELS = ("auto", "keep", "in-place", "root", "hips", "object")
GAITS = ("auto", "walk", "run", "trot", "pace", "gallop", "tripod", "ripple", "wave", "custom")
PRESETS = ("natural", "stroll", "brisk", "tired", "sneak", "march")

_FOR_CHAINS = ("chain", "reach", "look_at", "along", "pole", "solver", "start", "end", "step", "loop", "reduce")
_AT_ODDS = {
    "game_set": ("path", "leader", "distance", "ground", "name", "mark"),
    "holds": (*_FOR_CHAINS, "set"),
    "pick_up": (*_FOR_CHAINS, "holds", "drag"),
    "drag": (*_FOR_CHAINS, "set", "holds"),
    "machine": ("armature", "all_armatures", "holds", "pick_up", "drag", "find_limits", "role"),
    "skip_finished": ("overwrite",),
    "cycle": ("ground", "mark"),
    "style": ("gait",),
    "leader": ("speed", "mark"),
}
_LEAST = {"demo": [], "retarget": ["FILE", "--to", "FILE"]}
_EXIT_CODES = "Exit codes: 0 success, 1 a missed threshold, 2 bad input, 3 a crash or time-out."


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SurefootError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.", Code.BAD_OPTION)


def parse(words: Sequence[str], program: str) -> Namespace:
    parser = build_parser(program)
    options, strays = parser.parse_known_args(words or ["--help"])
    # Files may stand before, between and after the options.
    unknown = [word for word in strays if word.startswith("-") or options.command == "demo"]
    if unknown:
        raise SurefootError(
            f"{options.command} takes no {unknown[0]}. See `{program} {options.command} --help`.", Code.BAD_OPTION
        )
    options.inputs += strays
    _check_at_odds(options, parser.parse_known_args([options.command, *_LEAST.get(options.command, ["FILE"])])[0])
    if options.command == "walk" and len(options.action or ()) > 1:
        raise SurefootError("A walk starts from one clip. Give --action once.", Code.BAD_OPTION)
    flags = Counter({"-o": "--output"}.get(word, word.partition("=")[0]) for word in words if word.startswith("-"))
    given = {flag: getattr(options, flag[2:].replace("-", "_"), []) for flag, count in flags.items() if count > 1}
    options.repeated = [flag for flag, value in given.items() if not isinstance(value, list | bool)]
    return options


def _check_at_odds(options: Namespace, defaults: Namespace) -> None:
    given = {name for name, value in vars(options).items() if value != getattr(defaults, name)}
    for name, idle in _AT_ODDS.items():
        for other in given.intersection(idle) if name in given else ():
            raise SurefootError(
                f"--{other.replace('_', '-')} has no effect with --{name.replace('_', '-')}. Leave one of them out.",
                Code.BAD_OPTION,
            )


def build_parser(program: str = "surefoot") -> ArgumentParser:
    about = "Inverse kinematics, walks and planted feet for armatures, with no window."
    parser = _Parser(prog=program, description=about, epilog=_EXIT_CODES, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"surefoot {__version__}")
    parser.set_defaults(
        inputs=[], output=None, preview=None, format=None, overwrite=False, ground=None, path=None, name=None, to=None
    )
    parser.set_defaults(jobs=1, skip_finished=False, all_actions=False, stance=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, groups in (
        ("demo", "build an example, bake it and save it", [_demo]),
        ("inspect", "list armatures, clips, legs and chains", [_input, _inspect]),
        ("bake", "key IK chains over a range of frames", [_input, _bake, _output, _thresholds]),
        ("walk", "make a skeleton walk", [_input, _walk, _output, _feet_thresholds]),
        ("plant", "fix a clip's feet to the ground", [_input, _plant, _output, _feet_thresholds]),
        ("retarget", "play a clip on another character", [_input, _retarget, _output, _feet_thresholds]),
        ("check", "measure how far a clip's feet slide, sink and float", [_input, _check, _feet_thresholds]),
    ):
        # An abbreviation stops working when an option is added, so only the demo, which always took them, does.
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=_EXIT_CODES,
            allow_abbrev=name == "demo",
        )
        for add in (*groups, _reporting):
            add(command)
    return parser


def _adder(command: ArgumentParser, title: str) -> Any:
    return command.add_argument_group(title).add_argument


def _choice(choices: Sequence[str]) -> dict[str, Any]:
    return {"choices": choices, "type": values.keyword}


def _preview(add: Any) -> None:
    about = "render a strip of frames (.png) or a short film (.mp4); default: NAME_preview.png"
    add("--preview", nargs="?", const="", metavar="FILE", help=about)


def _ground(add: Any) -> None:
    add("--ground", metavar="FILE|NAME", help="a file of terrain, or an object or collection in the input")


def _stance(add: Any) -> None:
    add("--stance", type=values.frame, metavar="FRAME", help="take the clip's pose on this frame as the standing one")


def _route(add: Any, purpose: str) -> None:
    kinds = 'a curve in the input, a .blend with one curve, or points such as "0,0 0,-5"'
    add("--path", metavar="NAME|FILE|POINTS", help=f"{purpose}: {kinds}")


def _prop_clips(add: Any, prop: str) -> None:
    about = f"the clip that moves {prop} in a glTF or FBX, if it has several; repeatable"
    add("--with", dest="prop_clips", action="append", default=[], metavar="CLIP", help=about)


def _set(add: Any, owner: str) -> None:
    about = f"any setting of {owner}, such as those in its panel; repeatable"
    add("--set", action="append", default=[], type=values.setting, metavar="NAME=VALUE", help=about)


def _few_keys(add: Any) -> None:
    add("--reduce", type=values.length, metavar="LENGTH", help="leave few keys, which keep every joint within this")
    add("--replace", action="store_true", help="in a .blend, let the last result make way unless it was edited")


def _demo(command: ArgumentParser) -> None:
    add = _adder(command, "demo")
    add("-o", "--output", default="surefoot_demo.blend", metavar="FILE", help="default: surefoot_demo.blend")
    add("--example", default="crawler", help="default: crawler", **_choice(EXAMPLES))
    _preview(add)
    command.set_defaults(only_result=False, keep_ground=True, deform_only=False)


def _input(command: ArgumentParser) -> None:
    command.add_argument("inputs", nargs="+", metavar="FILE", help=f"{LISTED} files, or folders of them")
    add = _adder(command, "input")
    about = "if there are several; repeatable, and may be a pattern such as"
    add("--armature", action="append", metavar="NAME", help=f'which armature, {about} "Guard*"')
    add("--all-armatures", action="store_true", help="work on every armature")
    add("--action", action="append", metavar="NAME", help=f'which clip, {about} "Walk*"')
    if not command.prog.endswith(("walk", "inspect")):
        add("--all-actions", action="store_true", help="work on every clip, in one import and export")
    about = "correct a part of the creature, such as head=skull or thigh=leg.L; repeatable"
    add("--role", action="append", default=[], type=values.setting, metavar="ROLE=BONE", help=about)
    add("-j", "--jobs", type=values.count, default=1, metavar="N", help="work on so many files at once")
    add("--up", choices=("X", "Y", "Z"), type=str.upper, help="the axis that points up in the file")
    add("--scale", type=values.positive, default=1.0, metavar="FACTOR", help="scale the input, as to suit the ground")
    add(
        "--fps",
        type=values.rate,
        metavar="RATE",
        help="play the file's frames at this rate; a glTF keeps its timing, and is keyed at it",
    )


def _output(command: ArgumentParser) -> None:
    add = _adder(command, "output")
    add("-o", "--output", metavar="PATH", help="a file, a folder, or a pattern with {name}; default: beside the input")
    add("--format", help="of outputs that -o does not name; default: the input's", **_choice(FORMATS))
    add("--overwrite", action="store_true", help="allow an output to replace its input; with no -o, do so")
    add("--name", metavar="NAME", help="name the result, and keep its source; {clip} stands for that one's name")
    add("--skip-finished", action="store_true", help="skip a file whose output is newer than its inputs")
    add("--only-result", action="store_true", help="leave the input's other clips out of a glTF or FBX")
    add("--deform-only", action="store_true", help="leave a control rig's other bones out of a glTF or FBX")
    add("--keep-ground", action="store_true", help="put the --ground file's meshes into a glTF or FBX too")
    _preview(add)


def _inspect(command: ArgumentParser) -> None:
    _stance(_adder(command, "inspect"))


def _bake(command: ArgumentParser) -> None:
    add = _adder(command, "bake")
    add("--chain", action="append", metavar="NAME", help="bake only this stored chain; repeatable")
    for flag, target, doing in (
        ("--reach", "TARGET", "reaching for an object or bone"),
        ("--look-at", "TARGET", "looking at an object or bone"),
        ("--along", "CURVE", "lying along a curve"),
    ):
        words = f"bake the bones from ROOT to TIP, {doing}; repeatable"
        add(flag, action="append", default=[], nargs=3, metavar=("ROOT", "TIP", target), help=words)
    add(
        "--pole",
        action="append",
        default=[],
        nargs=2,
        metavar=("TIP", "POLE"),
        help="an object or bone to bend towards",
    )
    _prop_clips(add, "a target or pole")
    add("--solver", help="for the chains that are baked", **_choice(SOLVERS))
    _set(add, "those chains, or of a pick-up")
    add("--machine", metavar="NAME", help="bake the stored chains of these parented objects, not an armature's")
    about = "set the limit of a bone or part, such as: Ram limit=slide slide_max=1; repeatable"
    add("--limit", action="append", default=[], nargs="+", metavar=("JOINT", "NAME=VALUE"), help=about)
    add("--find-limits", action="store_true", help="give the other bones the limits that their anatomy suggests")
    about = "pick a prop up and let it go on these frames; HAND may be two, with a comma between; repeatable"
    add("--pick-up", action="append", default=[], nargs=4, metavar=("HAND", "PROP", "TAKE", "LET_GO"), help=about)
    about = "drag a joint to an object or to x,y,z on a frame, fading in and out over so many; repeatable"
    add("--drag", action="append", default=[], nargs=4, metavar=("BONE", "PLACE", "FRAME", "FADE"), help=about)
    add("--no-anatomy", action="store_true", help="leave natural poses out of holds, pick-ups and drags")
    add("--holds", action="store_true", help="bake the stored holds, not the chains")
    add("--start", type=values.frame, metavar="FRAME", help="default: the scene's, or the clip's")
    add("--end", type=values.frame, metavar="FRAME", help="default: the scene's, or the clip's")
    add("--step", type=values.frame, default=1, metavar="FRAMES", help="from one key to the next")
    add("--loop", action="store_true", help="end on the first frame's pose")
    add("--reduce", type=values.length, metavar="LENGTH", help="drop keys while no joint moves further than this")


def _walk(command: ArgumentParser) -> None:
    group = command.add_argument_group(
        "walk", "With no way to go, given or stored, it walks 8 leg lengths straight on."
    )
    way, add = group.add_mutually_exclusive_group().add_argument, group.add_argument
    _route(way, "walk along")
    way("--leader", metavar="NAME", help="go along with this animated object")
    way("--distance", type=values.positive, metavar="LENGTH", help="walk this far straight on")
    way("--cycle", help="make one looping cycle", **_choice(("in-place", "root-motion")))
    _prop_clips(add, "the leader")
    _ground(add)
    add(
        "--game-set",
        action="store_true",
        help="make cycles to idle, walk, run, back, strafe and turn; default: in place",
    )
    add("--preset", **_choice(PRESETS), help="a way to walk; --gait, --speed and --set change it")
    add("--gait", **_choice(GAITS), help="default: chosen by speed")
    about = "walk like a clip of the input, the clip in another file, or a .json preset; several blend by speed"
    add("--style", action="append", default=[], metavar="CLIP|FILE", help=about)
    add("--save-style", metavar="FILE", help="also save the first style as a .json preset")
    add("--speed", type=values.positive, help="in scene units a second; default: natural for the body")
    add("--travel", help="what is keyed to carry the creature along", **_choice(("object", "root", "hips")))
    about = (
        'a mark on the path, such as "at=0.25,wait=3"; it also takes speed, gait, preset, style and face; repeatable'
    )
    add("--mark", action="append", default=[], type=values.settings, metavar="SETTINGS", help=about)
    _stance(add)
    _few_keys(add)
    _set(add, "the walk")


def _plant(command: ArgumentParser) -> None:
    add = _adder(command, "plant")
    _ground(add)
    _route(add, "repeat the clip along")
    add("--arrive", type=values.frame, metavar="FRAME", help="reach the path's end on this frame")
    add("--travel", help="what becomes of the clip's travel; default: auto", **_choice(PLANT_TRAVELS))
    add(
        "--smooth",
        type=values.positive,
        metavar="SECONDS",
        help="take out spikes, and jitter that is quicker than this",
    )
    add("--start", type=values.frame, metavar="FRAME", help="change nothing before this frame")
    add("--end", type=values.frame, metavar="FRAME", help="change nothing after this frame")
    _stance(add)
    _few_keys(add)
    _set(add, "Plant Feet")


def _retarget(command: ArgumentParser) -> None:
    add = command.add_argument_group(
        "retarget", "The input options are for the clip, but --scale is for --to."
    ).add_argument
    add("--to", required=True, metavar="FILE", help="the character; the output is this file with the clip added")
    add("--to-armature", action="append", metavar="NAME", help="which of its armatures; as --armature")
    about = "let the character's BONE follow the clip's SOURCE, or nothing; repeatable"
    add("--pair", action="append", default=[], type=values.setting, metavar="BONE=SOURCE", help=about)
    _ground(add)
    _route(add, "repeat the clip along")
    add("--travel", help="what becomes of the clip's travel; default: auto", **_choice(PLANT_TRAVELS))
    _stance(add)
    _few_keys(add)
    _set(add, "Plant Feet")
    command.set_defaults(arrive=None, start=None, end=None, smooth=None)


def _check(command: ArgumentParser) -> None:
    add = _adder(command, "check")
    _ground(add)
    _stance(add)
    _preview(add)


def _strict(add: Any) -> None:
    add("--strict", action="store_true", help="count any warning as a missed threshold")


def _thresholds(command: ArgumentParser) -> None:
    add = _adder(command, "thresholds")
    add("--max-gap", type=values.length, metavar="LENGTH", help="from a tip to its target: 0.01 scene units, or 5mm")
    _strict(add)


def _feet_thresholds(command: ArgumentParser) -> None:
    add = command.add_argument_group(
        "thresholds", "Each is in scene units (0.01), metric (5mm) or of a leg (1%)."
    ).add_argument
    for name, about in (
        ("slide", "slide while down"),
        ("penetration", "sink into the ground"),
        ("float", "hover while down"),
    ):
        add(f"--max-{name}", type=values.threshold, metavar="LENGTH", help=f"how far a foot may {about}")
    _strict(add)


def _reporting(command: ArgumentParser) -> None:
    add = _adder(command, "reporting")
    add("--json", action="store_true", help="print the report as JSON, alone on standard output")
    add("-q", "--quiet", action="store_true", help="print only errors and missed thresholds")
    add("-v", "--verbose", action="store_true", help="show what Blender prints, on standard error")
    add("--timeout", type=values.positive, default=3600.0, metavar="SECONDS", help="give a file up after this long")
