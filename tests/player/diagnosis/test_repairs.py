"""Each mistake has its exact repair among those that are tried, and the edit for it restores the user's file.

Nothing is played here, so many mistakes and formats are cheap.
"""

import pytest
import yaml

from sim2sim_player.diagnosis.changes import Changes
from sim2sim_player.diagnosis.clues import limp_joints
from sim2sim_player.diagnosis.edits import edits
from sim2sim_player.diagnosis.families import FAMILIES
from sim2sim_player.diagnosis.limbs import find_limbs
from sim2sim_player.diagnosis.repair import Odds
from sim2sim_player.diagnosis.search import Search, identity
from sim2sim_player.session import prepare

MOTORS = [f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
LEFT_FIRST = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]
BY_KIND = [3, 0, 9, 6, 4, 1, 10, 7, 5, 2, 11, 8]
POSE = [0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1.0, -1.5, -0.1, 1.0, -1.5]
KP = [20, 30, 40] * 4


def picked(order):
    return lambda old: [old[index] for index in order]


def entry(index, value):
    return lambda old: [value if each == index else kept for each, kept in enumerate(old)]


def reversed_keys(first, second):
    swap = {first: second, second: first}
    return lambda old: {swap.get(name, name): old[swap.get(name, name)] for name in old}


def unitree_term(width, scale=1.0):
    return {"params": {}, "clip": None, "scale": [scale] * width, "history_length": 2}


CONFIGS = {
    "policy.yaml": {
        "policy_format": 1,
        "control_period": 0.02,
        "joints": [MOTORS[index].removesuffix("_joint") for index in LEFT_FIRST],
        **{"default_pose": POSE, "kp": KP, "kd": 0.5, "action_scale": 0.25, "history": 2},
        "terms": {
            "base_ang_vel": {"scale": 0.25},
            **dict.fromkeys(("projected_gravity", "command", "joint_pos_rel", "joint_vel", "last_action")),
            "gait_phase": {"period": 0.5},
        },
    },
    "deploy.yaml": {
        **{"joint_ids_map": BY_KIND, "joint_sdk_names": MOTORS, "step_dt": 0.02},
        **{"stiffness": KP, "damping": [0.5] * 12, "default_joint_pos": [0.0] * 4 + [0.8] * 4 + [-1.5] * 4},
        "actions": {
            "JointPositionAction": {
                **{"clip": None, "joint_ids": None, "scale": [0.25] * 12},
                "offset": [0.0] * 4 + [0.8] * 4 + [-1.5] * 4,
            }
        },
        "observations": {
            "base_ang_vel": unitree_term(3, 0.25),
            "projected_gravity": unitree_term(3),
            "joint_pos_rel": unitree_term(12),
        },
    },
    "config.yaml": {
        "go2": {
            **{"model_name": "policy.onnx", "dt": 0.005, "decimation": 4, "joint_names": MOTORS},
            **{"observations": ["commands", "ang_vel", "gravity_vec", "dof_pos"], "observations_history": [0, 1]},
            **{"observations_history_priority": "time", "rl_kp": KP, "rl_kd": [0.5] * 12, "action_scale": [0.25] * 12},
            **{"ang_vel_scale": 0.25, "dof_pos_scale": 1.0, "commands_scale": [2.0, 2.0, 0.25]},
            **{"default_dof_pos": POSE, "joint_mapping": LEFT_FIRST, "torque_limits": [100] * 12},
        }
    },
    "go2.yaml": {
        **{"simulation_dt": 0.002, "control_decimation": 10, "kps": KP, "kds": [0.5] * 12, "default_angles": POSE},
        **{"ang_vel_scale": 0.25, "dof_pos_scale": 1.0, "dof_vel_scale": 0.05, "action_scale": 0.25},
        **{"cmd_scale": [2.0, 2.0, 0.25], "num_actions": 12, "num_obs": 47},
    },
}
ACTION = "actions.JointPositionAction"
MISTAKES = [
    ("policy.yaml", {"joints": picked(BY_KIND)}, "joints", "joint order"),
    ("policy.yaml", {"joints": picked([0, 2, 1, *range(3, 12)])}, "joints", "joint order"),
    ("policy.yaml", dict.fromkeys(("joints", "default_pose", "kp"), picked(BY_KIND)), "joints", "joint order"),
    ("policy.yaml", {"default_pose": picked(LEFT_FIRST)}, "default_pose", "wrong order"),
    ("policy.yaml", {"default_pose": entry(2, 1.5)}, "default_pose", "FL_calf has the wrong sign"),
    ("policy.yaml", {"action_scale": [0.25] * 11 + [-0.25]}, "action_scale", "RR_calf has the wrong sign"),
    ("policy.yaml", {"kp": 0.5, "kd": KP}, "kp", "kp and kd are swapped"),
    ("policy.yaml", {"history_order": "newest_first"}, "history_order", "history order"),
    (
        "policy.yaml",
        {"terms.projected_gravity.scale": -1},
        "terms.projected_gravity.scale",
        "gravity has the wrong sign",
    ),
    ("policy.yaml", {"terms.base_ang_vel.kind": "world_ang_vel"}, "terms.base_ang_vel.kind", "world's frame"),
    ("policy.yaml", {"terms.joint_pos_rel.kind": "joint_pos"}, "terms.joint_pos_rel.kind", "absolute"),
    ("policy.yaml", {"terms.gait_phase.period": 2}, "terms.gait_phase.period", "period"),
    ("policy.yaml", {"terms": reversed_keys("command", "joint_vel")}, "terms", "order"),
    ("deploy.yaml", {"joint_ids_map": sorted}, "joints", "joint order"),
    ("deploy.yaml", {"stiffness": picked(BY_KIND)}, "kp", "wrong order"),
    ("deploy.yaml", {"stiffness": entry(4, 3)}, "kp", "FL_thigh"),
    ("policy.yaml", {"action_offset": 0}, "action_offset", "action offset"),
    ("deploy.yaml", {f"{ACTION}.scale": [1.0] * 12}, "action_scale", "action scale is too large"),
    ("deploy.yaml", {"observations.use_gym_history": True}, "history_layout", "history layout"),
    ("deploy.yaml", {"observations.base_ang_vel.scale": [1.0] * 3}, "terms.base_ang_vel.scale", "gyro"),
    ("deploy.yaml", {"step_dt": 0.005}, "control_period", "50 Hz"),
    ("config.yaml", {"go2.joint_mapping": sorted}, "joints", "joint order"),
    ("config.yaml", {"go2.observations_history": [1, 0]}, "history_order", "newest frame first"),
    ("config.yaml", {"go2.observations_history_priority": "term"}, "history_layout", "history layout"),
    ("config.yaml", {"go2.observations": picked([1, 2, 0, 3])}, "terms", "order"),
    ("config.yaml", {"go2.commands_scale": [1, 1, 1]}, "terms.commands.scale", "command scale"),
    ("config.yaml", {"go2.default_dof_pos": entry(7, -1.0)}, "default_pose", "RL_thigh"),
    ("go2.yaml", {"control_decimation": 40}, "control_period", "control period"),
    ("go2.yaml", {"dof_vel_scale": 1.0}, "terms.joint_vel.scale", "joint velocity scale"),
]


