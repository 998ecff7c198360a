"""Read a URDF.

MuJoCo's importer would give zeros for what the file leaves out, and refuse inertias that other engines accept.
"""

import math
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from msgspec.structs import replace

from hydra_sim2sim.body import space
from hydra_sim2sim.body.description import Base, Body, Joint, Link
from hydra_sim2sim.body.inertia import made_of, placed
from hydra_sim2sim.body.soles import Shape, with_soles
from hydra_sim2sim.body.space import ORIGIN, Pose, X, Y, Z, numbers
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import one_line, short

Limits = dict[str, tuple[float, float]]

_WATER = 1000.0  # kg/m^3
_TYPES: dict[str, Any] = {
    **{"revolute": "hinge", "continuous": "hinge", "prismatic": "slide"},
    **{"spherical": "ball", "floating": "free"},
}


def read_urdf(path: Path, xml: bytes) -> tuple[Body, dict[str, Limits]]:
    """Read the text of a URDF file as a body, and the `force_limits` and `joint_limits` that each joint states."""
    builder, parser = TreeBuilder(), expat.ParserCreate()  # With no namespaces: Gazebo's tags use undeclared prefixes.
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(xml.lstrip(), True)
        return _robot(builder.close())
    except (expat.ExpatError, ValueError, LookupError) as error:
        cause = f"it is not well-formed XML ({error})" if isinstance(error, expat.ExpatError) else str(error)
        raise Sim2SimError(f"Cannot read {short(path)} as a robot model: {one_line(cause)}.") from None


def _robot(robot: Element) -> tuple[Body, dict[str, Limits]]:
    if robot.tag != "robot":
        raise ValueError(f"it starts with <{robot.tag}>, not with URDF's <robot>, or with MJCF's <mujoco> in UTF-8")
    if any(element.tag.startswith("xacro:") for element in robot.iter()):
        raise ValueError("it has xacro macros. Expand them with `xacro FILE > robot.urdf`, and give that")
    links, elements = _by_name(robot, "link"), _by_name(robot, "joint")
    children = {name: _end(element, "child", links) for name, element in elements.items()}
    on_link: dict[str, list[str]] = {name: [] for name in links}
    for name, element in elements.items():
        on_link[_end(element, "parent", links)].append(name)
    roots = sorted(links.keys() - children.values())
    if len(roots) != 1 or len(set(children.values())) != len(children):
        raise ValueError(f"its links are not one tree. Those with no parent: {', '.join(roots) or 'none'}")
    floating = [elements[name].get("type") for name in on_link[roots[0]]] == ["floating"]

    joints: dict[str, Joint] = {}
    shapes: list[Shape] = []
    pieces: dict[str | None, list[Link]] = {}
    bare: list[Shape] = []  # Some engines give these the mass of water, as MuJoCo does, and others none.
    root = children[on_link[roots[0]][0]] if floating else roots[0]
    places: list[tuple[str, str | None, Pose]] = [(root, None, space.IDENTITY)]
    for link, owner, pose in places:  # The list grows as the tree is walked.
        solids = [_shape(each, link, owner, pose) for each in links[link].findall("collision")]
        stated = [placed(_inertial(each, link), pose) for each in links[link].findall("inertial")]
        pieces.setdefault(owner, []).extend(stated)
        shapes += solids
        bare += [] if stated else solids
        for name in on_link[link]:
            frame = pose @ _origin(elements[name], name)
            if elements[name].get("type") != "fixed":
                joints[name] = _joint(elements[name], name, owner, frame)
            places.append((children[name], name if name in joints else owner, frame))
    if len(places) + floating != len(links):
        raise ValueError("its joints form a loop")

    # A URDF with no floating joint leaves it to the simulator, unless it is fixed to a link named "world".
    base = Base(floating=floating or (False if roots == ["world"] else None))
    body = with_soles(Body(joints, base, sensors={}, coupled=robot.find("joint/mimic") is not None), shapes)
    heavy = {link: own + [_as_water(each) for each in bare if each.joint == link] for link, own in pieces.items()}
    body = replace(_with_masses(body, pieces), weighed=_with_masses(body, heavy) if bare else None)
    return body, {name: _limits(elements[name], name) for name, joint in joints.items() if joint.axis}


def _with_masses(body: Body, pieces: dict[str | None, list[Link]]) -> Body:
    joints = {name: made_of(joint, pieces[name] or [Link()]) for name, joint in body.joints.items()}
    return replace(body, joints=joints, base=made_of(body.base, pieces[None] or [Link()]))


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.findall(tag):
        if not (name := element.get("name")) or name in found:
            raise ValueError(f"two {tag}s are named {name}" if name else f"a {tag} has no name")
        found[name] = element
    return found


