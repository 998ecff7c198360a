"""`sim2sim-export`, and `sim2sim-play` on a bundle."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from omegaconf import OmegaConf

from hydra_sim2sim.deploy import read_bundle
from sim2sim_lab.checkpoints import list_checkpoints
from sim2sim_lab.robots import find_model
from sim2sim_lab.trainers import TRAINERS, trainer_class
from sim2sim_player.control.networks import Network
from sim2sim_player.engines import ENGINES

pytestmark = pytest.mark.slow

GO2 = "task=go2_joystick_flat/mujoco"
AS_TRAINED = "env.sim_dt=0.01"
UNUSUAL = (
    "+env.control.joints=[RL_thigh,FR_calf,FL_hip,FR_hip,FR_thigh,FL_thigh,"
    "FL_calf,RR_hip,RR_thigh,RR_calf,RL_hip,RL_calf]",
    "+env.control.default_pose={*_thigh:0.7}",
    "+env.control.target_limits={low:-1.6,high:0.75}",
    "env.control.kp={F*:30,R*:40}",
    "env.action_scale={*_thigh:0.5,*_calf:0.3,*_hip:0.1}",
    "env.gait.period=0.4",
    "~env.observations",
    "+env.observations.actor={history_by_frame:true,terms:{gait_clock:{history_length:2,rest_below:0.1},"
    "joint_vel:{history_length:2,scale:0.1,clip:[-1,1]},joint_pos:{history_length:2,joints:[RR_hip,FR_calf]},"
    "command:{history_length:2,scale:[2,2,0.25]}}}",
)


@pytest.fixture(scope="module")
def exported(export, trained):
    """The bundle of a run, exported once. Change only a copy of it."""

    @cache
    def folder(run):
        outcome = export(run)
        assert outcome.code == 0, outcome.err
        return outcome.folder

    return lambda run=None: folder(run or trained())


@pytest.fixture
def edited(exported, copy_of):
    """A bundle with no policy.yaml, whose ONNX has no metadata, after `edit(document)` of its deploy.yaml."""

    def edited(edit):
        bundle = copy_of(exported())
        (bundle / "policy.yaml").unlink()
        model = onnx.load(bundle / "exported/policy.onnx")
        model.ClearField("metadata_props")
        onnx.save(model, bundle / "exported/policy.onnx")
        document = yaml.safe_load((bundle / "params/deploy.yaml").read_text())
        edit(document)
        (bundle / "params/deploy.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
        return bundle

    return edited


def approx(result):
    return {key: value if key == "causes" else pytest.approx(value, abs=1e-4) for key, value in result.items()}


def diff(*paths):
    script = "import sys; from hydra_sim2sim.diff.cli import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)


@pytest.mark.parametrize("algo", TRAINERS)
def test_train_export_diff_and_play_give_the_checkpoints_actions(trained, exported, play, algo):
    run = trained(algo)
    bundle, obs = exported(run), np.random.default_rng(0).normal(size=(16, 47)).astype(np.float32)

    outcome = play(bundle, GO2, AS_TRAINED)

    assert outcome.result == approx(play(run).result)
    assert "warning" not in outcome.err.lower()
    actor = trainer_class(algo).load(list_checkpoints(run)[-1], OmegaConf.load(run / ".hydra/config.yaml").algo, 47, 12)
    np.testing.assert_allclose(Network(bundle / "exported/policy.onnx")(obs, [])[0], actor(obs), rtol=1e-4, atol=1e-5)
    *lines, verdict = diff(run, bundle).stdout.splitlines()
    if algo == "sac":  # Its network ends in a Tanh, which no description states.
        assert verdict.startswith("Compatible as far as checked: 1 unchecked, ")
        assert any("unchecked: network.output" in line for line in lines)
    else:
        assert verdict.startswith("Compatible: ")


@pytest.mark.parametrize("task", ["go2_joystick_flat/mujoco", "g1_walk_flat/mujoco"])
def test_stock_export_breaks_none_of_the_needs_of_unitrees_runner(trained, exported, task):
    bundle = exported(trained("ppo", task))

    report = read_bundle(bundle).checked()

    assert [file.name for file in sorted(report.read)] == ["policy.onnx", "deploy.yaml", "policy.yaml"]
    assert [(each.key, each.level) for each in report.findings] == [("body", "unchecked")]
    assert sys.prefix.encode() not in (bundle / "exported/policy.onnx").read_bytes()
    assert b"site-packages" not in (bundle / "exported/policy.onnx").read_bytes()


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (["env.simulate_action_latency=true"], "cannot delay an action"),
        (["+env.control.joints=[RL_thigh,FR_calf]"], "would read past the action's end"),
        (["+env.observations.actor.terms.base_lin_vel.scale=1"], "has no term base_lin_vel"),
        (["env.observations.actor.terms.gait_clock.rest_below=0"], "its clock rests"),
        (["+env.observations.actor={newest_first:true,terms:{command:{history_length:2}}}"], "oldest frame"),
        (["+env.observations.actor={scale_first:true,terms:{joint_vel:{clip:[-1,1]}}}"], "before it scales"),
    ],
)
def test_what_unitrees_runner_cannot_run_is_written_only_as_policy_yaml(trained, export, play, overrides, reason):
    run = trained("ppo", "go2_joystick_flat/mujoco", *overrides)

    outcome = export(run)

    assert reason in outcome.err
    assert sorted(file.name for file in outcome.folder.rglob("*.*")) == ["policy.onnx", "policy.yaml"]
    assert play(outcome.folder, GO2, AS_TRAINED).result == approx(play(run, "+sim2sim.mode=restore").result)


def test_every_setting_survives_the_way_through_a_bundle(trained, exported, play):
    run = trained("ppo", "go2_joystick_flat/mujoco", *UNUSUAL)

    expected = play(run, "+sim2sim.mode=restore").result
    outcome = play(exported(run), GO2, AS_TRAINED)
    assert outcome.result == approx(expected)
    assert [each.key for each in read_bundle(exported(run)).checked().findings] == ["body"]


def test_deploy_yaml_has_the_gains_in_the_motors_order_and_the_rest_in_the_policys(trained, exported):
    bundle = exported(trained("ppo", "go2_joystick_flat/mujoco", *UNUSUAL))

    document = yaml.safe_load((bundle / "params/deploy.yaml").read_text())

    assert document["joint_ids_map"][:3] == [10, 2, 3]
    assert document["stiffness"] == [30] * 6 + [40] * 6
    assert document["default_joint_pos"][:3] == [0.7, -1.5, 0]
    assert list(document["observations"])[:4] == ["gait_phase", "joint_vel_rel", "joint_pos_rel", "velocity_commands"]


def test_export_overwrites_nothing(trained, export, tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/deploy.yaml").write_text("mine")

    assert "deploy.yaml would be overwritten" in export(trained(), out=tmp_path).refusal
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_export_of_a_checkpoint_that_the_run_did_not_record_writes_nothing(trained, export, copy_of):
    run = copy_of(trained())
    shutil.copy(list_checkpoints(trained("ppo", "go2_joystick_flat/mujoco", "seed=1"))[-1], run)

    outcome = export(run)

    assert "policy differs" in outcome.refusal
    assert not list(outcome.folder.iterdir())


def test_export_and_training_take_only_a_run(exported, export, train, tmp_path):
    assert "is not a run" in export(exported()).refusal
    assert "does not exist" in export(tmp_path / "nowhere").refusal
    assert "is a deploy bundle" in train(GO2, f"+sim2sim.source_run={exported()}").refusal


def test_run_with_an_export_inside_is_still_played_from_its_checkpoint(trained, exported, play, copy_of):
    run = shutil.copytree(exported(), copy_of(trained()), dirs_exist_ok=True)

    assert "Playing model_10.pt" in play(run).err
    assert "policy.onnx in mujoco" in play(run / "exported/policy.onnx", GO2).err


def test_typed_value_is_held_to_the_bundles(exported, play):
    bundle, doubled = exported(), "env.action_scale=0.5"
    plain = play(bundle, GO2).result

    assert re.search(r"(?s)env.action_scale.*0\.25.*0\.5", play(bundle, GO2, doubled).refusal)
    assert "terms.command" in play(bundle, GO2, "~env.observations.actor.terms.command").refusal
    assert play(bundle, GO2, "env.action_scale=0.25", "~env.domain_rand").result == plain
    assert play(bundle, GO2, doubled, "+sim2sim.allow=[env.action_scale]").result != plain
    assert "env.ctrl_dt" in play(bundle, GO2, "env.ctrl_dt=0.04").err.partition("WARNING")[2]
    assert "env.ctrl_dt" in play(bundle, GO2, "env.ctrl_dt=0.04", "+sim2sim.mode=strict").refusal


def test_files_that_disagree_are_refused_unless_the_key_is_allowed(exported, copy_of, play):
    file = copy_of(exported()) / "params/deploy.yaml"
    file.write_text(file.read_text().replace("scale: [0.25,", "scale: [0.5,", 1))

    message = play(file.parents[1], GO2).refusal

    assert message.count("CrossBackendIncompatibleError") == 1
    assert re.search(r"action_scale.*FR_hip", message)
    assert play(file.parents[1], GO2, "+sim2sim.allow=[action_scale.FR_hip]").result != play(exported(), GO2).result


def test_own_export_is_refused_on_another_body(exported, play, tmp_path):
    flipped = tmp_path / "go2.xml"
    flipped.write_text(find_model("go2").read_text().replace('"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'))

    assert re.search(r"FL_hip.*flipped", play(exported(), GO2, f"env.scene.model_file={flipped}").refusal)
    assert "has no joint FR_hip" in play(exported(), "task=g1_walk_flat/mujoco").refusal
    for source in (exported(), exported() / "exported/policy.onnx"):
        done = diff(source, flipped)
        assert (done.returncode, "flipped" in done.stdout) == (1, True)


def test_own_export_is_checked_on_a_model_with_unitrees_joint_names(exported, play, tmp_path):
    text = re.sub(r'_(hip|thigh|calf)"', r'_\1_joint"', find_model("go2").read_text())
    (tmp_path / "same.xml").write_text(text)
    (tmp_path / "flipped.xml").write_text(text.replace('"FL_hip_joint" axis="1', '"FL_hip_joint" axis="-1'))

    same, flipped = (
        play(exported(), GO2, f"env.scene.model_file={tmp_path}/{name}.xml") for name in ("same", "flipped")
    )

    assert same.result == play(exported(), GO2).result
    assert "WARNING" not in same.err
    assert "flipped" in flipped.refusal


def test_own_export_names_weaker_motors_as_its_run_does(exported, trained, play, tmp_path):
    weak = tmp_path / "go2.xml"
    weak.write_text(find_model("go2").read_text().replace("-23.7 23.7", "-3 3", 1))

    for source in (exported(), trained()):
        assert re.search(r"force_limits.*FR_hip", play(source, GO2, f"env.scene.model_file={weak}").err)


def test_export_takes_a_model_that_has_moved(train, export, tmp_path):
    model = Path(shutil.copy(find_model("go2"), tmp_path))
    run = train(GO2, f"env.scene.model_file={model}").folder
    moved = model.rename(tmp_path / "moved.xml")

    assert "--model-file" in export(run).refusal
    assert export(run, f"--model-file={moved}").code == 0


def test_bundle_without_a_task_lists_the_tasks(exported, play):
    assert "task=g1_walk_flat/motrix" in play(exported()).refusal


def test_bundle_without_names_is_taken_in_the_order_of_unitrees_motors(exported, edited, play, tmp_path):
    """Whatever order the model's actuators have, and however it spells its joints."""
    lines = find_model("go2").read_text().splitlines()
    motors = iter([line for line in lines if "<motor" in line][::-1])
    text = "\n".join(next(motors) if "<motor" in line else line for line in lines)
    for part in ("hip", "thigh", "calf"):
        text = text.replace(f'_{part}"', f'_{part}_joint"')
    (tmp_path / "other.xml").write_text(text)
    bundle = edited(lambda document: document.pop("joint_sdk_names"))

    outcome = play(bundle, GO2, f"env.scene.model_file={tmp_path}/other.xml")

    assert outcome.result == approx(play(exported(), GO2).result)
    assert "unchecked: body" in outcome.err


