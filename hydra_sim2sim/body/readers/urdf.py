"""Read a URDF.

MuJoCo's importer would give zeros for what the file leaves out, and refuse inertias that other engines accept.
"""

import math
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from hydra_sim2sim.body import space
from hydra_sim2sim.body.description import Body, Joint
from hydra_sim2sim.body.inertia import ENTRIES, Inertial, merged
from hydra_sim2sim.body.soles import Shape, with_soles
from hydra_sim2sim.body.space import ORIGIN, Pose, Vector, X, Y, Z
from hydra_sim2sim.errors import Sim2SimError

_WATER = 1000.0  # kg/m^3
_TYPES = {"revolute": "hinge", "continuous": "hinge", "prismatic": "slide", "spherical": "ball", "floating": "free"}


@dataclass(frozen=True)
class Urdf:
    body: Body
    force_limits: dict[str, Vector]
    joint_limits: dict[str, Vector]


def read_urdf(robot: Element, *, weigh_shapes: bool = False) -> Urdf:
    """Errors do not name the file, which the caller adds.

    Args:
        weigh_shapes: Engines disagree on a link with collision shapes and no `<inertial>`. To some it weighs nothing;
            with this, it weighs what its shapes would in water, as in MuJoCo.
    """
    links, elements = _by_name(robot, "link"), _by_name(robot, "joint")
    if not links:
        raise Sim2SimError("it has no links")
    on_link: dict[str, list[str]] = {name: [] for name in links}
    for name, element in elements.items():
        on_link[_end(element, "parent", links)].append(name)
    children = [_end(element, "child", links) for element in elements.values()]
    roots = list(links.keys() - children)
    if len(roots) != 1 or len(set(children)) != len(children):
        raise Sim2SimError(f"its links are not one tree. Those with no parent: {', '.join(sorted(roots)) or 'none'}")
    first = [elements[name] for name in on_link[roots[0]]]
    floating = len(first) == 1 and first[0].get("type") == "floating"

    joints: dict[str, Joint] = {}
    pieces: dict[str | None, list[Inertial]] = {}
    shapes: list[Shape] = []
    places: list[tuple[str, str | None, Pose]] = [
        (_end(first[0], "child", links) if floating else roots[0], None, Pose())
    ]
    for link, owner, pose in places:  # The list grows as the tree is walked.
        solids = [_shape(each, link, owner, pose) for each in links[link].findall("collision")]
        stated = [_inertial(each, link).placed(pose) for each in links[link].findall("inertial")]
        pieces.setdefault(owner, []).extend(stated or map(_as_water, solids if weigh_shapes else ()))
        shapes += solids
        for name in on_link[link]:
            element = elements[name]
            placed = pose @ _origin(element, name)
            if element.get("type") != "fixed":
                joints[name] = _joint(element, name, owner, placed)
            places.append((_end(element, "child", links), name if name in joints else owner, placed))
    if len(places) + floating != len(links):
        raise Sim2SimError("its joints form a loop")

    masses = {owner: merged(found) if found else Inertial() for owner, found in pieces.items()}
    joints = {name: replace(joint, link=masses[name]) for name, joint in joints.items()}
    # A URDF with no floating joint leaves it to the simulator, unless it is fixed to a link named "world".
    body = Body(
        joints,
        masses[None],
        floating or (False if roots == ["world"] else None),
        coupled=robot.find("joint/mimic") is not None,
    )
    return Urdf(with_soles(body, shapes), *_limits({name: elements[name] for name in joints}))


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.findall(tag):
        name = element.get("name")
        if not name or name in found:
            raise Sim2SimError(f"two {tag}s are named {name}" if name else f"a {tag} has no name")
        found[name] = element
    return found


def _end(joint: Element, tag: str, links: dict[str, Element]) -> str:
    name = _child(joint, tag).get("link", "")
    if name not in links:
        raise Sim2SimError(f"the {tag} of joint {joint.get('name')} is {name!r}, which is not a link")
    return name


