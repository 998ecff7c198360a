"""A config of unitree_rl_gym's `deploy_mujoco` or `deploy_real`. The terms are in the scripts, not in the file."""

from pathlib import Path

from hydra_sim2sim.checks.description import POLICY, UNCLIPPED, Interface, Term, Word, Written
from hydra_sim2sim.deploy.description import Description, numbered
from hydra_sim2sim.deploy.precision import as_pose, control_period
from hydra_sim2sim.deploy.yaml_file import YamlFile, has_keys
from hydra_sim2sim.values.keys import Value

TITLE = "unitree_rl_gym config"

_CLOCK_PERIOD = 0.8
_MAP = ("leg_joint2motor_idx",)
_HELD_MAP = ("arm_waist_joint2motor_idx",)
_EACH_JOINT = "as many as num_actions"


def recognises(text: str) -> bool:
    return has_keys(text, ("kps", "kds", "default_angles", "num_obs", "num_actions"))


def read(path: Path) -> Description:
    file = YamlFile(path)
    count, inputs = file.whole(("num_actions",), 1), file.whole(("num_obs",), 1)
    joints = numbered(count)
    pose = as_pose(file.numbers(("default_angles",), count, _EACH_JOINT, "angle"))
    lists: dict[str, list[Value]] = {
        "default_pose": pose,
        "kp": file.numbers(("kps",), count, _EACH_JOINT),
        "kd": file.numbers(("kds",), count, _EACH_JOINT),
        "action_type": [Word("position", _script(file))] * count,
        "action_scale": file.one_or_each(("action_scale",), count, _EACH_JOINT),
        "action_offset": pose,
    }
    terms = _stock_terms(file, joints)
    is_stock = sum(term.width or 0 for term in terms) == inputs
    note = f"{file.place(('num_obs',))}: the stock script does not make {inputs} inputs, so the terms' order is unknown"
    interface = Interface(
        observations={POLICY: terms},
        terms_in_order=is_stock,
        joints=joints,
        per_joint={name: dict(zip(joints, values, strict=True)) for name, values in lists.items()},
        control_period=_period(file),
        input_width=inputs,
        vocabulary=TITLE,
        places={
            **dict.fromkeys(("observations", "input_width"), file.place(("num_obs",))),
            "output_width": file.place(("num_actions",)),
            "joints": file.place(_MAP),
        },
    )
    motors = file.indices(_MAP) if file.get(_MAP) is not None and file.items(_MAP, count, _EACH_JOINT) else None
    settings = _held_motors(file, motors or [])
    if imu := file.get(("imu_type",)):
        settings["imu_type"] = Word(str(imu), file.place(("imu_type",)))
    warnings = [] if is_stock else [note]
    return Description(path, TITLE, interface, numbered=joints, motors=motors, settings=settings, warnings=warnings)


def _held_motors(file: YamlFile, legs: list[int]) -> dict[str, Value]:
    """The script commands these after the policy's motors, so one that is in both lists would never move."""
    if not file.get(_HELD_MAP):
        return {}
    motors = file.indices(_HELD_MAP)
    for position, motor in enumerate(motors):
        if motor in legs:
            raise file.fault((*_HELD_MAP, position), f"a motor that is not in {_MAP[0]}")
    held: dict[str, Value] = {_HELD_MAP[0]: Word(str(sorted(motors)), file.place(_HELD_MAP))}
    for key, quantity in (("arm_waist_kps", ""), ("arm_waist_kds", ""), ("arm_waist_target", "angle")):
        values = file.numbers((key,), len(motors), f"one for each entry of {_HELD_MAP[0]}", quantity)
        held |= {f"{key}.motor {motor}": value for motor, value in zip(motors, values, strict=True)}
    return held


def _stock_terms(file: YamlFile, joints: list[str]) -> list[Term]:
    rows = [
        ("base_ang_vel", 3, "ang_vel_scale"),
        ("projected_gravity", 3, None),
        ("command", 3, "cmd_scale"),
        ("joint_pos_rel", len(joints), "dof_pos_scale"),
        ("joint_vel", len(joints), "dof_vel_scale"),
        ("last_action", len(joints), None),
        ("gait_phase", 2, None),
    ]
    if file.whole(("num_obs",)) != sum(width for _, width, _ in rows):  # An edited script: only the scales are known.
        stated = [(kind, key) for kind, _, key in rows if key and file.get((key,)) is not None]
        return [Term(kind, kind, scale=_scale(file, key)) for kind, key in stated]
    return [
        Term(
            kind,
            kind,
            width,
            history=1,
            scale=list(file.one_or_each((key,), width, "one for each component")) if key else [1.0],
            clip=UNCLIPPED,
            period=_CLOCK_PERIOD if kind == "gait_phase" else None,
            place=_script(file),
        )
        for kind, width, key in rows
    ]


def _script(file: YamlFile) -> str:
    return f"the script that reads {file.path.name}"


def _scale(file: YamlFile, key: str) -> list[float]:
    return list(file.numbers((key,))) if isinstance(file.get((key,)), list) else [file.number((key,))]


def _period(file: YamlFile) -> Written:
    step, decimation = ("simulation_dt",), ("control_decimation",)
    stated = [file.get(key) is not None for key in (step, decimation)]
    if not any(stated) or (not all(stated) and file.get(("control_dt",)) is not None):
        return file.number(("control_dt",), "period")
    return control_period(file.number(step, "period"), file.whole(decimation, 1), file.place(decimation))
