"""Writes docs/api.md and docs/settings.md from the code's own signatures, docstrings and tooltips.

Usage: uv run tools/write_reference.py
"""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import degrees
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Property, PropertyGroup, Struct

import surefoot
from surefoot import api

DOCS = Path(__file__).resolve().parents[1] / "docs"
ORIGIN = "`uv run tools/write_reference.py` writes this page from the code, so make any change there."

# Each section of functions, with the files or folders of `jobs/` that they come from.
SECTIONS = {
    "Posing": ("drag", "pins"),
    "Holds and pick-ups": ("holds", "bake_holds", "props"),
    "Chains and baking": ("chains", "solve", "obstacles", "bake", "revert_bake"),
    "Limits": ("limits",),
    "Creatures": ("creature", "roles"),
    "Walking and planting": ("feet",),
    "Styles and retargeting": ("likeness",),
    "Shots and results": ("editing",),
    "Examples": ("examples",),
}
OWNERS = {"Object": "rig", "PoseBone": "pose_bone", "Action": "action"}
SCRIPT_TYPES = {"BOOLEAN": "bool", "INT": "int", "FLOAT": "float", "STRING": "str", "ENUM": "choice"}
UNITS = {"LENGTH": "length", "ROTATION": "radians", "VELOCITY": "length a second", "TIME_ABSOLUTE": "seconds"}
UNBOUNDED = 1e9  # a number with no bound gets the largest that its type holds


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def type_text(annotation: str) -> str:
    """A union's bar would end a table's cell."""
    return " or ".join(f"`{member}`" for member in annotation.split(" | "))


def default_text(default: object) -> str:
    if default is inspect.Parameter.empty:
        return "required"
    return f"`{default:.4g}`" if isinstance(default, float) else f"`{default!r}`"


def argument_row(argument: inspect.Parameter) -> tuple[str, str, str]:
    if argument.kind == argument.VAR_KEYWORD:
        return f"`**{argument.name}`", type_text(argument.annotation), ""
    return f"`{argument.name}`", type_text(argument.annotation), default_text(argument.default)


def function_blocks(function: Callable[..., object]) -> Iterator[str]:
    signature = inspect.signature(function)
    arguments, returned = list(signature.parameters.values()), signature.return_annotation
    bare = [argument.replace(annotation=argument.empty, default=argument.empty) for argument in arguments]
    yield f"### {function.__name__}"
    yield f"`api.{function.__name__}{inspect.Signature(bare)}` returns [{returned}](#{returned.lower()})."
    yield inspect.cleandoc(function.__doc__)
    if rows := [argument_row(argument) for argument in arguments if argument.name != "rig"]:
        yield table(("Argument", "Type", "Default"), rows)


def record_blocks(record: Any) -> Iterator[str]:
    yield f"### {record.__name__}"
    if not record.__doc__.startswith(f"{record.__name__}("):  # a dataclass with no docstring is given its signature
        yield inspect.cleandoc(record.__doc__)
    if dataclasses.is_dataclass(base := record.__base__):
        yield f"It also has the fields of [{base.__name__}](#{base.__name__.lower()})."
    types = dict(inspect.get_annotations(record))
    for name, member in vars(record).items():
        if isinstance(member, property):
            types[name] = member.fget.__annotations__["return"]
    if record is api.BakeOptions:  # the only one that a script fills in
        rows = [(f"`{name}`", type_text(kind), default_text(getattr(record, name))) for name, kind in types.items()]
        yield table(("Field", "Type", "Default"), rows)
    else:
        yield table(("Field", "Type"), [(f"`{name}`", type_text(kind)) for name, kind in types.items()])


def section_of(function: Callable[..., object]) -> str:
    source = function.__module__.partition(".jobs.")[2].partition(".")[0]
    for title, sources in SECTIONS.items():
        if source in sources:
            return title
    raise LookupError(f"Add '{source}' to SECTIONS, for api.{function.__name__}.")


def api_blocks() -> Iterator[str]:
    members = [getattr(api, name) for name in api.__all__]
    sections: dict[str, list[Callable[..., object]]] = {title: [] for title in SECTIONS}
    for function in filter(inspect.isfunction, members):
        sections[section_of(function)].append(function)
    yield "# API reference"
    yield (
        "Every function of `api`, and what it returns. `rig` is the armature `Object`, and arguments after `*` are\n"
        "given by name. [Scripting](scripting.md) shows how to begin, and [Settings](settings.md) lists what the jobs "
        "read."
    )
    yield ORIGIN
    links = {title: [f"[{own.__name__}](#{own.__name__})" for own in found] for title, found in sections.items()}
    yield table(("For", "Functions"), [(title, ", ".join(own)) for title, own in links.items()])
    for title, functions in sections.items():
        yield f"## {title}"
        for function in functions:
            yield from function_blocks(function)
    yield f"`api.EXAMPLES` holds {', '.join(f'`{example!r}`' for example in api.EXAMPLES)}."
    yield "## Reports and options"
    for record in filter(dataclasses.is_dataclass, members):
        yield from record_blocks(record)
    yield "## Errors and warnings"
    for kind in (api.SurefootError, api.Notice, api.Code):
        yield f"### {kind.__name__}"
        yield inspect.cleandoc(kind.__doc__)
    yield ", ".join(f"`{code.name}`" for code in api.Code)


