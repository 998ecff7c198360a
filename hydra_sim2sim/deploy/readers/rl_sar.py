"""A policy's `config.yaml` in rl_sar, with the robot's `base.yaml` from a folder above it.

Each holds one mapping, under its own path. The runner lays the policy's keys over the robot's.
"""

import re
from pathlib import Path

from hydra_sim2sim.checks.comparison import Mismatch
from hydra_sim2sim.checks.description import (
    JOINT_KINDS,
    POLICY,
    UNCLIPPED,
    Interface,
    Term,
    Word,
    Written,
    target_bounds,
)
from hydra_sim2sim.deploy.description import FIXED_WIDTHS, Description, numbered
from hydra_sim2sim.deploy.precision import as_pose, control_period
from hydra_sim2sim.deploy.yaml_file import YamlFile, has_keys
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.documents import read_text
from hydra_sim2sim.values.keys import Key, Value

TITLE = "rl_sar config"
BASE = "base.yaml"

_TERMS = {
    "lin_vel": ("base_lin_vel", "lin_vel_scale"),
    "ang_vel": ("base_ang_vel", "ang_vel_scale"),
    "gravity_vec": ("projected_gravity", None),
    "commands": ("command", "commands_scale"),
    "dof_pos": ("joint_pos_rel", "dof_pos_scale"),
    "dof_vel": ("joint_vel", "dof_vel_scale"),
    "actions": ("last_action", None),
    "whole_body_tracking/motion_command": ("motion_command", None),
    "whole_body_tracking/motion_anchor_ori_b": ("motion_anchor_ori", None),
}
"""The kind of each term, and the key of its scale."""

_LAYOUTS = {"time": "by_frame", "term": "by_term"}
_EACH_JOINT = "one for each joint"


class _Settings:
    def __init__(self, path: Path) -> None:
        own = YamlFile(path)
        if len(own.data) != 1:
            raise Sim2SimError(f"{own.place(())}: an rl_sar config holds one mapping, under the policy's path.")
        name = next(iter(own.data))
        robot, *below = str(name).split("/")
        self.layers: list[tuple[YamlFile, Value]] = [(own, name)]
        nearest = [folder / BASE for folder in list(path.parents)[: len(below) + 1]]
        if (base := next((YamlFile(file) for file in nearest if file.is_file()), None)) and robot in base.data:
            self.layers.append((base, robot))

    def at(self, name: str) -> tuple[YamlFile, Key]:
        """Where a setting is written, or where it is missing."""
        places = [(file, (top, name)) for file, top in self.layers]
        return next(((file, key) for file, key in places if file.get(key) is not None), places[0])

    def get(self, name: str) -> Value:
        return YamlFile.get(*self.at(name))

    def place(self, name: str) -> str:
        return YamlFile.place(*self.at(name))


def recognises(text: str) -> bool:
    return has_keys(text, ("model_name", "observations", "rl_kp", "rl_kd"), nested=True)


def read(path: Path) -> Description:
    settings = _Settings(path)
    at = settings.at
    count = YamlFile.whole(*at("num_of_dofs"), 1) if settings.get("num_of_dofs") else len(YamlFile.items(*at("rl_kp")))
    joints = numbered(count)
    pose = as_pose(YamlFile.numbers(*at("default_dof_pos"), count, _EACH_JOINT, "angle"))
    scale = YamlFile.one_or_each(*at("action_scale"), count, _EACH_JOINT)
    wheels = YamlFile.indices(*at("wheel_indices"), below=count) if settings.get("wheel_indices") else []
    types = [
        Word("velocity" if index in wheels else "position", settings.place("wheel_indices")) for index in range(count)
    ]
    offset = [
        Written(0.0, 0.0, each.place) if each == "velocity" else angle for each, angle in zip(types, pose, strict=True)
    ]
    lists: dict[str, list[Value]] = {
        "default_pose": pose,
        "kp": YamlFile.numbers(*at("rl_kp"), count, _EACH_JOINT),
        "kd": YamlFile.numbers(*at("rl_kd"), count, _EACH_JOINT),
        "action_type": types,
        "action_scale": scale,
        "action_offset": offset,
        "action_clip": _action_clip(settings, scale, offset),
    }
    motors = None
    if settings.get("joint_mapping") is not None:
        YamlFile.items(*at("joint_mapping"), count, _EACH_JOINT)
        motors = YamlFile.indices(*at("joint_mapping"))
    ages = YamlFile.items(*at("observations_history")) if settings.get("observations_history") else []
    history = [at("observations_history")[0].whole(age) for age in ages] or [0]
    names = YamlFile.names(*at("observations"))
    if not names:
        raise YamlFile.fault(*at("observations"), "a list of terms")
    interface = Interface(
        observations={POLICY: [_term(settings, name, joints, len(history)) for name in names]},
        history_layout=_layout(settings),
        history_order=_order(history),
        joints=joints,
        per_joint={name: dict(zip(joints, values, strict=True)) for name, values in lists.items()},
        control_period=_period(settings),
        vocabulary=TITLE,
        places={
            **dict.fromkeys(("observations", "input_width"), settings.place("observations")),
            "history_layout": settings.place("observations_history_priority"),
            "history_order": settings.place("observations_history"),
            "joints": settings.place("joint_mapping"),
            "output_width": settings.place("num_of_dofs"),
            "action_clip": settings.place("clip_actions_lower"),
        },
    )
    return Description(
        path,
        TITLE,
        interface,
        numbered=joints,
        motors=motors,
        motor_names=YamlFile.names(*at("joint_names")),
        doubts=_misplaced(*settings.layers[0]),
        also_read=[file.path for file, _ in settings.layers[1:]],
    )


