"""FBX files as other programs write them, made by editing those that Blender wrote."""

import base64
import copy

import numpy as np

from surefoot.files.fbx.tree import Fbx, Node


def edited(path, change):
    document = Fbx.read(path)
    change(document)
    document.write(path)
    return path


def add_layer(document):
    """An additive one on the first take, which only nods the head."""
    base = document.of_kind("AnimationLayer")[0]
    (take,) = document.owners(base, "AnimationStack")
    head = next(model for model in document.of_kind("Model") if model.label == "head")
    layer = document.add("AnimationLayer", "Nod", "AnimLayer", [])
    document.connect(layer, take)
    turn = next(own for own, name in document.members(head, "AnimationCurveNode") if name == b"Lcl Rotation")
    node = document.add("AnimationCurveNode", "R", "AnimCurveNode", copy.deepcopy(turn.children))
    document.connect(node, layer), document.connect(node, head, b"Lcl Rotation")
    for curve, axis in document.members(turn, "AnimationCurve"):
        document.connect(document.add("AnimationCurve", "", "AnimCurve", copy.deepcopy(curve.children)), node, axis)


def without_armature_node(document):
    """The root joint is at the top, as Maya and Mixamo write it. It takes the armature node's transform."""
    armature = next(model for model in document.of_kind("Model") if model.values[2] == b"Null")
    ((root, _),) = [own for own in document.members(armature, "Model") if own[0].values[2] != b"Mesh"]
    document.remove([armature, *(own for own, _ in document.members(root, "AnimationCurveNode"))])
    for name in (b"Lcl Rotation", b"Lcl Scaling"):
        root.set_property(name, name, b"", "DDD", armature.get_property(name, [0.0] * 3))
    for model in document.of_kind("Model"):
        if not document.owners(model, "Model"):
            document.connect(model, None)


def as_text(path):
    def value(kind, own):
        if kind == "S":
            name, _, kind = own.decode().partition("\0\1")
            return f'"{kind}::{name}"' if kind else f'"{name}"'
        if kind == "R":
            return f'"{base64.b64encode(own).decode()}"'
        return "T" if kind in "CB" else repr(own)

    def lines(node: Node, depth):
        start = f"{'  ' * depth}{node.name.decode()}: "
        if node.kinds and node.kinds[0] in "ilfdbc":
            numbers = np.asarray(node.values[0])
            numbers = numbers.view(np.int32) if node.name == b"KeyAttrDataFloat" else numbers
            return [f"{start}*{len(numbers)} {{", "a: " + ",".join(map(repr, numbers.tolist())), "}"]
        start += ", ".join(map(value, node.kinds, node.values))
        inner = [line for child in node.children for line in lines(child, depth + 1)]
        return [f"{start} {{", *inner, "}"] if inner or not node.values or depth == 1 else [start]

    tops = [top for top in Fbx.read(path).root.children if top.name not in (b"FileId", b"CreationTime", b"Creator")]
    path.write_text("\n".join(["; FBX 7.4.0 project file", *(own for top in tops for own in lines(top, 0)), ""]))
    return path