def rename_the_first_term(document):
    terms = document["observations"]
    document["observations"] = {"lidar": terms.pop("base_ang_vel"), **terms}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (rename_the_first_term, "lidar"),
        (lambda document: document["observations"].pop("gait_phase"), "input_width"),
        (lambda document: document["observations"]["gait_phase"].update(params={}), "terms.gait_phase.period"),
    ],
)
def test_bundle_that_cannot_be_played_says_why(edited, play, edit, message):
    assert message in play(edited(edit), GO2).refusal


@pytest.mark.parametrize(("absent", "message"), [("exported", "network: the path"), ("params", "joints")])
def test_half_a_bundle_names_the_other_half(edited, play, absent, message):
    bundle = edited(lambda document: None)
    shutil.rmtree(bundle / absent)

    assert message in play(bundle, GO2).refusal


@pytest.mark.parametrize("backend", ENGINES)
@pytest.mark.parametrize("model", [None, "models/unitree-mujoco/g1_29dof.xml"])
@pytest.mark.parametrize("name", ["unitree-rl-lab-g1", "mjlab-g1-waist-mismatch"])
def test_unitrees_published_policies_walk(shared, play, name, model, backend):
    arguments = [f"task=g1_walk_flat/{backend}", "play.speed=0.5", "play.seconds=4", "play.episodes=2"]
    if model:
        arguments += [
            f"env.scene.model_file={shared / model}",
            "env.scene.feet=[left_ankle_roll_link,right_ankle_roll_link]",
        ]
    if "mismatch" in name:
        assert "waist_yaw_joint" in play(shared / "deploy" / name, *arguments).refusal
        arguments.append("+sim2sim.allow=[action_scale.waist_yaw_joint]")

    result = play(shared / "deploy" / name, *arguments).result

    assert result["falls"] == 0
    assert result["speed"] > 0.35
