"""What a MuJoCo model says of a policy's interface."""

from collections.abc import Sequence

from hydra_sim2sim.body.plain import to_plain
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Value


def mujoco_interface(
    model: Value,
    *,
    keyframe: str | int | None = None,
    decimation: int | None = None,
    joints: Sequence[str] | None = None,
    feet: Sequence[str] = (),
) -> dict[str, Value]:
    """Read the keywords for `record_interface` and `check_interface` from a model.

    Args:
        model: A `mujoco.MjModel`.
        keyframe: The one that holds the default pose. Without it: the first, or `qpos0` if the model has none.
        decimation: Physics steps for each action. Without it there is no `control_period`.
        joints: The action's joints, in its order. An actuator's name stands for a tendon, or for one axis of a ball.
            Without it, the action is taken to be in actuator order.
        feet: Names of sites, geoms or bodies, whose positions join the body.

    Returns:
        `body`; `joints`; and in their order `default_pose`, `kp`, `kd`, `force_limits`, `joint_limits` and `armature`.
        A model with only motors has no gains. Add the ones that your controller uses.

    Raises:
        Sim2SimError: The model lacks a keyframe, joint or foot that was named.
    """
    # These import NumPy, which importing the package must not.
    from hydra_sim2sim.body.readers.mujoco_actuators import actuators, controls, is_scalar, settings
    from hydra_sim2sim.body.readers.mujoco_body import mujoco_body

    for keyword, names in (("joints", joints), ("feet", feet)):
        if isinstance(names, str):
            raise Sim2SimError(f"{keyword} takes a list of names, not the text {names!r}.")
    if joints is None:
        places = [(each.label, each.joint, [each]) for each in actuators(model)]
    else:
        known = controls(model)
        for name in (name for name in joints if name not in known):
            raise Sim2SimError(f"The model has no hinge, slide or actuator {name!r}. {suggestion(str(name), known)}")
        places = [(name, *known[name]) for name in joints]
    pose = _pose(model, keyframe)
    rows = [
        {
            "joints": name,
            "default_pose": float(pose[model.jnt_qposadr[joint]]) if is_scalar(model, joint) else 0.0,
            **{key: list(v) if isinstance(v, tuple) else v for key, v in settings(model, joint, drives).items()},
        }
        for name, joint, drives in places
    ]
    has_gains = any(row["kp"] or row["kd"] for row in rows)
    fields = [name for name in (rows[0] if rows else ()) if has_gains or name not in ("kp", "kd")]
    interface: dict[str, Value] = {name: [row[name] for row in rows] for name in fields}
    if decimation is not None:
        interface["control_period"] = float(model.opt.timestep) * decimation
    body = mujoco_body(model, [joint for _, joint, _ in places if joint is not None], list(feet))
    for foot in (foot for foot in feet if foot not in body.feet):
        counts = {"site": model.nsite, "geom": model.ngeom, "body": model.nbody}
        parts = {getattr(model, kind)(index).name for kind in counts for index in range(counts[kind])} - {"", foot}
        raise Sim2SimError(f"The robot has no site, geom or body {foot!r}. {suggestion(str(foot), parts)}")
    return {**interface, "body": to_plain(body)}


def _pose(model: Value, keyframe: str | int | None) -> Sequence[float]:
    names = [model.key(index).name for index in range(model.nkey)]
    if keyframe is None:
        return list(model.key_qpos[0] if names else model.qpos0)
    if keyframe not in names and keyframe not in range(len(names)):
        raise Sim2SimError(f"The model has no keyframe {keyframe!r}. {suggestion(str(keyframe), names or ['None'])}")
    return list(model.key(keyframe).qpos)
