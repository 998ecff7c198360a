"""A policy's `config.yaml` in rl_sar, with the robot's `base.yaml` from a folder above it.

Each holds one mapping, under its own path. The runner lays the policy's keys over the robot's.
"""

from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.reading import Format, Reading, by_motor, listed_joints, numbered, term_width
from hydra_sim2sim.deploy.rounding import as_pose
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, JointSpec, Kind, Motion, PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Key, Value

BASE = "base.yaml"

_TERMS: dict[str, tuple[Kind, str]] = {
    "lin_vel": ("base_lin_vel", "lin_vel_scale"),
    "ang_vel": ("base_ang_vel", "ang_vel_scale"),
    "gravity_vec": ("projected_gravity", ""),
    "commands": ("command", "commands_scale"),
    "dof_pos": ("joint_pos_rel", "dof_pos_scale"),
    "dof_vel": ("joint_vel", "dof_vel_scale"),
    "actions": ("last_action", ""),
    "whole_body_tracking/motion_command": ("motion_command", ""),
    "whole_body_tracking/motion_anchor_ori_b": ("motion_anchor_ori", ""),
}
"""The kind of each term, and the key of its scale."""

_LAYOUTS: dict[str, Value] = {"time": "by_frame", "term": "by_term"}
_TERM_LIST, _HISTORY, _LAYOUT = ("observations",), ("observations_history",), ("observations_history_priority",)
_COUNT, _MAP, _WHEELS = ("num_of_dofs",), ("joint_mapping",), ("wheel_indices",)
_PERIOD, _CLIPS = (("dt",), ("decimation",)), (("clip_actions_lower",), ("clip_actions_upper",))
_PLACES = {
    **dict.fromkeys(("observations", "input_width"), _TERM_LIST),
    "history_layout": _LAYOUT,
    "history_order": _HISTORY,
    "joints": _MAP,
    "output_width": _COUNT,
}
_EACH = "one for each joint"


def read(path: Path) -> Reading:
    """Read a policy's `config.yaml`."""
    own = Document.open(path)
    if len(own.data) != 1:
        raise Sim2SimError(f"{own.place(())}: an rl_sar config holds one mapping, under the policy's path.")
    top = str(next(iter(own.data)))
    robot, *below = top.split("/")
    nearest = next((each / BASE for each in path.parents[: len(below) + 1] if (each / BASE).is_file()), None)
    base = Document.open(nearest) if nearest else Document({}, "")
    file = _laid_over(own, top, base, robot)

    count = file.whole(_COUNT, 1) if file.get(_COUNT) else len(file.items(("rl_kp",)))
    names = numbered(count)
    wheels = file.indices(_WHEELS, below=count) if file.get(_WHEELS) else ()
    joints = _joints(file, names, wheels)
    motors = file.indices(_MAP, count, _EACH) if file.get(_MAP) is not None else ()
    ages = list(map(file.whole, file.items(_HISTORY))) if file.get(_HISTORY) else [0]  # The newest frame is 0.
    rising = list(range(len(ages)))
    layout = _LAYOUTS.get(str(file.get(_LAYOUT) or "time") if file.get(_HISTORY) else "time")
    if layout is None:  # Under any other word, the runner gives the network no observation at all.
        raise file.fault(_LAYOUT, " or ".join(_LAYOUTS))
    if not (terms := file.names(_TERM_LIST)):
        raise file.fault(_TERM_LIST, "a list of terms")
    period = file.period(*_PERIOD) if all(map(file.get, _PERIOD)) else Stated(None)
    clip = file.get(("motion_file",))
    fps = period.value and 1 / period.value  # It plays one frame of the clip for each step.
    spec = PolicySpec(
        tuple(_term(file, name, names, tuple(names[index] for index in wheels), len(ages)) for name in terms),
        joints,
        history_layout=layout,
        history_order="newest_first" if ages == rising else "oldest_first" if ages == rising[::-1] else None,
        history_fill="zeros",
        control_period=period.value,
        network=str(path.parent / str(file.get(("model_name",)))),
        motion=Motion(str(path.parent / str(clip)), fps, None, "torso_link", by_motor(motors)) if clip else None,
        format=FORMAT.title,
        places={"": file.name, "control_period": period.place} | {name: file.place(at) for name, at in _PLACES.items()},
    )
    findings = _misplaced(path, own, top)
    if spec.history_order is None:
        reason = f"{file.place(_HISTORY)}: the frames {ages} skip or mix ages"
        findings += (Finding("history_order", "warning", reason),)
    also_read = {nearest: "its robot's config"} if nearest and robot in base.data else {}
    return Reading(path, spec, findings, motors, file.names(("joint_names",)), also_read=also_read)


