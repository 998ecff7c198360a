"""A policy's `config.yaml` in rl_sar, with the robot's `base.yaml` from a folder above it.

Each holds one mapping, under its own path. The runner lays the policy's keys over the robot's.
"""

from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.reading import Format, Reading, listed_joints, numbered, term_width
from hydra_sim2sim.deploy.rounding import as_pose
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, Kind, Motion, PolicySpec, Term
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
_PLACES = {
    **dict.fromkeys(("observations", "input_width"), "observations"),
    "history_layout": "observations_history_priority",
    "history_order": "observations_history",
    "joints": "joint_mapping",
    "output_width": "num_of_dofs",
}
_EACH = "one for each joint"


class _Settings:
    def __init__(self, path: Path) -> None:
        self.own = Document.open(path)
        if len(self.own.data) != 1:
            raise Sim2SimError(f"{self.own.place(())}: an rl_sar config holds one mapping, under the policy's path.")
        self.top = str(next(iter(self.own.data)))
        self.layers, self.base = [(self.own, self.top)], None
        robot, *below = self.top.split("/")
        nearest = next((each / BASE for each in path.parents[: len(below) + 1] if (each / BASE).is_file()), None)
        if nearest and robot in (base := Document.open(nearest)).data:
            self.layers, self.base = [*self.layers, (base, robot)], nearest

    def at(self, name: str) -> tuple[Document, Key]:
        """Where a setting is written, or where it is missing."""
        places = [(file, (top, name)) for file, top in self.layers]
        return next(((file, key) for file, key in places if file.get(key) is not None), places[0])

    def get(self, name: str) -> Value:
        return Document.get(*self.at(name))

    def place(self, name: str) -> str:
        return Document.place(*self.at(name))

    def column(self, name: str, count: int, quantity: str = "") -> list[Stated]:
        return Document.column(*self.at(name), count, _EACH, quantity)


def read(path: Path) -> Reading:
    """Read a policy's `config.yaml`."""
    settings = _Settings(path)
    at, get = settings.at, settings.get
    count = Document.whole(*at("num_of_dofs"), 1) if get("num_of_dofs") else len(Document.items(*at("rl_kp")))
    names = numbered(count)
    pose = as_pose(settings.column("default_dof_pos", count, "angle"))
    wheels = Document.indices(*at("wheel_indices"), below=count) if get("wheel_indices") else ()
    limits = settings.column("torque_limits", count) if get("torque_limits") else []
    joints = listed_joints(
        names,
        default_pose=pose,
        kp=settings.column("rl_kp", count),
        kd=settings.column("rl_kd", count),
        action_type=[
            Stated("velocity" if i in wheels else "position", settings.place("wheel_indices")) for i in range(count)
        ],
        action_scale=Document.one_or_column(*at("action_scale"), count, _EACH),
        action_offset=[Stated(0.0, angle.place) if i in wheels else angle for i, angle in enumerate(pose)],
        output_clip=_output_clips(settings, count),
        force_limits=[Stated((-limit.value, limit.value), limit.place) for limit in limits],
    )
    motors = Document.indices(*at("joint_mapping"), count, _EACH) if get("joint_mapping") is not None else ()
    file, key = at("observations_history")
    ages = list(map(file.whole, file.items(key))) if file.get(key) else [0]  # The newest frame has the age 0.
    orders: dict[Value, Value] = {(*range(len(ages)),)[::-1]: "oldest_first", (*range(len(ages)),): "newest_first"}
    layout = _LAYOUTS.get(str(get("observations_history_priority") or "time") if file.get(key) else "time")
    if layout is None:  # Under any other word, the runner gives the network no observation at all.
        raise Document.fault(*at("observations_history_priority"), " or ".join(_LAYOUTS))
    if not (terms := Document.names(*at("observations"))):
        raise Document.fault(*at("observations"), "a list of terms")
    (clock, step), (counter, steps) = at("dt"), at("decimation")
    period = clock.period(step, steps, counter) if get("dt") and get("decimation") else Stated(None)
    columns = tuple(name for _, name in sorted(zip(motors, names, strict=False))) or None
    clip = get("motion_file") and str(path.parent / str(get("motion_file")))  # It plays one frame for each step.
    spec = PolicySpec(
        tuple(_term(settings, name, names, tuple(names[index] for index in wheels), len(ages)) for name in terms),
        joints,
        history_layout=layout,
        history_order=orders.get(tuple(ages)),
        history_fill="zeros",
        control_period=period.value,
        network=str(path.parent / str(get("model_name"))),
        motion=Motion(clip, period.value and 1 / period.value, None, "torso_link", columns) if clip else None,
        format=FORMAT.title,
        places={"": settings.own.name, "control_period": period.place}
        | {name: settings.place(key) for name, key in _PLACES.items()},
    )
    findings = _misplaced(path, settings)
    if spec.history_order is None:
        findings += (Finding("history_order", "warning", f"{file.place(key)}: the frames {ages} skip or mix ages"),)
    also_read = {settings.base: "its robot's config"} if settings.base else {}
    return Reading(path, spec, findings, motors, Document.names(*at("joint_names")), also_read=also_read)


