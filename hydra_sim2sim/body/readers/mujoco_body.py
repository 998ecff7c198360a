"""The body of a `mujoco.MjModel`."""

from collections import Counter
from collections.abc import Collection, Iterator

from hydra_sim2sim.body import space
from hydra_sim2sim.body.description import Base, Body, Foot, Joint, Link, Sensor
from hydra_sim2sim.body.inertia import made_of, placed
from hydra_sim2sim.body.readers.mujoco_actuators import (
    JOINT_TYPES,
    Actuator,
    MjModel,
    actuators,
    force_law,
    sensor_response,
    settings,
)
from hydra_sim2sim.body.readers.mujoco_contacts import Places, collision_shapes, pose_of
from hydra_sim2sim.body.soles import with_soles
from hydra_sim2sim.body.space import Pose, numbers

_NO_GRAVITY = 128
_FLAGS = {
    **{"constraint": 1, "equality": 2, "frictionloss": 4, "limit": 8},
    **{"contact": 16, "spring": 32, "damper": 64, "clampctrl": 256},
}
"""The bits of `mjtDisableBit` that take a force or a limit away. The others choose between ways to compute one."""
_SENSORS = {
    **dict.fromkeys(("gyro", "magnetometer", "framequat"), (False, (0, 1, 2))),
    **dict.fromkeys(("accelerometer", "velocimeter"), (True, (0, 1, 2))),
    **{f"frame{letter}axis": (False, (axis,)) for axis, letter in enumerate("xyz")},
    **dict.fromkeys(("framepos", "framelinvel", "framelinacc"), (True, ())),
    **dict.fromkeys(("frameangvel", "frameangacc"), (False, ())),
}
"""The sensors of a link's motion: whether each one's reading depends on its position, and on which of its axes."""
_FRAMES = {1: "body_i", 2: "body_", 5: "geom_", 6: "site_", 7: "cam_"}
"""The arrays that place each `mjtObj` that can hold a sensor."""


def mujoco_body(
    model: MjModel, driven: Collection[int] = (), feet: Collection[str] = (), unknown_masses: Collection[int] = ()
) -> Body:
    """Describe a model's robot. Other things in the scene are left out.

    Args:
        model: The compiled model.
        driven: Ids of joints that the robot has. Without any, those that have an actuator.
        feet: Names of sites, geoms or bodies. Those that the robot lacks are left out.
        unknown_masses: Ids of the bodies whose mass in the model is not the file's.
    """
    drives: dict[int | None, list[Actuator]] = {}
    for actuator in actuators(model):
        drives.setdefault(actuator.joint, []).append(actuator)
    driven = driven or [joint for joint in drives if joint is not None]
    roots = _roots(model, driven)
    floating = len(roots) == 1 and _is_free(model, roots[0])
    base = roots[0] if floating or (len(roots) == 1 and not model.body_jntnum[roots[0]]) else 0

    joints: dict[str, Joint] = {}
    places: dict[int, tuple[str | None, Pose]] = {base: (None, space.IDENTITY)}
    # With no actuators, code adds them. One that pulls on a tendon or a site may drive any joint.
    idle_gear = 0.0 if drives and None not in drives else None
    for index in (index for index, root in enumerate(model.body_rootid.tolist()) if root in roots and index != base):
        link, pose = places[int(model.body_parentid[index])]
        pose = space.IDENTITY if _is_free(model, index) else pose @ pose_of(model, "body_", index)
        for joint in range(model.body_jntadr[index], model.body_jntadr[index] + model.body_jntnum[index]):
            name = _name(model, joint, drives.get(joint, []), link, joints)
            joints[name], pose = _joint(model, joint, drives.get(joint, []), idle_gear, link, pose)
            link = name
        places[index] = link, pose

    pieces: dict[str | None, list[Link]] = {name: [] for name in (None, *joints)}
    for index, (link, pose) in places.items():
        principal = Link(float(model.body_mass[index]), space.ORIGIN, (*numbers(model.body_inertia[index]), 0, 0, 0))
        piece = placed(principal, pose @ pose_of(model, "body_i", index))
        pieces[link].append(Link() if index in unknown_masses else piece)
    mount = pose_of(model, "body_", base)
    x, y, z = map(numbers, mount[:3, :3])
    fixed = Base(floating=False, position=numbers(mount[:3, 3]), rotation=(x, y, z))
    apart = [joint for joint in dict.fromkeys(driven) if model.jnt_bodyid[joint] not in places]
    body = Body(
        {name: made_of(joint, pieces[name]) for name, joint in joints.items()},
        made_of(Base(floating=True), pieces[None]) if floating else fixed,
        _feet(model, feet, places),
        dict(_sensors(model, places)),
        gravity=space.ORIGIN if model.opt.disableflags & _NO_GRAVITY else numbers(model.opt.gravity),
        physics=_physics(model, places),
        coupled=bool(model.neq or model.ntendon or None in drives),
        apart=tuple(_name(model, joint, drives.get(joint, []), None, ()) for joint in apart),
    )
    return with_soles(body, collision_shapes(model, places, feet))


def _roots(model: MjModel, driven: Collection[int]) -> list[int]:
    """List the robot's top-level bodies. With nothing driven, the largest tree, or all fixed ones if that is fixed.

    A floating tree with most of the driven joints is the robot by itself. Unitree's H1 has a dummy motor beside it.
    """
    root_of = model.body_rootid[model.jnt_bodyid].tolist()
    if driven or not root_of:
        counts = Counter(root_of[joint] for joint in driven)
        floating = [root for root in counts if _is_free(model, root)]
        return floating if len(floating) == 1 and 2 * counts[floating[0]] > len(driven) else sorted(counts)
    largest = Counter(root_of).most_common(1)[0][0]
    return [largest] if _is_free(model, largest) else sorted({root for root in root_of if not _is_free(model, root)})


