"""The configs of two saved runs."""

import copy
from pathlib import Path

import pytest
import yaml

from hydra_sim2sim.restore.saved import compare_runs, protected_values
from hydra_sim2sim.runs import open_run


@pytest.fixture
def compared(tmp_path):
    def compare(*configs, **options):
        for name, config in zip("ab", configs, strict=True):
            (tmp_path / f"{name}.yaml").write_text(yaml.dump(config, sort_keys=False))
        return compare_runs(open_run(tmp_path / "a.yaml"), open_run(tmp_path / "b.yaml"), **options)

    return compare


@pytest.mark.parametrize("change", [{"policy_dt": 0.02}, {"seed": 2}, {"inputs": {"height": {}}}])
def test_any_difference_rules_out_a_bare_compatible(compared, change):
    config = {"action_scale": 1, "policy_dt": 0.04, "seed": 1, "inputs": {}}

    assert compared(config, config).verdict == "Compatible: 1 checked."
    assert compared(config, config | change).verdict == "Compatible as far as checked: 1 other difference, 1 checked."


def test_empty_parameters_equal_none(compared):
    a, b = ({"observations": {"gyro": {"func": "a.gyro", **params}}} for params in ({}, {"params": {}}))

    assert compared(a, b).verdict.startswith("Compatible:")


@pytest.mark.parametrize(
    ("subtree", "code"),
    [("domain_randomization", 0), ("action_noise", 0), ("events", 0), ("scene", 1), ("noise_pred_net", 1)],
)
def test_an_allowed_subtree_is_allowed_whole(compared, subtree, code):
    a, b = (
        {"action_scale": 1, subtree: {"legs": {"dof_names": [name], "commands": {"ranges": [name]}}}} for name in "ab"
    )

    assert compared(a, b).exit_code == code


def test_a_users_pattern_reaches_into_an_allowed_subtree(compared, tmp_path):
    a, b = ({"action_scale": 1, "domain_rand": {"dof_names": [name]}} for name in "ab")
    (tmp_path / "layering.toml").write_text('deny = ["**.dof_names"]')

    assert compared(a, b, contract_file=str(tmp_path / "layering.toml")).exit_code == 1


@pytest.mark.parametrize(("shared_value", "code"), [({}, 2), ({"num_obs": 4}, 2), ({"num_obs": 5}, 1)])
def test_two_layouts_are_not_compared_unless_a_shared_key_differs(compared, shared_value, code):
    control = {f"{name}_action_scale": 1 for name in "badcfeg"}

    assert compared({"num_obs": 4, "control": control}, {"deploy": control, **shared_value}).exit_code == code


def test_mjlab_pose_is_ordered_and_its_switches_warn(compared):
    a = yaml.safe_load((Path(__file__).parents[1] / "contract/samples/mjlab.yaml").read_text())
    b = copy.deepcopy(a)
    for config, names, flags in ((a, [".*_knee", ".*"], []), (b, [".*", ".*_knee"], ["gravity"])):
        config["env"]["scene"]["entities"]["robot"]["init_state"] = {"joint_pos": {name: len(name) for name in names}}
        config["env"]["sim"]["mujoco"]["disableflags"] = flags

    found = {each.key: each.level for each in compared(a, b).findings if each.values}

    assert found == {"env.scene.entities.robot.init_state.joint_pos": "error", "env.sim.mujoco.disableflags": "warning"}


def test_one_runs_protected_values(run):
    listing = protected_values(open_run(run))

    assert ("denied", "env.action_scale", 0.25) in listing.rows
    assert ("warned", "env.ctrl_dt", 0.02) in listing.rows
    assert listing.control_rate == "50 Hz"
