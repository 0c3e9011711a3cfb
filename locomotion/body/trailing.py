"""Tails, and hair and skirts if asked: they hang, and follow the body through damped springs."""

from __future__ import annotations

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import about, arc, nearest_rotation
from ...maths.signals import cover, spring_lag
from ...maths.vectors import Array, Y, Z, apply, clip, dot, multiply, norm, smoothstep, transpose, unapply, unit
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.anatomy.roles import Role
from ..gait.plan import Motion
from ..terrain import Terrain
from .walker import Walker

# A joint swings as a pendulum as long as its way from the root does, but muscle makes it this much quicker.
_STIFFNESS, _DAMPING = 1.5, 0.4
_QUICKEST = 1.5  # radians a frame
_MOST_LAG = 0.3  # of that way
_HANGS = (1.9, 1.3)  # of a leg: a tail that is longer is carried by its muscles
_THICK = (0.2, 0.12)  # and so is one whose root is thicker
_DROOP = np.radians([35, 80])  # below the level, at the root and the tip of one that hangs
_SAG = np.radians([30, 2])  # and of one that is carried
_SWISH, _LATE = 0.45, 0.17  # radians to the side at its tip, and the cycles by which that is late, a leg of its length
_STREAMS = (0.3, 2.0, 0.75)  # the tempos between which it rises, and the share of its droop that it then loses
_CLEAR, _SHORTEST = 0.015, 0.12  # of a leg


def follow_through(walker: Walker, motion: Motion, terrain: Terrain) -> None:
    amounts, body = walker.amounts, walker.creature.body
    if amounts.tail and (tail := _chain(walker, body.tail)):
        joints = _joints(walker, tail)
        _trail(walker, tail, (joints, _carried(walker, tail, joints, motion)), amounts.tail, (motion, terrain))
    for chain in _loose_chains(walker) if amounts.follow_through else ():
        joints = _joints(walker, chain)[..., None]
        _trail(walker, chain, (joints[..., 0], joints), amounts.follow_through, (motion, terrain))


def _chain(walker: Walker, name: str) -> list[str]:
    """From that bone down its longest way, the bones that keys turn."""
    skeleton, body, bones = walker.creature.skeleton, walker.creature.body, list[str]()
    while name and not is_end_marker(skeleton, name):
        is_for_keys = skeleton[name].deforms or name in body.shaped or not bones or skeleton[name].connected
        if is_for_keys and walker.is_free(name):
            bones.append(name)
        name = max(skeleton.children_of(name), key=lambda child: len(skeleton.descendants(child)), default="")
    return bones


def _loose_chains(walker: Walker) -> list[list[str]]:
    """Those of two bones or more that hang down from the trunk or the head."""
    skeleton, roles, chains = walker.creature.skeleton, walker.parts.roles, list[list[str]]()
    for bone in walker.with_role(Role.HANGING):
        parent = skeleton[bone].parent
        forks = roles.get(parent) == Role.HANGING and all(parent not in chain for chain in chains)
        if (forks or roles.get(parent) in (Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD, Role.GIRDLE)) and (
            len(chain := _chain(walker, bone)) > 1 and len(skeleton.children_of(bone)) == 1
        ):
            way = np.diff(_joints(walker, chain)[:, [0, -1]])
            chains += [chain] * bool(norm(way)[0] > _SHORTEST * walker.build.size and unit(way)[2, 0] < -0.4)
    return chains


def _joints(walker: Walker, chain: list[str]) -> Array:
    """(3, N + 1), in creature space. The last is where the last bone ends, as well as can be told."""
    heads = np.concatenate([walker.creature.head(bone) for bone in chain], 1)
    last, skeleton = walker.standing(chain[-1]), walker.creature.skeleton
    skin = walker.parts.outline.get(chain[-1], np.zeros((3, 1)))
    if below := skeleton.children_of(chain[-1]):
        end = walker.creature.head(below[0])
    elif skin.any():
        end = last.carry(skin[:, norm(skin) > 0.8 * norm(skin).max()].mean(1, keepdims=True))
    else:
        end = 2 * heads[:, -1:] - heads[:, -2:-1] if len(chain) > 1 else last.carry(Y * skeleton[chain[0]].length)
    return np.concatenate([heads, end], 1)


def _radii(walker: Walker, chain: list[str], joints: Array) -> Array:
    """(N,): how far each bone's skin stands from its link; 0 with no skin."""
    radii = []
    for at, bone in enumerate(chain):
        skin = walker.standing(bone).carry(walker.parts.outline.get(bone, np.zeros((3, 1)))) - joints[:, [at]]
        way = unit(joints[:, [at + 1]] - joints[:, [at]])
        radii.append(np.percentile(norm(skin - way * dot(skin, way)), 60))
    return np.array(radii)