def is_group(setting: Property) -> bool:
    return setting.type in ("POINTER", "COLLECTION") and isinstance(setting.fixed_type, PropertyGroup)


def own_settings(group: Struct) -> list[Property]:
    """Sorted, as Blender's order is that of the classes which a group is mixed from."""
    return sorted((setting for setting in group.properties if setting.is_runtime), key=lambda own: own.identifier)


def groups_below(path: str, setting: Property) -> Iterator[tuple[str, Property]]:
    path += "[i]" if setting.type == "COLLECTION" else ""
    yield path, setting
    for inner in filter(is_group, own_settings(setting.fixed_type)):
        yield from groups_below(f"{path}.{inner.identifier}", inner)


def link_to(path: str) -> str:
    anchor = re.sub(r"\W", "", path)
    return f"[`{path}`](#{anchor})"


def setting_type(setting: Property) -> str:
    if is_group(setting):
        return "list" if setting.type == "COLLECTION" else "group"
    if setting.type == "POINTER":
        return setting.fixed_type.identifier
    name = SCRIPT_TYPES[setting.type]
    if setting.type == "FLOAT" and setting.array_length:
        name = f"{setting.array_length} floats"
    return f"{name}, {UNITS[setting.unit]}" if setting.unit in UNITS else name


def number_text(setting: Property, value: float) -> str:
    if setting.unit == "ROTATION" and value:
        return f"{value:.4g} ({degrees(value):.4g}°)"
    return f"{value:g}" if setting.type == "FLOAT" else str(value)


def setting_default(setting: Property) -> str:
    if setting.type in ("POINTER", "COLLECTION"):
        return "" if is_group(setting) else "`None`"
    if setting.type not in ("INT", "FLOAT"):
        return f"`{setting.default!r}`"
    values = setting.default_array if setting.array_length else [setting.default]
    return ", ".join(number_text(setting, value) for value in values)


def setting_range(setting: Property) -> str:
    if setting.type not in ("INT", "FLOAT"):
        return ""
    low, high = setting.hard_min, setting.hard_max
    ends = [f"from {number_text(setting, low)}"] if low > -UNBOUNDED else []
    if high < UNBOUNDED:
        ends.append(f"to {number_text(setting, high)}")
    return " ".join(ends)


def setting_row(setting: Property) -> tuple[str, ...]:
    lines = [f"*Internal.* {setting.description}" if setting.is_hidden else setting.description]
    if setting.type == "ENUM":
        lines += [f"`{item.identifier!r}` **{item.name}**: {item.description}" for item in setting.enum_items]
    facts = setting_type(setting), setting_default(setting), setting_range(setting)
    return f"`{setting.identifier}`", setting.name, *facts, "<br>".join(lines)


def settings_blocks() -> Iterator[str]:
    groups: list[tuple[str, Property]] = []
    for owner, name in OWNERS.items():
        groups += groups_below(f"{name}.surefoot", getattr(bpy.types, owner).bl_rna.properties["surefoot"])
    yield "# Settings reference"
    yield (
        "Every setting that Surefoot stores in a .blend file, by its name in a script and its label in the sidebar.\n"
        "`rig` is an armature or, for [a machine](machines.md), any object. `[i]` is an entry of a list. Lengths are "
        "in\nscene units. The jobs keep their own records in the settings marked *Internal*, so leave those alone."
    )
    yield ORIGIN
    yield table(("Group", "Holds"), [(link_to(path), group.description) for path, group in groups])
    first_paths: dict[str, str] = {}
    for path, group in groups:
        yield f"## `{path}`"
        first = first_paths.setdefault(group.fixed_type.identifier, path)
        if first == path:
            header = ("Name", "Label", "Type", "Default", "Range", "Tooltip")
            yield table(header, map(setting_row, own_settings(group.fixed_type)))
        else:
            yield f"The same settings as {link_to(first)}."


def pages() -> dict[Path, str]:
    """Surefoot must be registered."""
    blocks = {"api.md": api_blocks(), "settings.md": settings_blocks()}
    return {DOCS / name: "\n\n".join(own) + "\n" for name, own in blocks.items()}


if __name__ == "__main__":
    surefoot.register()
    try:
        for page, text in pages().items():
            page.write_text(text, encoding="utf-8", newline="\n")
    finally:
        surefoot.unregister()
    os._exit(0)  # the bpy wheel can hang as Python shuts down