def _end(joint: Element, tag: str, links: dict[str, Element]) -> str:
    if (name := _child(joint, tag).get("link", "")) not in links:
        raise ValueError(f"the {tag} of joint {joint.get('name')} is {name!r}, which is not a link")
    return name


def _joint(element: Element, name: str, parent: str | None, pose: Pose) -> Joint:
    if (kind := _TYPES.get(element.get("type", ""))) is None:
        raise ValueError(f"joint {name} has type {element.get('type')!r}. Supported: fixed, {', '.join(_TYPES)}")
    axis = (_numbers(_child(element, "axis"), "xyz", 3, name) or (1, 0, 0)) if kind in ("hinge", "slide") else None
    if axis and not any(axis):
        raise ValueError(f"the axis of joint {name} is zero")
    speed = _number(_child(element, "limit"), "velocity", name, finite=False) or 0
    return Joint(
        type=kind,
        parent=parent,
        axis=axis and numbers(space.direction(pose, axis) / space.length(axis)),
        anchor=numbers(pose[:3, 3]),
        damping=_number(_child(element, "dynamics"), "damping", name),
        friction_loss=_number(_child(element, "dynamics"), "friction", name),
        velocity_limit=speed if 0 < speed < 1e30 else None,
        force_law={},
    )


def _limits(joint: Element, name: str) -> Limits:
    """Exporters write 0 where nobody gave them a limit."""
    effort, low, high = (
        _number(_child(joint, "limit"), each, name, False) or 0.0 for each in ("effort", "lower", "upper")
    )
    low, high = (-math.inf, math.inf) if joint.get("type") == "continuous" else (low, high)
    forces = {"force_limits": (-effort, effort)} if effort > 0 else {}
    return forces | ({"joint_limits": (low, high)} if low or high else {})


def _inertial(element: Element, link: str) -> Link:
    if ((mass := _number(_child(element, "mass"), "value", link)) or 0) < 0:
        raise ValueError(f"the mass of {link} is negative")
    entries = [_number(_child(element, "inertia"), f"i{each}", link) for each in ("xx", "yy", "zz", "xy", "xz", "yz")]
    inertia = None if None in entries[:3] else tuple(entry or 0.0 for entry in entries)
    return placed(Link(mass, ORIGIN, inertia), _origin(element, link))


def _as_water(shape: Shape) -> Link:
    a, b, c = shape.size
    solids = {  # The volume, and the mean square of each coordinate.
        "box": (8 * a * b * c, (a * a / 3, b * b / 3, c * c / 3)),
        "cylinder": (2 * math.pi * a * a * b, (a * a / 4, a * a / 4, b * b / 3)),
        "sphere": (4 / 3 * math.pi * a**3, (a * a / 5,) * 3),
    }
    if shape.kind not in solids:
        return Link()
    mass, spread = _WATER * solids[shape.kind][0], np.array(solids[shape.kind][1])
    return placed(Link(mass, ORIGIN, (*mass * (spread.sum() - spread), 0, 0, 0)), shape.pose)


def _shape(collision: Element, link: str, joint: str | None, pose: Pose) -> Shape:
    solid = _child(collision, "geometry/*")
    radius, length = (_number(solid, field, link) or 0.0 for field in ("radius", "length"))
    halves = tuple(each / 2 for each in _numbers(solid, "size", 3, link) or ORIGIN)
    size = halves if solid.tag == "box" else (radius, length / 2, 0)
    return Shape(joint, solid.tag, size, pose @ _origin(collision, link))


def _origin(element: Element, owner: str) -> Pose:
    position, (roll, pitch, yaw) = (
        _numbers(_child(element, "origin"), each, 3, owner) or ORIGIN for each in ("xyz", "rpy")
    )
    return space.pose(position) @ space.turn(Z, yaw) @ space.turn(Y, pitch) @ space.turn(X, roll)


def _child(element: Element, path: str) -> Element:
    """An empty element stands for one that is absent."""
    return next(element.iterfind(path), Element(path))


def _number(element: Element, attribute: str, owner: str, finite: bool = True) -> float | None:
    return next(iter(_numbers(element, attribute, 1, owner, finite)), None)


def _numbers(element: Element, attribute: str, size: int, owner: str, finite: bool = True) -> tuple[float, ...]:
    """Read an attribute's numbers. There are none if it is absent."""
    try:
        found = tuple(map(float, element.get(attribute, "").split()))
    except ValueError:
        found = ()
    is_bad = len(found) != size or any(math.isnan(each) or (finite and math.isinf(each)) for each in found)
    if is_bad and attribute in element.attrib:
        wanted = "a number" if size == 1 else f"{size} numbers"
        raise ValueError(f'in {owner}, <{element.tag} {attribute}="{element.get(attribute)}"> is not {wanted}')
    return found
