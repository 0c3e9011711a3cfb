"""The public interface, one fact a line. Types, defaults and enum numbers are also the layout of a stored file."""

import argparse
import dataclasses
import enum
import inspect

import bpy

from surefoot import api
from surefoot.cli.arguments import build_parser
from surefoot.cli.outcomes import Status

OWNERS = ("Object", "PoseBone", "Action")


def _property(path, prop):
    facts = [prop.type]
    if prop.type in ("POINTER", "COLLECTION"):
        if isinstance(prop.fixed_type, bpy.types.PropertyGroup):
            yield f"{path} {prop.type}"
            for inner in (inner for inner in prop.fixed_type.properties if inner.is_runtime):
                yield from _property(f"{path}.{inner.identifier}", inner)
            return
        facts.append(prop.fixed_type.identifier)
    elif prop.type == "FLOAT":
        facts += [f"{value:.5g}" for value in (prop.default_array if prop.array_length else [prop.default])]
    else:
        facts.append(repr(prop.default))
    if prop.type in ("INT", "FLOAT") and min(-prop.hard_min, prop.hard_max) < 1e9:
        facts.append(f"in {prop.hard_min:.5g}..{prop.hard_max:.5g}")
    yield f"{path} {' '.join(facts)}" + " animatable" * (prop.is_animatable and prop.identifier == "influence")
    for item in prop.enum_items if prop.type == "ENUM" else ():
        yield f"{path} item {item.identifier} {item.value}"


def settings():
    for owner in OWNERS:
        yield from _property(f"setting {owner}.surefoot", getattr(bpy.types, owner).bl_rna.properties["surefoot"])


def operators():
    for name in dir(bpy.ops.surefoot):
        yield f"operator {name}"
        for prop in getattr(bpy.ops.surefoot, name).get_rna_type().properties:
            if prop.is_runtime and name != "walk_preset":  # that one's properties are Blender's own
                yield from _property(f"operator {name}.{prop.identifier}", prop)


def functions():
    for name, member in ((name, getattr(api, name)) for name in api.__all__):
        yield f"api {name}"
        if dataclasses.is_dataclass(member):
            shown = [key for key, value in inspect.getmembers(member) if isinstance(value, property)]
            yield from (f"api {name}.{key}" for key in (*member.__dataclass_fields__, *shown))
        elif isinstance(member, (tuple, enum.EnumType)):
            yield from (f"api {name} has {entry}" for entry in member)
        elif inspect.isfunction(member):
            for place, given in enumerate(inspect.signature(member).parameters.values()):
                how = f"argument {place}" if given.kind == given.POSITIONAL_OR_KEYWORD else given.kind.description
                default = "" if given.default is given.empty else f" = {given.default!r}"
                yield f"api {name}({given.name}) {how}{default}"


def flags():
    yield from (f"exit {status.name} {status.value}" for status in Status)
    (commands,) = [action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)]
    for name, command in commands.choices.items():
        for action in command._actions[1:]:
            for flag in action.option_strings or [action.dest]:
                yield f"flag {name} {flag} takes {1 if action.nargs is None else action.nargs} = {action.default!r}"
                yield from (f"flag {name} {flag} choice {choice}" for choice in action.choices or ())


def describe():
    return {*settings(), *operators(), *functions(), *flags()}