def _is_free(model: MjModel, body: int) -> bool:
    return bool(model.body_jntnum[body]) and JOINT_TYPES[model.jnt_type[model.body_jntadr[body]]] == "free"


def _name(model: MjModel, joint: int, drives: list[Actuator], parent: str | None, taken: Collection[str]) -> str:
    """A joint with no name goes by its actuator's, or else by its place in the tree."""
    stem = drives[0].name if drives else f"unnamed after {(parent or 'the base').removeprefix('unnamed after ')}"
    names = (f"{stem} ({number})" if number > 1 else stem for number in range(1, len(taken) + 2))
    return str(model.joint(joint).name) or next(name for name in names if name not in taken)


def _joint(
    model: MjModel, index: int, drives: list[Actuator], idle_gear: float | None, parent: str | None, pose: Pose
) -> tuple[Joint, Pose]:
    """Give the joint, and its body's pose once the joint is at zero. `idle_gear` is its gear if it has no `drives`."""
    kind, dof = JOINT_TYPES[model.jnt_type[index]], model.jnt_dofadr[index]
    axis, zero = space.direction(pose, model.jnt_axis[index]), None
    if kind in ("hinge", "slide"):
        zero = float(model.qpos0[model.jnt_qposadr[index]])
        pose = space.joint_motion(kind, axis, space.point(pose, model.jnt_pos[index]), -zero) @ pose
    ranges = [drive.control_range for drive in drives if drive.control_range is not None]
    joint = Joint(
        type=kind,
        parent=parent,
        axis=None if zero is None else numbers(axis),
        anchor=numbers(space.point(pose, model.jnt_pos[index])),
        zero=zero,
        armature=settings(model, index, drives)["armature"],
        damping=float(model.dof_damping[dof]) + sum(drive.damping for drive in drives),
        friction_loss=float(model.dof_frictionloss[dof]),
        stiffness=float(model.jnt_stiffness[index]),
        gear=min((drive.gear for drive in drives if drive.gear), default=idle_gear),  # So a reversed one shows.
        control_range=tuple(min(max(bound, -1e30), 1e30) for each in ranges for bound in each) if ranges else None,
        force_law=force_law(model, index, drives),
    )
    return joint, pose


def _frame(model: MjModel, prefix: str, index: int, places: Places) -> tuple[str | None, Pose] | None:
    """Find the link and the pose of a body, geom, site or camera. None if it is not on the robot."""
    body = index if prefix.startswith("body_") else int(getattr(model, f"{prefix}bodyid")[index])
    if not body or body not in places:
        return None
    link, pose = places[body]
    return link, pose if prefix == "body_" else pose @ pose_of(model, prefix, index)


def _feet(model: MjModel, names: Collection[str], places: Places) -> dict[str, Foot]:
    """Where a name is taken several times, a site goes before a geom, and a geom before a body."""
    found = {
        name: Foot(frame[0], numbers(frame[1][:3, 3]))
        for kind in ("body", "geom", "site")
        for index in range(getattr(model, f"n{kind}") if names else 0)
        if (name := getattr(model, kind)(index).name) in names and (frame := _frame(model, f"{kind}_", index, places))
    }
    return {name: found[name] for name in names if name and name in found}


def _sensors(model: MjModel, places: Places) -> Iterator[tuple[str, Sensor]]:
    """A sensor with no name goes by its type and its number among those."""
    from mujoco import mjtSensor  # Its numbers change between versions.

    unnamed: Counter[str] = Counter()
    for sensor in map(model.sensor, range(model.nsensor)):
        kind = mjtSensor(sensor.type.item()).name.removeprefix("mjSENS_").lower()
        prefix = _FRAMES.get(sensor.objtype.item()) if kind in _SENSORS else None
        frame, response = (
            prefix and _frame(model, prefix, sensor.objid.item(), places),
            sensor_response(model, sensor.id),
        )
        if frame or (response and not prefix):
            (link, pose), (has_position, axes) = frame or (None, space.IDENTITY), _SENSORS.get(kind, (False, ()))
            unnamed[kind] += not sensor.name
            reference = _FRAMES.get(model.sensor_reftype[sensor.id]) if model.sensor_refid[sensor.id] >= 0 else None
            if reference and (other := _frame(model, reference, model.sensor_refid[sensor.id], places)):
                kind += " relative to the base" if other[0] is None else " relative to a link"
            position = numbers(pose[:3, 3]) if has_position else None
            directions = tuple(numbers(pose[:3, axis]) for axis in axes) or None
            name = sensor.name or f"{kind} {unnamed[kind.split()[0]]}"
            yield name, Sensor(kind, link, position, directions, response or None)


def _physics(model: MjModel, places: Places) -> tuple[str, ...]:
    found = [f"{flag} disabled" for flag, bit in _FLAGS.items() if model.opt.disableflags & bit]
    found += [f"{name} {value:.3g}" for name in ("density", "viscosity") if (value := getattr(model.opt, name))]
    if (model.opt.density or model.opt.viscosity) and model.opt.wind.any():
        found.append(f"wind {' '.join(f'{part:.3g}' for part in model.opt.wind)}")
    return (*found, *(["gravity compensation"] if model.body_gravcomp[list(places)].any() else []))