@pytest.mark.parametrize(("name", "mistake", "key", "words"), MISTAKES)
def test_a_mistake_has_its_repair_whose_edit_and_set_both_undo_it(bundle, name, mistake, key, words):
    def search(**overrides):
        session = prepare(bundle.file, bundle.robot, network=lambda obs: obs, overrides=overrides)
        return session, Search(session).original

    (bundle.folder / "policy.onnx").unlink()
    bundle.write(yaml.safe_load(yaml.safe_dump(CONFIGS[name], sort_keys=False)), name)
    correct = identity(search()[1])
    bundle.change(mistake)
    session, original = search()
    assert identity(original) != correct

    repairs = (repair for family in FAMILIES.values() for repair in family(original) if repair.key == key)
    repaired = next(each for each in map(original.repaired, repairs) if identity(each) == correct)
    changes = Changes.of(session.stated, original, repaired)

    assert words in repaired.repairs[0].mistake
    assert identity(search(**changes.overrides())[1]) == correct
    bundle.apply(edit for _, edit in edits(changes))
    assert identity(search()[1]) == correct


def test_mirror_images_come_from_the_models_shape(go2_robot):
    limbs = find_limbs(go2_robot, frozenset(go2_robot.joints))

    assert sorted(limbs.legs) == sorted(tuple(go2_robot.joints[start : start + 3]) for start in range(0, 12, 3))
    assert limbs.twins["FR_hip"] == ("FL_hip", -1)
    assert limbs.twins["RL_calf"] == ("RR_calf", 1)


def test_gains_in_the_policys_order_are_mapped_to_their_motors_and_no_repair_zeroes_one(bundle):
    def read():
        return prepare(bundle.file, bundle.robot, network=lambda obs: obs)

    kp, kd = [20] * 4 + [30] * 4 + [40] * 4, [0.5] * 8 + [1.0] * 4
    motors = {"joint_ids_map": [each + 2 for each in BY_KIND], "joint_sdk_names": ["spare_a", "spare_b", *MOTORS]}
    (bundle.folder / "policy.onnx").unlink()
    bundle.write(CONFIGS["deploy.yaml"] | motors | {"stiffness": [*kp, 0, 0], "damping": [*kd, 0, 0]}, "deploy.yaml")
    session = read()
    search = Search(session)

    tried = search._new(search.original, [*Odds])

    assert "RL_thigh, RL_calf" in next(limp_joints(session.spec))
    assert {joint for each in tried for joint, _ in each.zero_gains} == {"RL_thigh", "RL_calf"}
    (repaired,) = [each for each in tried if "needs the motors'" in each.repairs[0].mistake]
    bundle.apply(edit for _, edit in edits(Changes.of(session.stated, search.original, repaired)))
    assert [(joint.kp, joint.kd) for joint in read().spec.joints] == list(zip(kp, kd, strict=True))
    assert identity(Search(read()).original) == identity(repaired)
    assert not list(limp_joints(read().spec))

    first = next(each for each in tried if each.keys == {"kd"})
    seconds = [each.repairs[1] for each in search._new(first, [Odds.LOOSE]) if "kp" in each.keys]
    assert {tuple(each.changes) for each in seconds} == {("kp",)}


def test_a_flipped_axis_points_to_the_model_before_the_deploy_file(bundle):
    repair = next(FAMILIES["joint signs"](Search(prepare(bundle.file, bundle.robot)).original))

    assert "The model may be what is wrong" in repair.mistake
    assert "also drives the real robot" in repair.mistake
