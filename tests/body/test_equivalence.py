"""A random robot equals itself however it is written down, and no longer does once a joint is changed."""

import itertools
from dataclasses import dataclass, field

import pytest

mujoco = pytest.importorskip("mujoco")
np = pytest.importorskip("numpy")

SEEDS = range(12)


@dataclass
class Link:
    """In the base's frame at zero angles. Each piece is a mass, a centre and an inertia tensor."""

    joint: str
    kind: str
    axis: np.ndarray
    anchor: np.ndarray
    pieces: list
    children: list = field(default_factory=list)


def rigid(rotation, position):
    return np.block([[rotation, np.reshape(position, (3, 1))], [np.array([0, 0, 0, 1])]])


def rotation_of(axis, angle):
    skew = np.cross(np.eye(3), axis)
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * skew @ skew


def direction(rng):
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)


def random_robot(rng):
    def pieces(near):
        turns = [rotation_of(direction(rng), rng.uniform(0, 3)) for _ in range(rng.integers(1, 4))]
        tensors = [turn @ np.diag(rng.uniform(0.01, 0.019, 3)) @ turn.T for turn in turns]
        return [(rng.uniform(0.2, 2), near + 0.1 * direction(rng), tensor) for tensor in tensors]

    links = [Link("", "", np.zeros(3), np.zeros(3), pieces(0))]
    for index in range(rng.integers(2, 9)):
        parent = links[rng.integers(len(links))]
        anchor = parent.anchor + 0.25 * direction(rng)
        kind = rng.choice(["hinge", "hinge", "hinge", "slide", "ball"]) if index else "hinge"
        links.append(Link(f"j{index}", kind, direction(rng), anchor, pieces(anchor)))
        parent.children.append(links[-1])
    return links


def text(numbers):
    return " ".join(f"{number:.12g}" for number in np.ravel(numbers))


def random_frame(rng, origin=None):
    return rigid(rotation_of(direction(rng), rng.uniform(0, 3)), rng.normal(size=3) if origin is None else origin)


def in_frame(frame, piece):
    mass, centre, tensor = piece
    back = frame[:3, :3].T
    return mass, back @ (centre - frame[:3, 3]), (back @ tensor @ back.T)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def fused(pieces):
    mass = sum(piece[0] for piece in pieces)
    centre = sum(m * c for m, c, _ in pieces) / mass
    offsets = [(m, c - centre, tensor) for m, c, tensor in pieces]
    return [(mass, centre, sum(tensor + m * (r @ r * np.eye(3) - np.outer(r, r)) for m, r, tensor in offsets))]


def as_mjcf(base, rng):
    """With random names and frames, links fused or in pieces, anchors slid along their axes, and drawn at a `ref`."""

    def placed(relative):
        return f'name="b{rng.integers(1e9)}" pos="{text(relative[:3, 3])}" xyaxes="{text(relative[:3, :2].T)}"'

    def contents(link, frame):
        inertials = []
        for piece in fused(link.pieces) if rng.random() < 0.5 else link.pieces:
            own = random_frame(rng) if inertials else frame
            mass, centre, inertia = in_frame(own, piece)
            xml = f'<inertial mass="{mass}" pos="{text(centre)}" fullinertia="{text(inertia)}"/>'
            inertials.append(f"<body {placed(np.linalg.inv(frame) @ own)}>{xml}</body>" if inertials else xml)
        return "".join(inertials) + "".join(body(link.children[i], frame) for i in rng.permutation(len(link.children)))

    def body(link, parent):
        frame, ref = random_frame(rng), 0 if link.kind == "ball" else rng.uniform(-1, 1)
        turn = rotation_of(link.axis, ref)
        motion = (
            rigid(np.eye(3), ref * link.axis) if link.kind == "slide" else rigid(turn, link.anchor - turn @ link.anchor)
        )
        slid = {"hinge": rng.normal() * link.axis, "slide": direction(rng), "ball": 0}[link.kind]
        back = frame[:3, :3].T
        joint = f'<joint name="{link.joint}" type="{link.kind}" ref="{ref}" axis="{text(back @ link.axis)}" '
        joint += f'pos="{text(back @ (link.anchor + slid - frame[:3, 3]))}"/>'
        return f"<body {placed(np.linalg.inv(parent) @ motion @ frame)}>{joint}{contents(link, frame)}</body>"

    robot = f"<body {placed(random_frame(rng))}><freejoint/>{contents(base, np.eye(4))}</body>"
    return f'<mujoco><compiler angle="radian"/><worldbody>{robot}</worldbody></mujoco>'