def _laid_over(own: Document, top: str, base: Document, robot: str) -> Document:
    """Join the policy's settings and the robot's. Each keeps the line of the file that it comes from."""
    stated = {name: value for name, value in own.mapping((top,)).items() if value is not None}

    def place(key: Key) -> str:
        is_inherited = key[0] not in stated and base.get((robot, key[0])) is not None
        return base.place((robot, *key)) if is_inherited else own.place((top, *key))

    return Document(base.mapping((robot,)) | stated, own.name, place, by_hand=True)


def _misplaced(path: Path, own: Document, top: str) -> tuple[Finding, ...]:
    """The runner looks a config up under its path from the robot's folder on. If that is no key, it reads nothing."""
    folder = path.parent.resolve()
    robots = (each for each in folder.parents if (each / BASE).is_file())
    robot = next((each for each in robots if f"\n{each.name}:".encode() in b"\n" + (each / BASE).read_bytes()), None)
    if robot is None or (robot.parent / top).resolve() == folder:
        return ()
    values = Stated(top, own.place((top,))), Stated(folder.relative_to(robot.parent).as_posix(), "its folder")
    return (Finding("top_key", "error", "the runner reads only the key that is the folder's path", values),)


def _joints(file: Document, names: tuple[str, ...], wheels: tuple[int, ...]) -> tuple[JointSpec, ...]:
    count = len(names)
    pose = as_pose(file.column(("default_dof_pos",), count, _EACH, "angle"))
    limits = file.column(("torque_limits",), count, _EACH) if file.get(("torque_limits",)) else []
    clips = [Stated(UNCLIPPED)] * count
    if all(map(file.get, _CLIPS)):
        pairs = zip(*(file.column(key, count, _EACH) for key in _CLIPS), strict=True)
        clips = [Stated((low.value, high.value), f"{low.place} and {high.place}") for low, high in pairs]
    return listed_joints(
        names,
        default_pose=pose,
        kp=file.column(("rl_kp",), count, _EACH),
        kd=file.column(("rl_kd",), count, _EACH),
        action_type=[Stated("velocity" if i in wheels else "position", file.place(_WHEELS)) for i in range(count)],
        action_scale=file.one_or_column(("action_scale",), count, _EACH),
        action_offset=[Stated(0.0, angle.place) if i in wheels else angle for i, angle in enumerate(pose)],
        output_clip=clips,
        force_limits=[Stated((-limit.value, limit.value), limit.place) for limit in limits],
    )


def _term(file: Document, name: str, joints: tuple[str, ...], wheels: tuple[str, ...], history: int) -> Term:
    kind, scale = _TERMS.get(name, (None, ""))
    width = term_width(kind, len(joints), len(joints))
    limit = file.number(("clip_obs",)) if file.get(("clip_obs",)) else None
    keys = {"": _TERM_LIST, "history": _HISTORY, "clip": ("clip_obs",), "scale": (scale,) if scale else _TERM_LIST}
    return Term(
        name,
        kind,
        width,
        history,
        file.numbers((scale,), width, "one for each component") if scale else kind and (1.0,),
        None if limit is None else (-limit, limit),
        scale_first=True,
        joints=joints if kind in JOINT_KINDS else None,
        zeroed=wheels if wheels and kind == "joint_pos_rel" else None,
        places={field: file.place(key) for field, key in keys.items()},
    )


FORMAT = Format(
    "rl_sar config",
    read,
    ("rl_kp", "rl_kd", "model_name", "observations"),
    (
        *(name for (name,) in _PLACES.values()),
        *(key for _, key in _TERMS.values()),
        *("num_observations", "clip_obs", "clip_actions_lower", "clip_actions_upper", "fixed_kp", "fixed_kd"),
        *("action_scale", "wheel_indices", "torque_limits", "default_dof_pos", "waist_joint_indices", "motion_file"),
        *("dt", "decimation", "joint_names", "joint_controller_names"),
    ),
    depth=1,
    often_forked=True,
)
