"""One made-up quadruped policy, which can be written in every format, with or without a mistake."""

import json
import math
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pytest
import yaml

from hydra_sim2sim import ExperimentTracker, Sim2SimError
from hydra_sim2sim.deploy import read_bundles
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.report import combine
from hydra_sim2sim.values.keys import dotted

PARTS = ("hip", "thigh", "calf")
MOTORS = [f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in PARTS]
BY_PART = [f"{leg}_{part}_joint" for part in PARTS for leg in ("FL", "FR", "RL", "RR")]
NAMES = {  # Isaac Lab's function, mjlab's label, Unitree's key, rl_sar's name.
    "base_ang_vel": ("base_ang_vel", "base_ang_vel", "base_ang_vel", "ang_vel"),
    "projected_gravity": ("projected_gravity", "projected_gravity", "projected_gravity", "gravity_vec"),
    "command": ("generated_commands", "command", "velocity_commands", "commands"),
    "joint_pos_rel": ("joint_pos_rel", "joint_pos", "joint_pos_rel", "dof_pos"),
    "joint_vel": ("joint_vel_rel", "joint_vel", "joint_vel_rel", "dof_vel"),
    "last_action": ("last_action", "actions", "last_action", "actions"),
    "gait_phase": ("gait_phase", "phase", "gait_phase", "clock"),
}


def by_part(*values):
    return lambda: dict(zip(PARTS, values, strict=True))


