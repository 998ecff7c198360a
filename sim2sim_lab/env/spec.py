"""Say what a task's config says of the policy as a `PolicySpec`, from which the player computes terms and actions."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, Kind, PolicySpec
from hydra_sim2sim.values.keys import Value
from sim2sim_lab.errors import EnvConfigError
from sim2sim_lab.settings import EnvSettings, ObservationGroup, ObservationTerm, require_known
from sim2sim_player.robot import Robot, fit

TERMS: dict[str, Kind | None] = {
    "base_lin_vel": "base_lin_vel",
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "command": "command",
    "joint_pos": "joint_pos_rel",
    "joint_pos_abs": "joint_pos",
    "joint_vel": "joint_vel",
    "last_action": "last_action",
    "gait_clock": "gait_phase",
}
"""The kind of each term that a config may list. One from `sim2sim_player.register_term` has None."""

CONFIG_KEYS = {
    "action_scale": "env.action_scale",
    "kp": "env.control.kp",
    "kd": "env.control.kd",
    "control_period": "env.ctrl_dt",
    "action_delay": "env.simulate_action_latency",
    "joints": "env.control.joints",
    "default_pose": "env.control.default_pose",
    "action_offset": "env.control.action_offset",
    "action_clip": "env.control.target_limits",
}
"""The config's key for each field of a spec. All others are set in the observation group."""


def group_spec(settings: EnvSettings, robot: Robot, name: str, group: ObservationGroup) -> PolicySpec:
    """Describe a policy that sees one observation group. The result is fitted to the robot."""
    key = f"env.observations.{name}"
    terms = {term: options for term, options in group.terms.items() if options is not None}
    require_known(f"{key}.terms", terms, TERMS)
    if not terms:
        raise EnvConfigError(f"{key}.terms needs at least one of: {', '.join(TERMS)}.")
    document = {
        **_joints(settings, robot),
        "terms": {term: _term(f"{key}.terms.{term}", TERMS[term], terms[term], group, settings) for term in terms},
        "history_layout": "by_frame" if group.history_by_frame else "by_term",
        "history_order": "newest_first" if group.newest_first else "oldest_first",
        "history_fill": "repeat",
        "control_period": settings.ctrl_dt,
        "timestep": settings.sim_dt,
        "action_delay": int(settings.simulate_action_latency),
    }
    return fit(from_plain(document, locate=lambda at: CONFIG_KEYS.get(str(at[0]), key)), robot)[0]


def per_joint(key: str, setting: Value, joints: Sequence[str], default: Mapping[str, Value] | None = None) -> Value:
    """Give `{joint: number}`, from one number or from a mapping of shell patterns to numbers.

    Args:
        key: The setting's name, for errors.
        setting: Its value.
        joints: The joints' names.
        default: The values of the joints that `setting` leaves out. Without it, every joint must be matched.
    """
    patterns = setting if isinstance(setting, dict) else {} if setting is None else {"*": setting}
    # Not the first match, because the contract ignores a mapping's order, which could then drift unseen.
    matches = {joint: [pattern for pattern in patterns if fnmatchcase(joint, str(pattern))] for joint in joints}
    for joint, own in matches.items():
        if len(own) > 1 or not (own or default):
            raise EnvConfigError(f"{key}: exactly one pattern must match joint {joint}, but {own or 'none'} do.")
    for pattern, value in patterns.items():
        if not isinstance(value, int | float) or (value < 0 and key.endswith(("kp", "kd", "weights"))):
            raise EnvConfigError(f"{key}: {value!r} is not a number, or is a negative gain or weight.")
        if default and [pattern] not in matches.values():  # Here a misspelt name would otherwise go unnoticed.
            raise EnvConfigError(f"{key}: {pattern} matches none of the joints {', '.join(joints)}.")
    return {joint: patterns[own[0]] if own else (default or {})[joint] for joint, own in matches.items()}


def _joints(settings: EnvSettings, robot: Robot) -> dict[str, Value]:
    """The fields of the driven and the held joints."""
    control, actuated = settings.control, robot.actuated or robot.joints
    driven = list(actuated) if control.joints is None else control.joints
    require_known("env.control.joints", driven, actuated)
    if not 0 < len(set(driven)) == len(driven):
        raise EnvConfigError(f"env.control.joints must name at least one joint, and each only once: {driven}.")
    pose = per_joint("env.control.default_pose", control.default_pose, actuated, _keyframe(settings, robot))
    columns = {"default_pose": pose, "joint_limits": {name: robot.stated[name].joint_limits for name in actuated}}
    for gain, setting in {"kp": control.kp, "kd": control.kd}.items():
        own = {name: getattr(robot.stated[name], gain) for name in actuated}
        if setting is None and None in own.values():
            raise EnvConfigError(f"env.control.{gain} is needed: the model's motors have no gains of their own.")
        columns[gain] = own if setting is None else per_joint(f"env.control.{gain}", setting, actuated)
    held = {name: {field: columns[field][name] for field in columns} for name in actuated if name not in driven}
    low, high = (
        per_joint(f"env.control.target_limits.{side}", setting, driven, dict.fromkeys(driven, bound))
        for (side, setting), bound in zip(vars(control.target_limits).items(), UNCLIPPED, strict=True)
    )
    columns |= {
        "action_scale": per_joint("env.action_scale", settings.action_scale, driven),
        "action_offset": per_joint("env.control.action_offset", control.action_offset, driven, pose),
        "action_clip": {name: [low[name], high[name]] for name in driven},
    }
    return {"joints": driven, "held": held, **{field: [columns[field][name] for name in driven] for field in columns}}


def _keyframe(settings: EnvSettings, robot: Robot) -> dict[str, float]:
    model, name = robot.original, settings.scene.default_keyframe_name
    poses = {model.key(index).name: qpos for index, qpos in enumerate(model.key_qpos)}
    if name is not None and name not in poses:
        raise EnvConfigError(
            f"env.scene.default_keyframe_name: {name} is not among the keyframes of {robot.path}: "
            f"{', '.join(poses) or 'none'}. Name one, or give null and set env.control.default_pose."
        )
    return dict(zip(robot.joints, poses.get(name, model.qpos0)[robot.qpos_index].tolist(), strict=True))


def _term(key: str, kind: Kind | None, term: ObservationTerm, group: ObservationGroup, settings: EnvSettings) -> Value:
    if (term.joints is not None and kind not in JOINT_KINDS) or (term.rest_below and kind != "gait_phase"):
        raise EnvConfigError(f"{key}: only joint angles and speeds take joints, and only gait_clock takes rest_below.")
    clock = {"period": settings.gait.period, "rest_below": term.rest_below} if kind == "gait_phase" else {}
    layout = {"clip": term.clip, "scale_first": group.scale_first}
    return {"kind": kind, "scale": term.scale, "history": term.history_length, "joints": term.joints, **layout, **clock}