def _carried(walker: Walker, tail: list[str], joints: Array, motion: Motion) -> Array:
    """(3, N + 1, F): the tail's joints on the pelvis. One that is loose hangs, and streams out with speed."""
    build, links = walker.build, np.diff(joints)
    along = norm(links).cumsum() / max(norm(links).sum(), 1e-30)
    thickness = float(_radii(walker, tail, joints)[: (len(tail) + 1) // 2].max())
    loose = smoothstep(norm(links).sum() / build.size, *_HANGS) * smoothstep(np.array(thickness / build.size), *_THICK)
    below = np.arctan2(-links[2], -links[0])
    # One that is held up, as a squirrel's is, stays up. So does a bird's, and an insect's is its abdomen.
    sags = (len(build.pairs) > 1 or walker.uprightness > 0.5) * (np.average(below, weights=norm(links) + 1e-30) > -0.6)
    sags *= len(tail) > 1  # one bone may be a control that bends many
    least = np.interp(along, (0.3, 1), _SAG) * (1 - loose) + np.interp(along, (0, 0.7), _DROOP) * loose
    droop, manner, amount = below + np.maximum(least - below, 0) * sags, motion.manner, walker.amounts.tail
    rises = _STREAMS[2] * smoothstep(manner.tempo, *_STREAMS[:2])
    pitch = droop[:, None] - np.maximum(droop, 0)[:, None] * rises - manner.tail * along[:, None] * loose * sags
    turned = apply(about(Y[:, None], (below[:, None] - pitch) * min(amount, 1)), links[..., None])
    # Each step sends a wave down it.
    wave = (
        np.sin(2 * np.pi * (manner.phase - _LATE * (1 + norm(links).cumsum()[:, None] / build.size)))
        * manner.going
        * (1 - rises)
    )
    turned = apply(about(Z[:, None], wave * _SWISH * along[:, None] * amount * (not build.is_splayed)), turned)
    return np.asarray(joints[:, :1, None] + np.pad(turned.cumsum(1), ((0, 0), (1, 0), (0, 0))))


def _trail(
    walker: Walker, chain: list[str], joints: tuple[Array, Array], amount: float, ground: tuple[Motion, Terrain]
) -> None:
    """`joints` are the chain's in the stance (3, N + 1), and as it would be carried with no lag (3, N + 1, 1 or F)."""
    (standing, carried), count = joints, len(walker.poser.frames)
    parent = walker.moved(walker.creature.skeleton[chain[0]].parent)
    links, radii = np.diff(standing), _radii(walker, chain, standing)
    ways = np.maximum(norm(links).cumsum(), 1e-3 * walker.build.size)
    place, above, heading = parent.carry(standing[:, :1]), nearest_rotation(parent.linear), ground[0].travel.linear
    raised = np.zeros((3, count))
    for at, bone in enumerate(chain):
        track = parent.carry(widen(carried[:, at + 1], count))
        push = unapply(heading, np.pad(np.diff(parent.carry(standing[:, [at + 1]]), 2), ((0, 0), (1, 1))))
        frequency = min(_STIFFNESS * float(np.sqrt(walker.pace.gravity / ways[at])), _QUICKEST)
        lag = apply(heading, spring_lag(push, frequency, _DAMPING, walker.loop)) * amount
        track = track + raised + lag * _MOST_LAG * ways[at] / np.hypot(norm(lag), _MOST_LAG * ways[at])
        length = float(norm(links[:, [at]])[0])
        free = unit(track - place, apply(above, unit(links[:, [at]])))
        gap, height = radii[at : at + 2].max() + _CLEAR * walker.build.size, standing[2, at + 1]
        # One that lies on the floor at rest may go on doing so.
        way = over_ground(walker, (place, free, length), height if 0 <= height < gap else gap, ground)
        turn = multiply(arc(apply(above, links[:, [at]]), way), above)
        walker.turn(bone, multiply(transpose(above), turn))
        place, above, raised = place + way * length, turn, raised + (way - free) * length


def over_ground(walker: Walker, link: tuple[Array, Array, float], gap: float, ground: tuple[Motion, Terrain]) -> Array:
    """The way (3, F) of a link with that start, way and length, raised so that its end stays `gap` above the ground."""
    (place, way, length), (motion, terrain) = link, ground
    end, floor = place + way * length, motion.travel.origin[2]
    # Ground is taken to rise by no more than a step, and then at 30°, away from the body.
    reach = 0.1 * walker.build.size + 0.6 * norm((end - motion.travel.origin)[:2])
    near, need = np.flatnonzero(end[2] - gap < floor + reach), np.zeros(len(floor))
    need[near] = np.nan_to_num(
        terrain.height(end[:, near], np.maximum(floor, end[2] - 0.3 * terrain.size)[near]) + gap - end[2, near]
    )
    if not (need > 0).any() or not length:
        return way
    rise = clip(way[2] + cover(need, 0.25 * walker.period) / length, -1, 0.95)
    return np.asarray(unit(way - Z * way[2]) * np.sqrt(1 - rise**2) + Z * rise)
