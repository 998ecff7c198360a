"""Mistakes that people make, planted in the files of a bundle. None of this knows the diagnosis's repairs."""

import random
from pathlib import Path

import mujoco
import yaml

POLICY_YAML = {
    **{name: name for name in ("kp", "kd", "action_scale", "joints", "terms")},
    **{"pose": "default_pose", "period": "control_period", "limits": "force_limits"},
    **{"gyro": "terms.base_ang_vel.scale", "speeds": "terms.joint_vel.scale", "angles": "terms.joint_pos_rel.scale"},
    **{"gravity": "terms.projected_gravity.scale", "command": "terms.command.scale"},
}
RL_GYM = {
    **{"kp": "kps", "kd": "kds", "action_scale": "action_scale", "pose": "default_angles"},
    **{"period": "control_decimation", "gyro": "ang_vel_scale", "speeds": "dof_vel_scale", "angles": "dof_pos_scale"},
    "command": "cmd_scale",
}
LEGGED_LAB = RL_GYM | {
    **{"pose": "default_joint_pos", "period": "control_dt", "command": "command_scale", "joints": "joint2motor_idx"}
}
RL_SAR = {
    **{"kp": "rl_kp", "kd": "rl_kd", "action_scale": "action_scale", "pose": "default_dof_pos"},
    **{"gyro": "ang_vel_scale", "speeds": "dof_vel_scale", "angles": "dof_pos_scale", "command": "commands_scale"},
    **{"joints": "joint_mapping", "terms": "observations", "limits": "torque_limits"},
}
UNITREE = {
    **{"kp": "stiffness", "kd": "damping", "action_scale": "actions.JointPositionAction.scale"},
    **{"pose": "default_joint_pos", "offset": "actions.JointPositionAction.offset", "period": "step_dt"},
    **{"gyro": "observations.base_ang_vel.scale", "speeds": "observations.joint_vel_rel.scale"},
    **{"angles": "observations.joint_pos_rel.scale", "gravity": "observations.projected_gravity.scale"},
    **{"command": "observations.velocity_commands.scale", "joints": "joint_ids_map", "terms": "observations"},
}
"""Where each format writes a quantity."""


class NotHere(Exception):
    """This mistake cannot be made in this bundle."""


class Files:
    """A copy of a bundle, in which quantities are changed by their meaning. `spec` is the correct, fitted one."""

    def __init__(self, config: Path, robot: Path, keys: dict[str, str], spec, seed: str):
        self.config, self.robot, self.keys, self.spec, self.random = config, robot, keys, spec, random.Random(seed)
        self.whole = yaml.safe_load(config.read_text())
        self.data = next(iter(self.whole.values())) if keys is RL_SAR else self.whole
        if keys is POLICY_YAML:  # Every value is spelled out, as a list in the action's order.
            for key in ("default_pose", "kp", "kd", "action_scale"):
                self.data[key] = [float(getattr(joint, key)) for joint in spec.joints]
            terms = self.data["terms"]
            self.data["terms"] = {name: (terms[name] if isinstance(terms, dict) else None) or {} for name in terms}
            for options in self.data["terms"].values():
                options.setdefault("scale", 1.0)
            self.data.setdefault("force_limits", 1000)

    def change(self, quantity, function):
        if quantity not in self.keys:
            raise NotHere
        *path, last = self.keys[quantity].split(".")
        node = self.data
        for name in path:
            node = node[name]
        old, node[last] = node[last], function(node[last])
        if repr(old) == repr(node[last]):
            raise NotHere
        if quantity == "pose" and "offset" in self.keys:
            self.change("offset", lambda _: list(node[last]))

    def times(self, quantity, factor):
        self.change(quantity, lambda old: [each * factor for each in old] if isinstance(old, list) else old * factor)

    def fill(self, quantity, value):
        self.change(quantity, lambda old: [value] * len(old) if isinstance(old, list) else value)

    def permute(self, quantity, order):
        def permuted(old):
            names = [list(old)[index] for index in order(len(old))]
            return {name: old[name] for name in names} if isinstance(old, dict) else names

        self.change(quantity, permuted)

    def leg_joint(self, *words):
        """Draw the index of a joint whose name has one of these words."""
        return self.random.choice(
            [i for i, name in enumerate(self.spec.joint_names) if any(w in name.lower() for w in words)]
        )

    def index(self, kind):
        return [term.kind for term in self.spec.terms].index(kind)

    def option(self, kind, name, value):
        if self.keys is not POLICY_YAML or kind not in self.data["terms"]:
            raise NotHere
        self.data["terms"][kind][name] = value(self.data["terms"][kind].get(name))

    def edit_model(self, function):
        model = mujoco.MjSpec.from_file(str(self.robot))
        function(model)
        self.robot.write_text(model.to_xml())

    def save(self):
        self.config.write_text(yaml.safe_dump(self.whole, sort_keys=False, default_flow_style=None))


def _swap(i, j):
    return lambda count: [{i: j, j: i}.get(index, index) for index in range(count)]


def _mirror(files):
    swaps = {"left": "right", "Left": "Right", "FL": "FR", "RL": "RR"}
    swaps |= {new: old for old, new in swaps.items()}
    names = files.spec.joint_names
    twins = [next((name.replace(old, new) for old, new in swaps.items() if old in name), name) for name in names]
    files.permute("joints", lambda _: [names.index(twin) for twin in twins])