def _misplaced(path: Path, settings: _Settings) -> tuple[Finding, ...]:
    """The runner looks a config up under its path from the robot's folder on. If that is no key, it reads nothing."""
    folder = path.parent.resolve()
    robots = (each for each in folder.parents if (each / BASE).is_file())
    robot = next((each for each in robots if f"\n{each.name}:".encode() in b"\n" + (each / BASE).read_bytes()), None)
    if robot is None or (robot.parent / settings.top).resolve() == folder:
        return ()
    expected = Stated(folder.relative_to(robot.parent).as_posix(), "its folder")
    values = Stated(settings.top, settings.own.place((settings.top,))), expected
    return (Finding("top_key", "error", "the runner reads only the key that is the folder's path", values),)


def _term(settings: _Settings, name: str, joints: tuple[str, ...], wheels: tuple[str, ...], history: int) -> Term:
    kind, scale_key = _TERMS.get(name, (None, ""))
    width = 2 * len(joints) if kind == "motion_command" else term_width(kind, len(joints), len(joints))
    limit = Document.number(*settings.at("clip_obs")) if settings.get("clip_obs") else None
    keys = {"": "observations", "history": "observations_history", "clip": "clip_obs", "scale": scale_key}
    return Term(
        name,
        kind,
        width,
        history,
        Document.numbers(*settings.at(scale_key), width, "one for each component") if scale_key else kind and (1.0,),
        None if limit is None else (-limit, limit),
        scale_first=True,
        joints=joints if kind in JOINT_KINDS else None,
        zeroed=wheels if wheels and kind == "joint_pos_rel" else None,
        places={field: settings.place(key) for field, key in keys.items() if key},
    )


def _output_clips(settings: _Settings, count: int) -> list[Stated]:
    keys = ("clip_actions_lower", "clip_actions_upper")
    if not all(map(settings.get, keys)):
        return [Stated(UNCLIPPED)] * count
    pairs = zip(*(settings.column(key, count) for key in keys), strict=True)
    return [Stated((low.value, high.value), f"{low.place} and {high.place}") for low, high in pairs]


FORMAT = Format(
    "rl_sar config",
    read,
    ("rl_kp", "rl_kd", "model_name", "observations"),
    (
        *_PLACES.values(),
        *(key for _, key in _TERMS.values()),
        *("num_observations", "clip_obs", "clip_actions_lower", "clip_actions_upper", "fixed_kp", "fixed_kd"),
        *("action_scale", "wheel_indices", "torque_limits", "default_dof_pos", "waist_joint_indices", "motion_file"),
        *("dt", "decimation", "joint_names", "joint_controller_names"),
    ),
    depth=1,
    often_forked=True,
)
