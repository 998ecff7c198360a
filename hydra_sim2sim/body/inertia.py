"""Move rigid pieces, and weld them together."""

from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import asdict, replace

from hydra_sim2sim.body import space
from hydra_sim2sim.body.description import Body, Link
from hydra_sim2sim.body.space import Array, Point, Pose, numbers

_TENSOR = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])
_ENTRIES = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
_Link = TypeVar("_Link", bound=Link)


def rotated(inertia: Point, pose: Pose) -> Array:
    """Take an inertia's six numbers through a pose."""
    return np.asarray((pose[:3, :3] @ np.asarray(inertia)[_TENSOR] @ pose[:3, :3].T)[_ENTRIES])


def placed(link: Link, pose: Pose) -> Link:
    """Take a piece through a pose."""
    com = link.com and numbers(space.point(pose, link.com))
    return Link(link.mass, com, link.inertia and numbers(rotated(link.inertia, pose)))


def made_of(link: _Link, pieces: Iterable[Link]) -> _Link:
    """Give a link the mass of these pieces. What one of them does not state is unknown of the whole."""
    rows = [(each.mass, each.com, each.inertia) for each in pieces if each.mass != 0] or [(0.0, None, None)]
    masses: Any
    masses, centres, inertias = zip(*rows, strict=True)
    if len(rows) == 1 or None in masses:
        return replace(link, **asdict(Link(*rows[0]) if len(rows) == 1 else Link()))
    com = inertia = None
    if None not in centres:
        com = numbers(np.average(centres, axis=0, weights=masses))
    if com and None not in inertias:
        arms = np.subtract(centres, com)
        spread = arms.T * masses @ arms
        inertia = numbers(np.sum(inertias, axis=0) + (np.trace(spread) * space.AXES - spread)[_ENTRIES])
    return replace(link, mass=sum(masses), com=com, inertia=inertia)


def welded(body: Body, kept: Collection[str]) -> Body:
    """Weld at zero every joint that is not kept."""
    owners: dict[str, str | None] = {}
    pieces: dict[str | None, list[Link]] = {None: [body.base]}
    for name, joint in body.joints.items():
        owners[name] = name if name in kept else joint.parent and owners[joint.parent]
        pieces.setdefault(owners[name], []).append(joint)
    body = body.reattached(owners)
    joints = {name: made_of(joint, pieces[name]) for name, joint in body.joints.items() if name in kept}
    return replace(body, joints=joints, base=made_of(body.base, pieces[None]))