def _joint(element: Element, name: str, parent: str | None, pose: Pose) -> Joint:
    kind = _TYPES.get(element.get("type", ""))
    if kind is None:
        raise Sim2SimError(f"joint {name} has type {element.get('type')!r}. Supported: fixed, {', '.join(_TYPES)}")
    axis = None
    if kind in ("hinge", "slide"):
        axis = _numbers(_child(element, "axis"), "xyz", 3, name) or X
        if not any(axis):
            raise Sim2SimError(f"the axis of joint {name} is zero")
        axis = pose.direction(space.unit(axis))
    damping, friction = (_number(_child(element, "dynamics"), field, name) for field in ("damping", "friction"))
    return Joint(kind, parent, axis, pose.position, damping=damping, friction_loss=friction)


def _limits(joints: dict[str, Element]) -> tuple[dict[str, Vector], dict[str, Vector]]:
    forces: dict[str, Vector] = {}
    ranges: dict[str, Vector] = {}
    for name, element in joints.items():
        limit = _child(element, "limit")
        effort, low, high = (_number(limit, field, name, finite=False) for field in ("effort", "lower", "upper"))
        if effort and effort > 0:  # Exporters write 0 where nobody gave them a limit.
            forces[name] = (-effort, effort)
        if element.get("type") == "continuous":
            ranges[name] = (-math.inf, math.inf)
        elif low or high:
            ranges[name] = (low or 0.0, high or 0.0)
    return forces, ranges


def _inertial(element: Element, link: str) -> Inertial:
    mass = _number(_child(element, "mass"), "value", link)
    if mass is not None and mass < 0:
        raise Sim2SimError(f"the mass of {link} is negative")
    entries = [_number(_child(element, "inertia"), f"i{entry}", link) for entry in ENTRIES]
    inertia = None if None in entries[:3] else tuple(entry or 0.0 for entry in entries)
    return Inertial(mass, ORIGIN, inertia).placed(_origin(element, link))


def _as_water(shape: Shape) -> Inertial:
    a, b, c = shape.size
    if shape.kind == "box":
        volume, spread = 8 * a * b * c, (a * a / 3, b * b / 3, c * c / 3)
    elif shape.kind == "cylinder":
        volume, spread = 2 * math.pi * a * a * b, (a * a / 4, a * a / 4, b * b / 3)
    elif shape.kind == "sphere":
        volume, spread = 4 / 3 * math.pi * a**3, (a * a / 5,) * 3
    else:
        return Inertial()
    mass = _WATER * volume
    return Inertial(mass, ORIGIN, (*(mass * (sum(spread) - each) for each in spread), 0, 0, 0)).placed(shape.pose)


def _shape(collision: Element, link: str, joint: str | None, pose: Pose) -> Shape:
    solid = _child(collision, "geometry/*")
    radius, length = (_number(solid, field, link) or 0.0 for field in ("radius", "length"))
    size = (
        space.scale(_numbers(solid, "size", 3, link) or ORIGIN, 0.5) if solid.tag == "box" else (radius, length / 2, 0)
    )
    return Shape(joint, solid.tag, size, pose @ _origin(collision, link))


def _origin(element: Element, owner: str) -> Pose:
    origin = _child(element, "origin")
    roll, pitch, yaw = _numbers(origin, "rpy", 3, owner) or ORIGIN
    rotation = space.product(space.turn(Z, yaw), space.product(space.turn(Y, pitch), space.turn(X, roll)))
    return Pose(_numbers(origin, "xyz", 3, owner) or ORIGIN, rotation)


def _child(element: Element, path: str) -> Element:
    """An empty element stands for one that is absent."""
    found = element.find(path)
    return Element(path) if found is None else found


def _number(element: Element, attribute: str, owner: str, finite: bool = True) -> float | None:
    numbers = _numbers(element, attribute, 1, owner, finite)
    return numbers[0] if numbers else None


def _numbers(element: Element, attribute: str, size: int, owner: str, finite: bool = True) -> Vector | None:
    text = element.get(attribute)
    if text is None:
        return None
    try:
        numbers = tuple(map(float, text.split()))
    except ValueError:
        numbers = ()
    if len(numbers) != size or any(math.isnan(each) or (finite and math.isinf(each)) for each in numbers):
        wanted = "a number" if size == 1 else f"{size} numbers"
        raise Sim2SimError(f'in {owner}, <{element.tag} {attribute}="{text}"> is not {wanted}')
    return numbers