@dataclass(frozen=True)
class Policy:
    joints: tuple = tuple(BY_PART)
    terms: tuple = tuple(NAMES)[:-1]
    gyro_scale: float = 0.25
    history: int = 2
    by_frame: bool = False
    period: float = 0.02
    pose: dict = field(default_factory=by_part(0.0, 0.75, -1.4))
    kp: dict = field(default_factory=by_part(21.3371, 32.0816, 43.9052))
    kd: dict = field(default_factory=by_part(0.6173, 0.9072, 1.2214))
    scale: dict = field(default_factory=by_part(0.0745, 0.3507, 0.5475))

    def but(self, **changes):
        for name in {"pose", "kp", "kd", "scale"} & set(changes):
            changes[name] = {**getattr(self, name), "calf": changes[name]}
        return replace(self, **changes)

    def each(self, table, joints=None, digits=4):
        return [round(table[joint.split("_")[1]], digits) for joint in joints or self.joints]

    def width(self, kind):
        return {"base_ang_vel": 3, "projected_gravity": 3, "command": 3, "gait_phase": 2}.get(kind, len(self.joints))

    def term_scale(self, kind):
        return {"base_ang_vel": self.gyro_scale, "joint_vel": 0.05}.get(kind, 1.0)

    @property
    def inputs(self):
        return sum(map(self.width, self.terms)) * self.history

    def keywords(self):
        options = {
            k: {"kind": k, "scale": self.term_scale(k), "clip": None, "history": self.history} for k in self.terms
        }
        return {
            "observations": {"actor": {kind: self.width(kind) * self.history for kind in self.terms}},
            "terms": options,
            "history_layout": "by_frame" if self.by_frame else "by_term",
            "history_order": "oldest_first",
            "joints": list(self.joints),
            **{name: self.each(self.pose) for name in ("default_pose", "action_offset")},
            "kp": self.each(self.kp),
            "kd": self.each(self.kd),
            "action_type": ["position"] * len(self.joints),
            "action_scale": self.each(self.scale),
            "action_clip": [[-math.inf, math.inf]] * len(self.joints),
            "control_period": self.period,
        }

    def recorded(self, folder):
        ExperimentTracker(folder, {"action_scale": 1}).start().record_interface(**self.keywords())
        return folder

    def unitree(self, folder):
        terms = {
            NAMES[kind][2]: {
                "params": {"period": 0.8} if kind == "gait_phase" else {},
                "clip": None,
                "scale": [self.term_scale(kind)] * self.width(kind),
                "history_length": self.history,
            }
            for kind in self.terms
        }
        action = {"clip": None, "scale": self.each(self.scale, digits=2), "offset": self.each(self.pose)}
        document = {
            "joint_ids_map": list(map(MOTORS.index, self.joints)),
            "step_dt": self.period,
            "stiffness": self.each(self.kp, MOTORS, 1),
            "damping": self.each(self.kd, MOTORS, 1),
            "default_joint_pos": self.each(self.pose),
            "actions": {"JointPositionAction": {**action, "joint_ids": None}},
            "commands": {"base_velocity": {"ranges": {}}},
            "observations": terms | ({"use_gym_history": True} if self.by_frame else {}),
        }
        return dump(folder / "params/deploy.yaml", document)

    def rl_sar(self, folder):
        dump(folder / "dog/base.yaml", {"dog": {"dt": self.period / 4, "decimation": 4, "joint_names": MOTORS}})
        settings = {
            "model_name": "walk.pt",
            "observations": [NAMES[kind][3] for kind in self.terms],
            "observations_history": list(range(self.history))[::-1],
            "observations_history_priority": "time" if self.by_frame else "term",
            "clip_obs": 100.0,
            "clip_actions_lower": [-100] * 12,
            "clip_actions_upper": [100] * 12,
            "num_of_dofs": 12,
            "rl_kp": self.each(self.kp),
            "rl_kd": self.each(self.kd),
            "action_scale": self.each(self.scale),
            "ang_vel_scale": self.gyro_scale,
            "dof_pos_scale": 1.0,
            "dof_vel_scale": 0.05,
            "commands_scale": [1, 1, 1],
            "default_dof_pos": self.each(self.pose),
            "joint_mapping": list(map(MOTORS.index, self.joints)),
        }
        return dump(folder / "dog/walk/config.yaml", {"dog/walk": settings})

    def rl_gym(self, folder, real=True):
        document = {
            "kps": self.each(self.kp),
            "kds": self.each(self.kd),
            "default_angles": self.each(self.pose),
            "ang_vel_scale": self.gyro_scale,
            "dof_pos_scale": 1.0,
            "dof_vel_scale": 0.05,
            "action_scale": self.each(self.scale),
            "cmd_scale": [1, 1, 1],
            "num_actions": 12,
            "num_obs": self.inputs,
        }
        on_robot = {"control_dt": self.period, "leg_joint2motor_idx": list(map(MOTORS.index, self.joints))}
        in_mujoco = {"simulation_dt": self.period / 10, "control_decimation": 10}
        return dump(folder / "dog.yaml", document | (on_robot if real else in_mujoco))

    def legged_lab(self, folder):
        document = yaml.safe_load(self.rl_gym(folder).read_text())
        keys = {
            "default_angles": "default_joint_pos",
            "leg_joint2motor_idx": "joint2motor_idx",
            "cmd_scale": "command_scale",
        }
        document = {keys.get(key, key): value for key, value in document.items()}
        return dump(
            folder / "dog.yaml", document | {"history_length": self.history, "num_obs": self.inputs // self.history}
        )

    def unilab(self, folder, normalizes=False):
        action = {"_target_": "mdp.JointPositionActionCfg", "actuator_names": [".*"], "scale": patterns(self.scale)}
        env = {
            "ctrl_dt": self.period,
            "scene": {"entities": {"robot": {"joint_names": self.joints, "actuator_names": MOTORS}}},
            "observations": {"policy": {"terms": self._env_terms("."), "history_length": self.history}},
            "actions": {"joint_pos": action | {"use_default_offset": True}},
            "commands": {"twist": {"ranges": dict.fromkeys(("lin_vel_x", "lin_vel_y", "ang_vel_z"))}},
        }
        algo = {"algo_log_name": "appo", "actor": {"obs_normalization": normalizes}}
        config = {"training": {"sim_backend": "mujoco"}, "algo": algo, "env": env}
        (folder / "run_config.json").write_text(json.dumps({"run": {}, "config": config, "contract_snapshot": {}}))
        return folder

    def isaac_lab(self, folder, **robot):
        gains = {"joint_names_expr": [".*"], "stiffness": patterns(self.kp), "damping": patterns(self.kd)}
        group = {"history_length": self.history, "history_order": "time" if self.by_frame else "term"}
        action = {"class_type": "mdp:JointPositionAction", "joint_names": list(self.joints), "preserve_order": True}
        robot = {"init_state": {"joint_pos": patterns(self.pose)}, "actuators": {"legs": gains}, **robot}
        sim = {"dt": self.period / 4}
        return self._env(folder, sim, {"robot": robot}, {"policy": group | self._env_terms(":")}, action)

    def mjlab(self, folder):
        actuators = [
            {"target_names_expr": [f".*_{part}_joint"], "stiffness": self.kp[part], "damping": self.kd[part]}
            for part in PARTS
        ]
        robot = {"init_state": {"joint_pos": patterns(self.pose)}, "articulation": {"actuators": actuators}}
        groups = {"actor": {"terms": self._env_terms("."), "history_length": self.history}}
        sim = {"mujoco": {"timestep": self.period / 4}}
        return self._env(folder, sim, {"entities": {"robot": robot}}, groups, {"actuator_names": [".*"]})

    def _env_terms(self, separator):
        params = {"command": {"command_name": "twist"}, "gait_phase": {"period": 0.8}}
        return {
            NAMES[k][1]: {
                "func": f"mdp{separator}{NAMES[k][0]}",
                "params": params.get(k, {}),
                "scale": self.term_scale(k),
            }
            for k in self.terms
        }

    def _env(self, folder, sim, scene, observations, action):
        ranges = dict.fromkeys(("lin_vel_x", "lin_vel_y", "ang_vel_z", "heading"))
        action |= {"scale": patterns(self.scale), "use_default_offset": True}
        document = {"decimation": 4, "sim": sim, "scene": scene, "observations": observations}
        document |= {"actions": {"joint_pos": action}, "commands": {"twist": {"ranges": ranges}}}
        return dump(folder / "params/env.yaml", document)

    def onnx(self, folder, metadata=(), inputs=None, name="exported/policy.onnx", **saving):
        onnx, numpy = pytest.importorskip("onnx"), pytest.importorskip("numpy")
        outputs, helper = len(self.joints), onnx.helper
        inputs = inputs or {"obs": self.inputs}
        weights = onnx.numpy_helper.from_array(numpy.ones((next(iter(inputs.values())), outputs), "float32"), "w")
        graph = helper.make_graph(
            [helper.make_node("MatMul", [next(iter(inputs)), "w"], ["actions"])],
            "policy",
            [helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, [1, n]) for key, n in inputs.items()],
            [helper.make_tensor_value_info("actions", onnx.TensorProto.FLOAT, [1, outputs])],
            [weights],
        )
        model = helper.make_model(graph)
        helper.set_model_props(model, dict(metadata))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(model, folder / name, **saving)
        return folder / name

    def own_onnx(self, folder):
        return self.onnx(folder, {"sim2sim_interface": json.dumps(self.keywords())})

    def mjlab_onnx(self, folder, history_key="observation_terms_history_length", **changes):
        lists = {
            "joint_names": self.joints,
            "joint_stiffness": self.each(self.kp),
            "joint_damping": self.each(self.kd),
            "default_joint_pos": self.each(self.pose),
            "action_scale": self.each(self.scale),
            "command_names": ["twist"],
            "observation_names": [NAMES[kind][1] for kind in self.terms],
            "observation_terms_scale": list(map(self.term_scale, self.terms)),
            "observation_terms_clip": ["-inf;inf"] * len(self.terms),
            history_key: [self.history] * len(self.terms),
        } | changes
        text = {key: ",".join(v if isinstance(v, str) else f"{v:.3f}" for v in row) for key, row in lists.items()}
        return self.onnx(folder, text)

    def beyond_mimic_onnx(self, folder):
        return self.mjlab_onnx(folder, "observation_history_lengths", observation_terms_scale=[])

    def holosoma_onnx(self, folder):
        lists = {"dof_names": self.joints, "kp": self.each(self.kp), "kd": self.each(self.kd)}
        return self.onnx(folder, {key: json.dumps(row) for key, row in lists.items()}, {"actor_obs": self.inputs})