def as_urdf(base, rng):
    """With random frames, each piece on a fixed joint of its own, and the elements in a random order."""
    names, elements = (f"link{index}" for index in itertools.count()), []

    def attach(joint, kind, parent, parent_frame, frame, extra=""):
        child, relative = next(names), np.linalg.inv(parent_frame) @ frame
        rpy = np.arctan2(*relative[2, 1:3]), -np.arcsin(relative[2, 0]), np.arctan2(*relative[1::-1, 0])
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        origin = f'<origin xyz="{text(relative[:3, 3])}" rpy="{text(rpy)}"/>'
        elements.append(f'<joint name="{joint or child}" type="{kind}">{ends}{origin}{extra}</joint>')
        return child

    def add(link, name, frame):
        elements.append(f'<link name="{name}"/>')
        for piece in link.pieces:
            own = random_frame(rng)
            mass, centre, inertia = in_frame(own, piece)
            entries = " ".join(
                f'i{k}="{v}"' for k, v in zip(("xx", "yy", "zz", "xy", "xz", "yz"), inertia, strict=True)
            )
            inertial = f'<inertial><origin xyz="{text(centre)}"/><mass value="{mass}"/><inertia {entries}/></inertial>'
            elements.append(f'<link name="{attach("", "fixed", name, frame, own)}">{inertial}</link>')
        for child in link.children:
            own = random_frame(rng, child.anchor)
            kind = {"hinge": "continuous", "slide": "prismatic", "ball": "spherical"}[child.kind]
            add(
                child,
                attach(child.joint, kind, name, frame, own, f'<axis xyz="{text(own[:3, :3].T @ child.axis)}"/>'),
                own,
            )

    add(base, next(names), np.eye(4))
    return f'<robot name="random">{"".join(rng.permutation(elements))}</robot>'


def move(link, motion):
    turn, shift = motion[:3, :3], motion[:3, 3]
    link.axis, link.anchor = turn @ link.axis, turn @ link.anchor + shift
    link.pieces = [(mass, turn @ centre + shift, turn @ tensor @ turn.T) for mass, centre, tensor in link.pieces]
    for child in link.children:
        move(child, motion)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_robot_equals_itself_renamed_fused_and_in_other_frames(diff, seed):
    rng = np.random.default_rng(seed)
    base = random_robot(rng)[0]
    for first, second in ((as_mjcf, as_mjcf), (as_urdf, as_mjcf), (as_urdf, as_urdf)):
        result = diff(first(base, rng), second(base, rng))
        assert (result.code, result.differences) == (0, [])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_changed_joint_is_named_and_nothing_else_is(diff, seed):
    rng = np.random.default_rng(seed)
    links = random_robot(rng)
    before = (as_urdf if seed % 2 else as_mjcf)(links[0], rng)
    hinge = rng.choice([link for link in links if link.kind == "hinge"])

    hinge.axis = -hinge.axis
    assert diff(before, as_mjcf(links[0], rng)).differences == [f"axis of {hinge.joint}: flipped"]

    hinge.axis = -hinge.axis
    turn = rotation_of(hinge.axis, 0.4)
    move(hinge, rigid(turn, hinge.anchor - turn @ hinge.anchor))
    assert diff(before, as_mjcf(links[0], rng)).differences == [f"zero of {hinge.joint}: moved by 0.4 rad"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_turned_base_frame_is_one_error(diff, seed):
    """The policy's gravity and velocities are in that frame."""
    rng = np.random.default_rng(seed)
    base = random_robot(rng)[0]
    before = as_urdf(base, rng)
    move(base, rigid(rotation_of(direction(rng), 1.2), np.zeros(3)))
    assert diff(before, as_urdf(base, rng)).differences == ["frame of base: turned by 1.2 rad"]
