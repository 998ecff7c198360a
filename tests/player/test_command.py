"""`sim2sim-rollout`, in this process unless it must start afresh."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sim2sim_player.cli import main
from sim2sim_player.overrides import overridden, parse_overrides


@pytest.fixture
def command(go2, capsys):
    def run(*arguments, bundle=go2[0]):
        code = main([str(bundle), "--robot", str(go2[1]), "--episodes", "2", "--seconds", "2", *map(str, arguments)])
        return code, *capsys.readouterr()

    return run


def test_the_example_walks_in_both_engines(command):
    pytest.importorskip("motrixsim")

    code, out, _ = command("--engine", "both", "--format", "json")

    result = json.loads(out)
    assert (code, result["episodes"], result["falls"], result["causes"]) == (0, 2, 0, [])
    assert [each["speed"] for each in result["engines"].values()] == pytest.approx([0.5, 0.5], abs=0.12)


def test_a_policy_that_does_not_follow_exits_with_1(command):
    code, out, _ = command("--set", "terms.command.scale=0", "--format", "json")

    assert (code, json.loads(out)["falls"], json.loads(out)["passed"]) == (1, 0, False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--set", "kp"], "--set takes KEY=VALUE"),
        (["--set", "kp=[1,"], "--set takes KEY=VALUE"),
        (["--set", "action_scal=1"], "Did you mean 'action_scale'?"),
        (["--robot", "absent.xml"], "Cannot read absent.xml"),
        (["--video", "walk.avi"], "ends in .mp4 or .gif"),
        (["--plot", "absent/walk.png"], "Cannot write absent/walk.png"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(command, arguments, said):
    code, out, error = command(*arguments)

    assert (code, out) == (2, "")
    assert said in error
    assert "Traceback" not in error


def test_a_bare_network_lists_all_that_is_missing(command, go2, tmp_path):
    code, _, error = command(bundle=shutil.copy(go2[0] / "policy.onnx", tmp_path))

    keys = [line.split(":")[0].strip() for line in error.splitlines()[1:]]
    assert (code, keys) == (2, ["joints", "action_scale", "kp", "kd", "control_period", "terms"])


def test_files_that_disagree_play_only_once_the_key_is_set_or_allowed(command, go2, tmp_path):
    import onnx

    bundle = shutil.copytree(go2[0], tmp_path / "go2")
    model = onnx.load(bundle / "policy.onnx")
    joints = [f"{leg}_{part}" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
    onnx.helper.set_model_props(model, {"sim2sim_interface": json.dumps({"joints": joints, "action_scale": 0.3})})
    onnx.save(model, bundle / "policy.onnx")

    assert command(bundle=bundle)[0] == 2
    assert command("--set", "kp=35", bundle=bundle)[0] == 2
    assert command("--set", "action_scale=0.25", bundle=bundle)[0] == 0
    code, out, _ = command("--allow", "action_scale", bundle=bundle)
    assert (code, "no effect" in out) == (0, False)


def test_overrides_name_the_joints_and_terms_first_and_take_patterns(slab):
    texts = ["kp..*x=1e2", "terms.gait_phase.period=0.8", "terms=[gait_phase]", "joints=[ax, b, c]"]

    spec = overridden(slab.stated(joints=["k", "l", "m"]), parse_overrides(texts))

    assert ([joint.kp for joint in spec.joints], spec.terms[0].period) == ([100, 10, 10], 0.8)


def test_the_plot_has_each_panel(command, tmp_path):
    matplotlib = pytest.importorskip("matplotlib")

    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert command("--plot", tmp_path / "walk.svg")[0] == 0

    text = (tmp_path / "walk.svg").read_text()
    assert all(label in text for label in ("forward, m/s", "told", "tilt, degrees", "limit", "RL_calf"))


def test_keys_steer_the_viewers_command():
    steered = pytest.importorskip("sim2sim_player.show.viewer").steered
    up, right, home, enter = 265, 262, 268, 257

    moved = steered(steered(steered(np.array([[0.5, 0, 0]]), up), right), home)

    assert moved.tolist() == steered(moved, None).tolist() == [[0.6, 0.1, -0.1]]
    assert not steered(moved, enter).any()


def afresh(go2, *arguments, then=""):
    program = f"import sys; from sim2sim_player.cli import main; code = main(); {then}; sys.exit(code)".replace(
        "; ;", ";"
    )
    options = ["--robot", go2[1], "--episodes", "1", "--seconds", "1.2", *arguments]
    return subprocess.run([sys.executable, "-c", program, go2[0], *options], capture_output=True, text=True)


def test_an_onnx_policy_needs_none_of_the_slow_imports(go2):
    slow = {"torch", "onnx", "matplotlib", "rich", "motrixsim", "sim2sim_lab"}

    result = afresh(go2, then=f"print({slow} & set(sys.modules))")

    assert result.stdout.endswith("set()\n"), result.stderr


@pytest.mark.slow
def test_the_video_shows_the_robot_moving(go2, tmp_path):
    imageio = pytest.importorskip("imageio.v2")

    result = afresh(go2, "--video", tmp_path / "walk.mp4")

    if "without OpenGL" in result.stderr:
        pytest.skip("there is no OpenGL")
    with imageio.get_reader(tmp_path / "walk.mp4") as reader:
        frames = np.array(list(reader.iter_data()), float)
    assert frames.shape == (30, 480, 640, 3)
    assert np.abs(frames[-1] - frames[10]).mean() > 1


def test_standing_still_under_a_small_command_is_not_called_following(command):
    still = command("--command", 0.14, 0, 0.24, "--set", "action_scale=0")[1]

    assert "too small to judge" in still
    assert "follows" not in still
    assert "follows" in command("--command", 0, 0, 0, "--set", "action_scale=0")[1]


def test_a_run_that_is_too_short_blames_nothing(command):
    code, out, _ = command("--seconds", 0.3, "--format", "json")

    assert (code, json.loads(out)["tried"]) == (2, 0)
    assert "too short" in json.loads(out)["verdict"]


def test_the_speed_is_zero_if_nothing_was_measured(command):
    code, out, _ = command("--set", "kp=0", "--no-diagnosis", "--format", "json")

    assert (code, json.loads(out)["speed"]) == (1, 0.0)


def test_a_breakdown_names_a_pose_outside_the_joint_limits(command):
    code, _, error = command("--set", "default_pose=45", "--episodes", 4, "--seconds", 5)

    assert (code, "armature" in error) == (2, False)
    assert "default pose is outside the model's joint limits" in error


def test_a_model_with_too_few_joints_is_said_to_be_another_robot(command, go2, slab, tmp_path):
    code, _, error = command("--robot", slab.robot().path, bundle=shutil.copy(go2[0] / "policy.onnx", tmp_path))

    assert code == 2
    assert "drives 12 joints" in error
    assert "has only 3" in error


def test_options_that_do_not_take_effect_get_a_note(command):
    out = command("--allow", "nonsense", "--set", "timestep=0.05", "--no-diagnosis")[1]

    assert "note: Allowing nonsense has no effect" in out
    assert "0.05 s does not divide the control period, so at most 0.02 s" in out
    assert "note:" not in command("--set", "timestep=0.004")[1]
