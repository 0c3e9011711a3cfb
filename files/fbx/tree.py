"""A binary FBX as a tree that can be edited, read and written with the parser and the encoder that Blender ships."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

_ADDERS = {
    "B": "bool",
    "C": "char",
    "Z": "int8",
    "Y": "int16",
    "I": "int32",
    "L": "int64",
    "F": "float32",
    "D": "float64",
    "R": "bytes",
    "S": "string",
    "i": "int32_array",
    "l": "int64_array",
    "f": "float32_array",
    "d": "float64_array",
    "b": "bool_array",
    "c": "byte_array",
}
_OF_CLASS = b"\x00\x01"
# A second in the two units of time that FBX has had, and what says that a newer file keeps the older.
_OLD_TICKS, _NEW_TICKS, _KEEPS_OLD = 46_186_158_000, 141_120_000, 127


@dataclass(eq=False)
class Node:
    """`kinds` has a letter for the type of each of its `values`."""

    name: bytes
    kinds: str = ""
    values: list[Any] = field(default_factory=list)
    children: list[Node] = field(default_factory=list)

    def all(self, name: bytes) -> list[Node]:
        return [child for child in self.children if child.name == name]

    def child(self, name: bytes) -> Node:
        """An empty one that is no part of the tree, if it has none."""
        return next((child for child in self.children if child.name == name), Node(name))

    def value(self, name: bytes, default: Any = None) -> Any:
        return next(iter(self.child(name).values), default)

    def set_value(self, name: bytes, kind: str, value: Any) -> None:
        self.children += [] if self.all(name) else [Node(name)]
        self.child(name).kinds, self.child(name).values = kind, [value]

    @property
    def label(self) -> str:
        """An object's name."""
        return bytes(self.values[1]).partition(_OF_CLASS)[0].decode(errors="replace")

    @label.setter
    def label(self, name: str) -> None:
        self.values[1] = name.encode(errors="replace") + _OF_CLASS + self.values[1].partition(_OF_CLASS)[2]

    def get_property(self, name: bytes, default: Any = None) -> Any:
        """Its values, as a list."""
        return next((own.values[4:] for own in self.child(b"Properties70").children if own.values[0] == name), default)

    def set_property(
        self, name: bytes, kind: bytes, label: bytes, kinds: str, values: Sequence[Any], flags: bytes = b""
    ) -> None:
        self.children += [] if self.all(b"Properties70") else [Node(b"Properties70")]
        listed = self.child(b"Properties70")
        listed.children = [own for own in listed.children if own.values[0] != name]
        listed.children.append(Node(b"P", f"SSSS{kinds}", [name, kind, label, flags, *values]))


