"""Bundles that other people published: their real mistakes are found, and nothing else."""

import pytest

POSE = [f"default_pose.{side}_{part}_pitch_joint" for side in ("left", "right") for part in ("hip", "ankle")]
GYM = "unitree-rl-gym/deploy_mujoco/{0}.yaml unitree-rl-gym/deploy_real/{0}.yaml"


@pytest.mark.parametrize(
    ("paths", "keys", "checked"),
    [
        ("mjlab-g1-waist-mismatch", ["action_scale.waist_yaw_joint"], "joints"),
        ("mjlab-g1-run", ["action_scale.waist_yaw_joint"], "kp"),
        ("mjlab-g1-balance2", POSE, "action_scale"),
        ("width-mismatch-amp", ["input_width"], "output_width"),
        ("isaaclab-unitree-run", [], "kp"),
        ("mjlab-go2-run", [], "default_pose"),
        ("unitree-rl-lab-g1", [], "input_width"),
        ("unitree-rl-lab-dance102 rl-sar/g1/whole_body_tracking/dance_102", [], None),
        *((GYM.format(robot), [], None) for robot in ("g1", "h1", "h1_2")),
    ],
)
def test_a_published_bundle(shared, check, paths, keys, checked):
    pytest.importorskip("onnx")
    report = check(*(shared / "deploy" / path for path in paths.split()))
    assert (report.code, report.differing) == (1 if keys else 0, keys)
    assert checked in report.checked if checked else not report.checked


def test_gains_that_stop_short_of_the_last_motor_are_warned_of(shared, check):
    found = check(shared / "deploy/unitree-rl-mjlab-deploy/g1_23dof.deploy.yaml")
    assert (found.warnings, "sets none on 23, 24, 25, 26" in found.text) == (["runner.gains"], True)
