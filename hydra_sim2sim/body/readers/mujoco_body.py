"""The body of a `mujoco.MjModel`. It reads the model's attributes, so it needs no import of MuJoCo."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from hydra_sim2sim.body import space
from hydra_sim2sim.body.description import Body, Foot, Joint
from hydra_sim2sim.body.inertia import Inertial, merged
from hydra_sim2sim.body.readers.mujoco_actuators import JOINT_TYPES, Actuator, MjModel, actuators
from hydra_sim2sim.body.readers.mujoco_contacts import collision_shapes, pose_of
from hydra_sim2sim.body.readers.mujoco_world import gravity, physics
from hydra_sim2sim.body.soles import with_soles
from hydra_sim2sim.body.space import Pose


def mujoco_body(
    model: MjModel, driven: Collection[int] = (), feet: Collection[str] = (), unknown_masses: Collection[int] = ()
) -> Body:
    """The robot alone: other things in the scene are left out.

    Args:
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
    places: dict[int, tuple[str | None, Pose]] = {base: (None, Pose())}  # Each body's link, and its pose at zero.
    # With no actuators, code adds them. One that pulls on a tendon or a site may drive any joint.
    idle_gear = 0.0 if drives and None not in drives else None
    for index in (index for index, root in enumerate(model.body_rootid.tolist()) if root in roots and index != base):
        link, pose = places[int(model.body_parentid[index])]
        pose = Pose() if _is_free(model, index) else pose @ pose_of(model, "body_", index)
        for joint in range(model.body_jntadr[index], model.body_jntadr[index] + model.body_jntnum[index]):
            name = _name(model, joint, drives.get(joint, []), link, joints)
            joints[name], pose = _joint(model, joint, drives.get(joint, []), idle_gear, link, pose)
            link = name
        places[index] = link, pose

    pieces: dict[str | None, list[Inertial]] = {name: [] for name in (None, *joints)}
    for index, (link, pose) in places.items():
        pieces[link].append(Inertial() if index in unknown_masses else _inertial(model, index).placed(pose))
    body = Body(
        {name: replace(joint, link=merged(pieces[name])) for name, joint in joints.items()},
        merged(pieces[None]) if floating else Inertial(),
        floating,
        None if floating else pose_of(model, "body_", base),
        _feet(model, feet, places),
        coupled=bool(model.neq or model.ntendon),
        gravity=gravity(model),
        physics=physics(model, places),
        apart=tuple(
            _name(model, joint, drives.get(joint, []), None, ())
            for joint in dict.fromkeys(driven)
            if model.jnt_bodyid[joint] not in places
        ),
    )
    shapes = collision_shapes(model, places)
    named = [shape for geom, shape in shapes.items() if model.geom(geom).name in feet]
    return with_soles(body, shapes.values(), named)


def _roots(model: MjModel, driven: Collection[int]) -> list[int]:
    """The top-level bodies of the robot. With nothing driven, the largest tree, or all fixed ones if that is fixed.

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
    name: str = model.joint(joint).name
    if name:
        return name
    stem = drives[0].name if drives else f"unnamed after {(parent or 'the base').removeprefix('unnamed after ')}"
    names = (f"{stem} ({number})" if number > 1 else stem for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _joint(
    model: MjModel, index: int, drives: list[Actuator], idle_gear: float | None, parent: str | None, pose: Pose
) -> tuple[Joint, Pose]:
    """The joint, and its body's pose once the joint is at zero. `idle_gear` is its gear if it has no `drives`."""
    kind, dof = JOINT_TYPES[model.jnt_type[index]], model.jnt_dofadr[index]
    local_anchor = space.vector(model.jnt_pos[index])
    axis = zero = None
    if kind in ("hinge", "slide"):
        axis, zero = pose.direction(space.vector(model.jnt_axis[index])), float(model.qpos0[model.jnt_qposadr[index]])
        pose = space.joint_motion(kind, axis, pose.point(local_anchor), -zero) @ pose
    joint = Joint(
        kind,
        parent,
        axis,
        pose.point(local_anchor),
        zero,
        armature=float(model.dof_armature[dof]) + sum(drive.armature for drive in drives),
        damping=float(model.dof_damping[dof]) + sum(drive.damping for drive in drives),
        friction_loss=float(model.dof_frictionloss[dof]),
        stiffness=float(model.jnt_stiffness[index]),
        gear=min((drive.gear for drive in drives if drive.gear), default=idle_gear),  # So a reversed one shows.
    )
    return joint, pose


def _inertial(model: MjModel, body: int) -> Inertial:
    principal = Inertial(float(model.body_mass[body]), space.ORIGIN, space.vector((*model.body_inertia[body], 0, 0, 0)))
    return principal.placed(pose_of(model, "body_i", body))


def _feet(model: MjModel, names: Collection[str], places: dict[int, tuple[str | None, Pose]]) -> dict[str, Foot]:
    """Where a name is taken several times, a site goes before a geom, and a geom before a body."""
    found = {model.body(body).name: Foot(link, pose.position) for body, (link, pose) in places.items() if body}
    for kind in ("geom", "site"):
        for index, body in enumerate(getattr(model, f"{kind}_bodyid").tolist()):
            if body and body in places and (name := getattr(model, kind)(index).name) in names:
                link, pose = places[body]
                found[name] = Foot(link, (pose @ pose_of(model, f"{kind}_", index)).position)
    return {name: found[name] for name in names if name and name in found}