class Fbx:
    """An object is a member of its owners: a curve of its curve node, a model of its parent."""

    def __init__(self, root: Node, version: int) -> None:
        self.root, self.version = root, version
        self.objects, self.settings = root.child(b"Objects"), root.child(b"GlobalSettings")
        self._by_id = {own.values[0]: own for own in self.objects.children if own.values}
        self._members, self._owners = defaultdict[int, list[Node]](list), defaultdict[int, list[Node]](list)
        self._free_id = 1
        for link in root.child(b"Connections").all(b"C"):
            self._index(link)

    @staticmethod
    def read(path: Path) -> Fbx:
        def node(element: Any) -> Node:
            return Node(element.id, element.props_type.decode(), element.props, list(map(node, element.elems)))

        root, version = import_module("io_scene_fbx.parse_fbx").parse(str(path))
        return Fbx(node(root), version)

    def write(self, path: Path) -> None:
        encoder = import_module("io_scene_fbx.encode_bin")

        def element(node: Node) -> Any:
            made = encoder.FBXElem(node.name)
            for kind, value in zip(node.kinds, node.values, strict=True):
                getattr(made, f"add_{_ADDERS[kind]}")(value)
            made.elems = list(map(element, node.children))
            return made

        self._count_objects()
        encoder.write(str(path), element(self.root), self.version)

    @cached_property
    def ticks(self) -> int:
        """In a second."""
        header = self.root.child(b"FBXHeaderExtension")
        may_be_new = header.value(b"FBXHeaderVersion", 0) >= 1004
        is_new = may_be_new and header.child(b"OtherFlags").value(b"TCDefinition", _KEEPS_OLD) != _KEEPS_OLD
        return _NEW_TICKS if is_new or self.version >= 8000 else _OLD_TICKS

    def of_kind(self, kind: str) -> list[Node]:
        return self.objects.all(kind.encode())

    def template(self, kind: str) -> Node:
        """It has the properties that objects of that kind have unless they say otherwise."""
        kinds = self.root.child(b"Definitions").all(b"ObjectType")
        return next((own for own in kinds if own.values[0] == kind.encode()), Node(b"")).child(b"PropertyTemplate")

    def members(self, owner: Node, kind: str) -> list[tuple[Node, bytes]]:
        """Each with the property of the owner that it is tied to, if any."""
        links = [
            (self._by_id.get(link.values[1]), b"".join(link.values[3:4])) for link in self._members[owner.values[0]]
        ]
        return [(own, name) for own, name in links if own and own.name == kind.encode()]

    def ties(self, member: Node) -> list[tuple[Node, bytes]]:
        """Its owners, each with the property that it is tied to."""
        links = [
            (self._by_id.get(link.values[2]), b"".join(link.values[3:4])) for link in self._owners[member.values[0]]
        ]
        return [(own, name) for own, name in links if own]

    def owners(self, member: Node, kind: str) -> list[Node]:
        return [own for own, _ in self.ties(member) if own.name == kind.encode()]

    def add(self, kind: str, name: str, of_class: str, children: list[Node]) -> Node:
        while self._free_id in self._by_id or self._members.get(self._free_id) or self._owners.get(self._free_id):
            self._free_id += 1
        values = [self._free_id, name.encode(errors="replace") + _OF_CLASS + of_class.encode(), b""]
        node = self._by_id[self._free_id] = Node(kind.encode(), "LSS", values, children)
        self.objects.children.append(node)
        return node

    def connect(self, member: Node, owner: Node | None, name: bytes = b"") -> None:
        """With no `owner`, to the scene. `name` is that of a property of the owner."""
        values = [b"OP" if name else b"OO", member.values[0], owner.values[0] if owner else 0, *filter(None, [name])]
        self.root.child(b"Connections").children.append(link := Node(b"C", "SLLS"[: len(values)], values))
        self._index(link)

    def remove(self, objects: Iterable[Node]) -> None:
        gone, links = {own.values[0] for own in objects}, self.root.child(b"Connections")
        self.objects.children = [own for own in self.objects.children if gone.isdisjoint(own.values[:1])]
        links.children = [link for link in links.children if gone.isdisjoint(link.values[1:3])]
        self._by_id = {key: own for key, own in self._by_id.items() if key not in gone}

    def _index(self, link: Node) -> None:
        if link.kinds[1:3] == "LL":
            self._owners[link.values[1]].append(link)
            self._members[link.values[2]].append(link)

    def _count_objects(self) -> None:
        """Readers make room by the counts in the definitions."""
        definitions = self.root.child(b"Definitions")
        for kind in (b"AnimationStack", b"AnimationLayer", b"AnimationCurveNode", b"AnimationCurve"):
            listed = [own for own in definitions.all(b"ObjectType") if own.values[0] == kind]
            if not listed and self.objects.all(kind):
                definitions.children += (listed := [Node(b"ObjectType", "S", [kind])])
            for own in listed:
                own.set_value(b"Count", "I", len(self.objects.all(kind)))
        definitions.set_value(b"Count", "I", sum(own.value(b"Count", 0) for own in definitions.all(b"ObjectType")))
