"""The configs of unitree_rl_gym's deploy scripts, and of LeggedLabDeploy's, which grew out of them.

The terms are in the script, and not in the file.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.reading import Format, Reading, listed_joints, numbered, term_width
from hydra_sim2sim.deploy.rounding import as_pose
from hydra_sim2sim.policy.spec import JOINT_KINDS, UNCLIPPED, JointSpec, Kind, PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated


@dataclass(frozen=True)
class _Script:
    """What a script calls its keys, and the period of its clock if it has one."""

    title: str
    pose: str
    motors: str
    command_scale: str
    clock: float | None


_RL_GYM = _Script("unitree_rl_gym config", "default_angles", "leg_joint2motor_idx", "cmd_scale", 0.8)
_LEGGED_LAB = _Script("LeggedLabDeploy config", "default_joint_pos", "joint2motor_idx", "command_scale", None)
_HELD_MOTORS, _HISTORY = ("arm_waist_joint2motor_idx",), ("history_length",)
_HELD = {"kp": "arm_waist_kps", "kd": "arm_waist_kds", "default_pose": "arm_waist_target"}
_EACH = "as many as num_actions"


def _read(script: _Script, path: Path) -> Reading:
    file = Document.open(path)
    count, inputs = file.whole(("num_actions",), 1), file.whole(("num_obs",), 1)
    history = 1 if script.clock else file.whole(_HISTORY, 1)
    names, period = numbered(count), _period(file)
    pose = as_pose(file.column((script.pose,), count, _EACH, "angle"))
    joints = listed_joints(
        names,
        default_pose=pose,
        kp=file.column(("kps",), count, _EACH),
        kd=file.column(("kds",), count, _EACH),
        action_type=[Stated("position")] * count,
        action_scale=file.one_or_column(("action_scale",), count, _EACH),
        action_offset=pose,
    )
    motors = file.indices((script.motors,), count, _EACH) if file.get((script.motors,)) is not None else ()
    held, held_motors = _held(file, motors) if motors and file.get(_HELD_MOTORS) else ((), ())
    terms = _terms(file, script, names, history)
    is_stock = sum(term.width or 0 for term in terms) == inputs
    if not is_stock:  # The script was edited, so only the scales are known.
        terms = [
            Term(t.name, t.kind, scale=t.scale, params=t.params, places=t.places) for t in terms if "scale" in t.places
        ]
    spec = PolicySpec(
        tuple(terms) or None,
        joints,
        held,
        control_period=period.value,
        timestep=file.get(("simulation_dt",)) and file.number(("simulation_dt",)),
        input_width=inputs * history,
        network=file.get(("policy_path",)) and str(file.get(("policy_path",))),
        partial_terms=not is_stock,
        format=script.title,
        places={
            "": file.name,
            **dict.fromkeys(("observations", "input_width"), file.place(("num_obs",))),
            "output_width": file.place(("num_actions",)),
            "joints": file.place((script.motors,)) if motors else file.name,
            "control_period": period.place,
        },
    )
    if history > 1:
        spec = replace(spec, history_layout="by_frame", history_order="oldest_first", history_fill="repeat")
    notes = [] if is_stock else [f"the stock script does not make {inputs} inputs, so the terms are unknown"]
    known = RL_GYM if script is _RL_GYM else LEGGED_LAB
    if foreign := [str(key) for key in file.data if key not in (*known.needs, *known.optional)]:
        notes.append(f"the stock script does not read {', '.join(foreign)}, so its terms are only assumed")
        assumed = [f"terms.{term.name}.{name}" for term in terms for name in ("history", "width", "clip")]
        spec = replace(spec, assumed=frozenset({"observations", "input_width", "terms.gait_phase.period", *assumed}))
    findings = tuple(Finding("runner.script", "unchecked", f"{file.name}: {note}") for note in notes)
    return Reading(path, spec, findings, motors + held_motors)


def _held(file: Document, legs: tuple[int, ...]) -> tuple[tuple[JointSpec, ...], tuple[int, ...]]:
    """The script commands these motors after the policy's, so one that is in both lists would never move."""
    motors = file.indices(_HELD_MOTORS)
    for position in (position for position, motor in enumerate(motors) if motor in legs):
        raise file.fault((*_HELD_MOTORS, position), f"a motor that is not in {_RL_GYM.motors}")
    per = f"one for each entry of {_HELD_MOTORS[0]}"
    columns = {
        name: file.column((key,), len(motors), per, "angle" if name == "default_pose" else "")
        for name, key in _HELD.items()
    }
    return listed_joints(numbered(len(legs + motors))[len(legs) :], **columns), motors


def _terms(file: Document, script: _Script, joints: tuple[str, ...], history: int) -> list[Term]:
    scales: dict[Kind, str] = {
        "base_ang_vel": "ang_vel_scale",
        "projected_gravity": "",
        "command": script.command_scale,
        "joint_pos_rel": "dof_pos_scale",
        "joint_vel": "dof_vel_scale",
        "last_action": "",
        **({"gait_phase": ""} if script.clock else {}),
    }
    imu, places = file.get(("imu_type",)), {"": f"the script that reads {file.name}"}
    places |= {"params": file.place(("imu_type",))} | ({} if script.clock else {"history": file.place(_HISTORY)})
    return [
        Term(
            kind,
            kind,
            term_width(kind, len(joints), len(joints)),
            history,
            file.numbers((key,)) if key and file.states((key,)) else None if key else (1.0,),
            UNCLIPPED,
            joints=joints if kind in JOINT_KINDS else None,
            period=script.clock if kind == "gait_phase" else None,
            params={"imu_type": imu} if imu and kind == "base_ang_vel" else None,
            places=places | ({"scale": file.place((key,))} if file.get((key,)) is not None else {}),
        )
        for kind, key in scales.items()
    ]


def _period(file: Document) -> Stated:
    keys, whole = (("simulation_dt",), ("control_decimation",)), ("control_dt",)
    stated = [file.get(key) is not None for key in keys]
    if not any(stated) or (not all(stated) and file.get(whole) is not None):
        return Stated(file.number(whole, "period"), file.place(whole))
    return file.period(*keys)


_NEEDED = ("kps", "kds", "num_obs", "num_actions", "action_scale")
_OPTIONAL = (
    *("policy_path", "control_dt", "ang_vel_scale", "dof_pos_scale", "dof_vel_scale"),
    *("msg_type", "imu_type", "lowcmd_topic", "lowstate_topic", "weak_motor"),
)
RL_GYM = Format(
    _RL_GYM.title,
    partial(_read, _RL_GYM),
    (_RL_GYM.pose, *_NEEDED),
    (
        *(*_OPTIONAL, *_HELD_MOTORS, *_HELD.values(), _RL_GYM.motors, "cmd_scale", "cmd_init", "max_cmd"),
        *("xml_path", "simulation_duration", "simulation_dt", "control_decimation"),
    ),
    often_forked=True,
)
LEGGED_LAB = Format(
    _LEGGED_LAB.title,
    partial(_read, _LEGGED_LAB),
    (_LEGGED_LAB.motors, _LEGGED_LAB.pose, _LEGGED_LAB.command_scale, *_HISTORY, *_NEEDED),
    (*_OPTIONAL, "command_range", "torso_idx"),
    often_forked=True,
)
