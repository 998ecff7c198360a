import math
import subprocess
import sys

import hydra
import pytest

from hydra_sim2sim import (
    CrossBackendIncompatibleError,
    ExperimentTracker,
    Sim2SimError,
    check_interface,
    check_probes,
)

INTERFACE = {
    "observations": {"actor": {"gyro": 2, "gravity": 2}},
    "joints": ["hip", "knee", "ankle"],
    "default_pose": [0.1, -1.5, 0.0],
    "kp": 20,
    "force_limits": [[-9, 9], [-45, 45], [-math.inf, math.inf]],
    "control_period": 0.02,
}
STATES = [{"spin": 0.3, "tilt": 0.2}, {"spin": -1.0, "tilt": 0.5}]


def observe(state):
    return {"actor": [state["spin"], 2 * state["spin"], math.sin(state["tilt"]), -math.cos(state["tilt"])]}


def policy(gain):
    return lambda observation: [gain * value for value in observation["actor"][:3]]


@pytest.fixture
def source(tmp_path):
    tracker = ExperimentTracker(tmp_path, {"action_scale": 0.25}).start()
    tracker.record_interface(**INTERFACE)
    tracker.record_probes(STATES, observe)
    for gain in (1, 2):
        tracker.record_policy(f"model_{gain}.pt", policy(gain))
    return tmp_path


def test_the_same_interface_in_float32_passes(source):
    report = check_interface(source, **{**INTERFACE, "default_pose": (0.10000000149, -1.5, 0)})
    assert set(report.checked) >= set(INTERFACE)
    assert report.findings == ()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"joints": ["hip", "ankle", "knee"]}, r"joints: .*\[1\] is knee against ankle[^=]*= \[0, 2, 1\]"),
        ({"joints": ["hip", "knee", "toe"]}, "only the first has ankle; only the second has toe"),
        ({"observations": {"actor": {"gravity": 2, "gyro": 2}}}, r"observations: .*\[0\] is gyro against gravity"),
        ({"observations": {"actor": {"gyro": 3, "gravity": 2}}}, r"(?s)terms.gyro.width.*source +2 .*target +3"),
        ({"observations": {"actor": {"gyro": 2}}}, "only the first has gravity"),
        ({"default_pose": [0.1, -1.2, 0.0]}, r"(?s)default_pose.knee.*source +-1.5 .*target +-1.2"),
    ],
)
def test_another_order_name_width_or_pose_is_an_error(source, change, message):
    with pytest.raises(CrossBackendIncompatibleError, match=message):
        check_interface(source, **{**INTERFACE, **change})


def test_one_pattern_may_be_given_without_a_list(source):
    with pytest.raises(CrossBackendIncompatibleError, match="kp"):
        check_interface(source, deny="kp", **{**INTERFACE, "kp": 30})


def test_layering_toml_allows_and_denies_live_keys_unless_the_call_says_otherwise(source, project):
    project.write("layering.toml", 'allow = ["default_pose"]\ndeny = ["kp"]')
    pose, gains = {**INTERFACE, "default_pose": [0.1, -1.2, 0.0]}, {**INTERFACE, "kp": 30}
    with hydra.initialize_config_dir(str(project.conf), version_base="1.3"):
        assert check_interface(source, **pose).labelled("allowed")
        assert check_interface(source, allow=["kp"], **gains).labelled("allowed")
        with pytest.raises(CrossBackendIncompatibleError, match="kp"):
            check_interface(source, **gains)
        with pytest.raises(CrossBackendIncompatibleError, match="default_pose"):
            check_interface(source, deny=["default_pose"], **pose)


def test_a_path_in_an_unknown_users_home_is_a_missing_run():
    with pytest.raises(Sim2SimError, match="does not exist"):
        check_interface("~no-such-user/run")


def test_another_limit_or_period_is_a_warning_that_names_the_joint(source, caplog):
    change = {"force_limits": [[-9, 9], [-22.5, 22.5], [-math.inf, math.inf]]}
    warnings = check_interface(source, **{**INTERFACE, **change, "control_period": 0.01}).warnings
    assert tuple(each.replace(f" ({source}/run_config.json)", "") for each in warnings) == (
        "control_period: source 0.02, target 0.01",
        "force_limits.knee: source [-45.0, 45.0], target [-22.5, 22.5]",
    )
    assert "force_limits.knee" in caplog.text