def _misplaced(file: YamlFile, name: Value) -> list[tuple[str, Mismatch]]:
    """The runner looks a config up under its path from the robot's folder on. If that is no key, it reads nothing."""
    folder = file.path.parent.resolve()
    robot = next((each for each in folder.parents if _is_robot_folder(each)), None)
    if robot is None or (robot.parent / str(name)).resolve() == folder:
        return []
    expected = folder.relative_to(robot.parent).as_posix()
    places = file.place((name,)), "its folder, which is the key that the runner reads"
    return [("", Mismatch("top_key", (str(name), expected), places, "", is_layout=True))]


def _is_robot_folder(folder: Path) -> bool:
    base = folder / BASE
    return base.is_file() and re.search(rf"^{re.escape(folder.name)} *:", read_text(base), re.M) is not None


def _term(settings: _Settings, name: str, joints: list[str], history: int) -> Term:
    kind, scale_key = _TERMS.get(name, (None, None))
    widths = {**dict.fromkeys((*JOINT_KINDS, "last_action"), len(joints)), "motion_command": 2 * len(joints)}
    width = (widths | FIXED_WIDTHS).get(kind or "")
    scale = YamlFile.one_or_each(*settings.at(scale_key), width or 1, "one for each component") if scale_key else [1.0]
    limit = None if settings.get("clip_obs") is None else YamlFile.number(*settings.at("clip_obs"))
    return Term(
        name,
        kind,
        width,
        history,
        scale=list(scale) if kind else None,
        clip=None if limit is None else [-limit, limit],
        scale_first=True,
        joints=joints if kind in JOINT_KINDS else None,
        place=settings.place("observations"),
        history_place=settings.place("observations_history"),
    )


def _layout(settings: _Settings) -> str:
    """Under any other word, the runner gives the network no observation at all."""
    file, key = settings.at("observations_history_priority")
    priority = str(file.get(key)) if file.get(key) is not None and settings.get("observations_history") else "time"
    if priority not in _LAYOUTS:
        raise file.fault(key, " or ".join(_LAYOUTS))
    return _LAYOUTS[priority]


def _order(ages: list[int]) -> str:
    """The runner lists each frame by its age, so 0 is the newest."""
    counted = list(range(len(ages)))
    return "newest_first" if ages == counted else "oldest_first" if ages[::-1] == counted else f"frames aged {ages}"


def _action_clip(settings: _Settings, scale: list[Written], offset: list[Written]) -> list[list[float]]:
    keys = ("clip_actions_lower", "clip_actions_upper")
    if not all(map(settings.get, keys)):
        return [UNCLIPPED] * len(offset)
    lows, highs = (YamlFile.numbers(*settings.at(key), len(offset), _EACH_JOINT) for key in keys)
    return [target_bounds([low, high], *joint) for low, high, *joint in zip(lows, highs, scale, offset, strict=True)]


def _period(settings: _Settings) -> Written | None:
    if settings.get("dt") is None or settings.get("decimation") is None:
        return None
    step, steps = YamlFile.number(*settings.at("dt"), "period"), YamlFile.whole(*settings.at("decimation"), 1)
    return control_period(step, steps, settings.place("decimation"))