def _other_tools_order(files):
    """A list by limb is written by kind of joint, and one by kind of joint is written in the motors' order."""
    count = len(files.spec.joints)
    legs = 4 if "FL" in "".join(files.spec.joint_names) else 2
    if count > 12:
        files.change("joints", sorted)
    else:
        files.permute(
            "joints", lambda _: [leg * count // legs + i for i in range(count // legs) for leg in range(legs)]
        )


def _two_joints(files):
    index = files.leg_joint("knee", "calf")
    files.permute("joints", _swap(index - 1, index))


def _one_entry(quantity, function, *words):
    def plant(files):
        index, count = files.leg_joint(*words), len(files.spec.joints)
        listed = lambda old: old if isinstance(old, list) else [old] * count  # noqa: E731
        files.change(
            quantity, lambda old: [function(each) if i == index else each for i, each in enumerate(listed(old))]
        )

    return plant


def _axis(files):
    name = files.spec.joint_names[files.leg_joint("hip", "thigh", "knee", "calf")]

    def flip(model):
        joint = model.joint(name)
        joint.axis, joint.range = -joint.axis, -joint.range[::-1]
        address = model.compile().joint(name).qposadr[0]
        for key in model.keys:
            key.qpos = [-each if i == address else each for i, each in enumerate(key.qpos)]
        for actuator in (each for each in model.actuators if each.target == name and not each.inheritrange):
            actuator.ctrlrange = -actuator.ctrlrange[::-1]

    files.edit_model(flip)


def _history(key):
    def plant(files):
        if files.spec.terms[0].history == 1:
            raise NotHere
        if files.keys is UNITREE and key == "history_layout":
            files.data["observations"]["use_gym_history"] = True
        elif files.keys is RL_SAR and key == "history_layout":
            files.data["observations_history_priority"] = "term"
        elif files.keys is RL_SAR:
            files.data["observations_history"].reverse()
        else:
            raise NotHere

    return plant


def _swap_terms(one, other):
    return lambda files: files.permute("terms", _swap(files.index(one), files.index(other)))


def _gains_swapped(files):
    kp, kd = files.keys["kp"], files.keys["kd"]
    files.data[kp], files.data[kd] = files.data[kd], files.data[kp]


def _other_scale(quantity, kind, usual):
    """A scale is left out, or one is put in where training had none."""
    return lambda files: files.fill(
        quantity, usual if set(files.spec.terms[files.index(kind)].scale or [1]) == {1} else 1.0
    )


def _heavy(files):
    def load(model):
        for body in model.bodies:
            body.mass, body.inertia = body.mass * 3, body.inertia * 3

    files.edit_model(load)


MISTAKES = {
    "joints in another tool's order": ("joints", _other_tools_order),
    "left and right swapped": ("joints", _mirror),
    "two joints swapped": ("joints", _two_joints),
    "one action's sign": ("action_scale", _one_entry("action_scale", lambda x: -x, "hip", "thigh", "knee", "calf")),
    "one axis in the model": ("action_scale", _axis),
    "action scale x4": ("action_scale", lambda files: files.times("action_scale", 4)),
    "action scale x0.3": ("action_scale", lambda files: files.times("action_scale", 0.3)),
    "history layout": ("history_layout", _history("history_layout")),
    "history order": ("history_order", _history("history_order")),
    "gyro and gravity swapped": ("terms", _swap_terms("base_ang_vel", "projected_gravity")),
    "angles and speeds swapped": ("terms", _swap_terms("joint_pos_rel", "joint_vel")),
    "terms rotated": ("terms", lambda files: files.permute("terms", lambda n: [n - 1, *range(n - 1)])),
    "gravity's sign": ("projected_gravity.scale", lambda files: files.times("gravity", -1)),
    "gyro scale": ("base_ang_vel.scale", _other_scale("gyro", "base_ang_vel", 0.25)),
    "gyro in degrees": ("base_ang_vel.scale", lambda files: files.times("gyro", 57.3)),
    "joint speed scale": ("joint_vel.scale", _other_scale("speeds", "joint_vel", 0.05)),
    "absolute angles": (
        "joint_pos_rel.kind",
        lambda files: files.option("joint_pos_rel", "kind", lambda _: "joint_pos"),
    ),
    "sine for cosine": (
        "gait_phase.cosine_first",
        lambda files: files.option("gait_phase", "cosine_first", lambda x: not x),
    ),
    "control period x3": ("control_period", lambda files: files.times("period", 3)),
    "one default angle's sign": ("default_pose", _one_entry("pose", lambda x: -x, "knee", "calf")),
    "default pose of zeros": ("default_pose", lambda files: files.fill("pose", 0.0)),
    "kp and kd swapped": ("kp", _gains_swapped),
    "kp x0.2": ("kp", lambda files: files.times("kp", 0.2)),
    "torque limits of 2": ("force_limits", lambda files: files.fill("limits", 2.0)),
    "a model three times as heavy": ("body", _heavy),
}
"""The key that is wrong, with a term under its kind, and how the mistake is made."""
PAIRED = (
    *("joints in another tool's order", "one action's sign", "action scale x4", "history layout"),
    *("gyro and gravity swapped", "gravity's sign", "joint speed scale", "control period x3"),
)
"""Two of these are also planted at once."""