def test_the_error_names_the_key_that_allows_it(source):
    moved = {**INTERFACE, "default_pose": [0.1, -1.2, 0.0]}
    with pytest.raises(CrossBackendIncompatibleError, match=r"allow \[default_pose\]"):
        check_interface(source, **moved, allow=["default_pose.hip"])
    assert check_interface(source, **moved, allow=["default_pose"]).labelled("allowed")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "change", "is_refused"),
    [
        ("allow=[default_pose]", {"default_pose": 0}, False),
        ("allow=[kp]", {"default_pose": 0}, True),
        ("deny=[kp]", {"kp": 30}, True),
        ("mode=strict", {"kp": 30}, True),
        ("mode=guard", {"kp": 30}, False),
    ],
)
def test_the_options_of_the_running_job_reach_the_check(project, run, option, change, is_refused):
    ExperimentTracker(project.folder / "recorded", {"a": 1}).start().record_interface(**INTERFACE)
    outcomes = []

    def play(cfg):
        try:
            outcomes.append(check_interface(project.folder / "recorded", **{**INTERFACE, **change}))
        except CrossBackendIncompatibleError:
            outcomes.append(None)

    project.train(f"+sim2sim.source_run={run}", f"+sim2sim.{option}", name="play", task=play)
    assert [outcome is None for outcome in outcomes] == [is_refused]


def test_the_gains_and_force_limits_of_format_1_are_unchecked(source, edit_sidecar):
    edit_sidecar(source, lambda document: document.update(format=1))
    report = check_interface(source, **{**INTERFACE, "kp": 30})
    assert (set(report.unchecked), report.warnings) == ({"kp", "force_limits"}, ())


@pytest.mark.parametrize(
    "given", [{"kp": [1, 2]}, {"joints": ["a"], "kp": [1, 2]}, {"joint": []}, {"observations": [3]}]
)
def test_a_malformed_interface_is_an_error(source, given):
    with pytest.raises(Sim2SimError, match=r"takes|Did you mean|cannot be|entries"):
        check_interface(source, **given)


def test_a_run_without_these_records_lists_them_as_unchecked(run):
    assert set(check_interface(run, **INTERFACE).unchecked) >= set(INTERFACE)
    assert check_probes(run, observe=observe, act=policy(1)).unchecked == ("probes.observations", "probes.policy")


@pytest.mark.parametrize("gain", [1, 2, 2.00001])
def test_every_checkpoint_passes_the_probes(source, gain):
    assert check_probes(source, observe=observe, act=policy(gain)).checked == ("probes.observations", "probes.policy")


@pytest.mark.parametrize("act", [policy(1.5), policy(1.01), policy(math.nan), lambda observation: [0.0]])
def test_another_policy_is_refused(source, act):
    with pytest.raises(CrossBackendIncompatibleError, match="policy differs"):
        check_probes(source, act=act)


def test_another_observation_names_only_its_term(source):
    with pytest.raises(
        CrossBackendIncompatibleError, match=r"observations\.actor\.gravity: .*\[0\] is: source 0.4794, target -0.4794"
    ) as error:
        check_probes(source, observe=lambda state: observe({**state, "tilt": -state["tilt"]}))
    assert "gyro" not in str(error.value)


def test_resuming_in_the_same_folder_keeps_the_earlier_checkpoints_playable(source):
    tracker = ExperimentTracker(source, {"action_scale": 0.25}).start()
    tracker.record_interface(**INTERFACE)
    tracker.record_probes([{"spin": 9, "tilt": 1}], observe)
    tracker.record_policy("model_3.pt", policy(3))
    assert all(check_probes(source, act=policy(gain)).checked for gain in (1, 3))


def test_damaged_probes_are_an_error(source, edit_sidecar):
    edit_sidecar(source, lambda document: document["probes"]["policies"][0].pop("actions"))
    with pytest.raises(Sim2SimError, match="damaged"):
        check_probes(source, act=policy(1))


def test_the_package_imports_no_numerical_library():
    code = "from hydra_sim2sim import *; import sys; print({'numpy', 'mujoco', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_probe_that_is_not_numbers_is_an_error(tmp_path):
    with pytest.raises(Sim2SimError, match="vector of numbers, not"):
        ExperimentTracker(tmp_path, {}).start().record_probes([0], lambda state: {"actor": None})