def patterns(table):
    return {f".*_{part}_joint": value for part, value in table.items()}


def dump(file, document):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=200))
    return file


@pytest.fixture
def policy():
    return Policy()


@pytest.fixture
def edit():
    def run(file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        return file

    return run


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Read paths and compare them. The result has the exit `code`, the `text`, and the keys of each label.

    `keys` are those of the errors, one for each joint or term. `differing` has the warnings about values too.
    """
    monkeypatch.chdir(tmp_path)

    def run(*paths):
        try:
            sides = read_bundles(*paths)
        except Sim2SimError as error:
            return SimpleNamespace(code=2, text=str(error))
        report = combine(*(side.report for side in sides), compare_specs(*(side.specs for side in sides)))
        parts = [part for each in report.findings for part in each.by_subject()]
        keys, warnings, unchecked = (
            [dotted(each.path(*each.subjects)) for each in parts if each.level == level]
            for level in ("error", "warning", "unchecked")
        )
        return SimpleNamespace(
            code=report.exit_code,
            text=" ".join(report.text(in_full=True).split()),
            keys=keys,
            warnings=warnings,
            differing=keys + [key for key in warnings if not key.startswith("runner.")],
            unchecked=unchecked,
            checked=report.checked,
            not_read={file.name: reason for file, reason in report.not_read.items()},
        )

    return run
