"""The interface of a MuJoCo model. It reads the model's attributes, so it needs no import of MuJoCo."""

from collections.abc import Sequence
from dataclasses import replace

from hydra_sim2sim.body.plain import to_plain
from hydra_sim2sim.body.readers.mujoco_actuators import JOINT_TYPES, UNLIMITED, Actuator, MjModel, actuators, narrowest
from hydra_sim2sim.body.readers.mujoco_body import mujoco_body
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Value

Place = tuple[str, int | None, list[Actuator]]
"""One place in the action: its name, the joint that it moves if it moves one, and the actuators that do so."""


def mujoco_interface(
    model: MjModel,
    *,
    keyframe: str | int | None = None,
    decimation: int | None = None,
    joints: Sequence[str] | None = None,
    feet: Sequence[str] = (),
) -> dict[str, Value]:
    """Keywords for `record_interface` and `check_interface`, from a `mujoco.MjModel`.

    Args:
        keyframe: The one that holds the default pose. Without it: the first, or `qpos0` if the model has none.
        decimation: Physics steps for each action. Without it there is no `control_period`.
        joints: The action's joints, in its order. An actuator's name stands for a tendon, or for one axis of a ball.
            Without it, the action is taken to be in actuator order.
        feet: Names of sites, geoms or bodies, whose positions join the body.

    A model with only motors has no gains. Add the ones that your controller uses.
    """
    for keyword, names in (("joints", joints), ("feet", feet)):
        if isinstance(names, str):
            raise Sim2SimError(f"{keyword} takes a list of names, not the text {names!r}.")
    places = in_actuator_order(model) if joints is None else named_places(model, joints)
    interface = per_joint(model, places, _pose(model, keyframe))
    if decimation is not None:
        interface["control_period"] = float(model.opt.timestep) * decimation
    body = mujoco_body(model, [joint for _, joint, _ in places if joint is not None], list(feet))
    for foot in feet:
        if foot not in body.feet:
            counts = {"site": model.nsite, "geom": model.ngeom, "body": model.nbody}
            known = {getattr(model, kind)(index).name for kind in counts for index in range(counts[kind])} - {"", foot}
            raise Sim2SimError(f"The robot has no site, geom or body {foot!r}. {suggestion(str(foot), known)}")
    reread = tuple(name for name, _, drives in places if any(drive.was_misread for drive in drives))
    return {**interface, "body": to_plain(replace(body, reread=reread))}


def in_actuator_order(model: MjModel) -> list[Place]:
    return [(_scalar_name(model, each.joint) or each.name, each.joint, [each]) for each in actuators(model)]


def named_places(model: MjModel, names: Sequence[str]) -> list[Place]:
    drives = actuators(model)
    known: dict[str, Place] = {each.name: (each.name, each.joint, [each]) for each in drives}
    for joint in range(model.njnt):
        if name := _scalar_name(model, joint):
            known[name] = (name, joint, [each for each in drives if each.joint == joint])
    for name in names:
        if name not in known:
            raise Sim2SimError(f"The model has no hinge, slide or actuator {name!r}. {suggestion(str(name), known)}")
    return [known[name] for name in names]


def per_joint(model: MjModel, places: list[Place], pose: Sequence[float]) -> dict[str, Value]:
    """`joints`, and a list in their order for each number. There are no gains if every actuator is a motor."""
    rows = [_row(model, place, pose) for place in places]
    has_gains = any(row["kp"] or row["kd"] for row in rows)
    fields = [name for name in (rows[0] if rows else ()) if has_gains or name not in ("kp", "kd")]
    return {name: [row[name] for row in rows] for name in fields}


def _row(model: MjModel, place: Place, pose: Sequence[float]) -> dict[str, Value]:
    name, joint, drives = place
    is_scalar = _is_scalar(model, joint)
    forces = (sum(each.force_limits[0] for each in drives), sum(each.force_limits[1] for each in drives))
    limits = [forces if drives else UNLIMITED]
    if is_scalar and model.jnt_actfrclimited[joint]:
        limits.append(model.jnt_actfrcrange[joint].tolist())
    return {
        "joints": name,
        "default_pose": float(pose[model.jnt_qposadr[joint]]) if is_scalar else 0.0,
        "kp": sum((each.kp for each in drives), 0.0),
        "kd": sum((each.kd for each in drives), 0.0),
        "force_limits": list(narrowest(*limits)),
        "joint_limits": model.jnt_range[joint].tolist() if is_scalar and model.jnt_limited[joint] else list(UNLIMITED),
    }


def _is_scalar(model: MjModel, joint: int | None) -> bool:
    return joint is not None and JOINT_TYPES[model.jnt_type[joint]] in ("hinge", "slide")


def _scalar_name(model: MjModel, joint: int | None) -> str:
    return str(model.joint(joint).name) if _is_scalar(model, joint) else ""


def _pose(model: MjModel, keyframe: str | int | None) -> Sequence[float]:
    names = [model.key(index).name for index in range(model.nkey)]
    if keyframe is None:
        return list(model.key_qpos[0] if names else model.qpos0)
    if keyframe not in names and keyframe not in range(len(names)):
        raise Sim2SimError(f"The model has no keyframe {keyframe!r}. {suggestion(str(keyframe), names or ['None'])}")
    return list(model.key(keyframe).qpos)
