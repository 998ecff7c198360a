"""`sim2sim-train`, on the real engines and trainers."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sim2sim_lab.checkpoints import list_checkpoints
from sim2sim_lab.robots import find_model
from sim2sim_lab.trainers import TRAINERS, trainer_class

GO2 = "task=go2_joystick_flat/mujoco"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("algo", TRAINERS)
def test_run_holds_its_checkpoints_and_tensorboard_logs(trained, algo):
    run = trained(algo)

    assert [path.stem for path in list_checkpoints(run)] == ["model_5", "model_10"]
    events = EventAccumulator(str(run), size_guidance={"tensors": 0}).Reload()
    assert len(events.Tensors("speed/steps_per_second")) == 10
    assert "reward/tracking_lin_vel" in events.Tags()["tensors"]
    assert any(tag.startswith("Loss/") for tag in events.Tags()["tensors"])


@pytest.mark.slow
@pytest.mark.parametrize("extra", [[], ["~env.observations.actor.terms.base_ang_vel"]])
def test_training_shows_progress_and_ends_with_a_command_that_plays_the_run(train, play, tmp_path, extra):
    outcome = train(GO2, "env.episode_seconds=0.1", *extra, folder=tmp_path / "my run (2)")

    assert f"Run folder: {outcome.folder}\n" in outcome.out
    assert "10/10 reward 0." in outcome.err
    assert "steps/s" in outcome.err
    program, *arguments = shlex.split(outcome.out.split("Play it:")[1])
    assert program == "sim2sim-play"
    assert play(None, *arguments).result["backend"] == "motrix"


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "sac", "mlx_ppo"])  # APPO's batches depend on timing
def test_seed_decides_the_weights(train, trained, algo):
    def weights(run):
        return list_checkpoints(run)[-1].read_bytes()

    assert weights(train(GO2, f"algo={algo}").folder) == weights(trained(algo))
    assert weights(trained(algo, "go2_joystick_flat/mujoco", "seed=1")) != weights(trained(algo))


@pytest.mark.slow
@pytest.mark.parametrize("algo", TRAINERS)
def test_a_critic_group_is_trained_on_and_not_needed_by_the_actor(train, play, algo):
    run = train(GO2, f"algo={algo}", "+env.observations.critic.terms={base_lin_vel:{scale:1},command:{scale:1}}")

    assert run.code == 0, run.err
    assert play(run.folder, "task=go2_joystick_flat/motrix").result["episodes"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "appo"])  # one process, and two
def test_ctrl_c_keeps_a_checkpoint_that_plays(play, tmp_path, algo):
    command = [sys.executable, "-m", "sim2sim_lab.commands.train", GO2, f"algo={algo}", f"hydra.run.dir={tmp_path}"]
    command += ["algo.num_envs=8", "algo.max_iterations=1000000", "algo.save_interval=1000000"]
    with subprocess.Popen(command, text=True, stdout=-1, stderr=-1, start_new_session=True) as process:
        try:
            while process.poll() is None and not any(path.stat().st_size > 1000 for path in tmp_path.glob("events.*")):
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)  # to the whole group, as a terminal does
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()

    assert process.returncode == 130, err
    assert "Traceback" not in err
    assert "sim2sim-play" in out
    (checkpoint,) = list_checkpoints(tmp_path)
    played = play(tmp_path)
    assert played.code == 0, played.err
    assert checkpoint.name in played.err


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[], ["--multirun", "hydra.sweep.subdir=."]])
def test_a_trained_run_is_not_trained_over(train, trained, play, copy_of, arguments):
    run = copy_of(trained())
    before = contents(run)

    outcome = train(GO2, "env.action_scale=0.5", *arguments, folder=run)

    assert play(run, "+sim2sim.mode=strict").code == 0
    for name in ("multirun.yaml", "run_config.1.json"):  # Every job writes a record of its own.
        (run / name).unlink(missing_ok=True)
    assert run / ".hydra/config.yaml" in before
    assert "already holds a trained run" in outcome.refusal
    assert contents(run) == before


@pytest.mark.parametrize("checkpoint", ["best.pt", "checkpoints/last.ckpt"])
def test_a_renamed_checkpoint_or_another_frameworks_run_is_not_trained_over(train, tmp_path, checkpoint):
    for name in (checkpoint, ".hydra/config.yaml", "train.log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("theirs: 1")
    before = contents(tmp_path)

    assert f"already holds a trained run ({checkpoint})" in train(GO2, folder=tmp_path).refusal
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_half_written_checkpoint_and_runs_in_subfolders_leave_a_folder_free(train, trained, copy_of, tmp_path):
    copy_of(trained())
    (tmp_path / "partial.pt").write_text("half")

    assert train(GO2, folder=tmp_path).code == 0


@pytest.mark.slow
def test_play_command_of_a_continued_run_keeps_a_deleted_term_deleted(train, trained, play):
    run = trained("ppo", "go2_joystick_flat/mujoco", "~env.observations.actor.terms.base_ang_vel")

    outcome = train(f"+sim2sim.source_run={run}", "+sim2sim.mode=restore")

    assert play(None, *shlex.split(outcome.out.split("Play it:")[1])[1:]).result["backend"] == "motrix"


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), ([], 1), (["algo=sac"], 1)])
def test_without_a_task_both_commands_list_the_tasks(train, play, arguments, code):
    for outcome in (train(*arguments), play(None, *arguments)):
        assert outcome.code == code
        assert "task=go2_joystick_flat/motrix" in outcome.out + outcome.err
        assert "/base" not in outcome.out + outcome.err


@pytest.mark.slow
@pytest.mark.parametrize("slip", ["env.action_scale=0.5", "task=go2_joystick_flat/motrix"])
def test_a_failed_start_leaves_nothing_that_misleads_a_retry(train, play, tmp_path, slip):
    assert train(GO2, slip, "algo.num_envs=0", folder=tmp_path).code == 1

    train(GO2, folder=tmp_path)

    assert play(tmp_path).result["backend"] == "mujoco"


@pytest.mark.slow
def test_a_checkpoint_that_another_job_wrote_meanwhile_is_kept(train, tmp_path, monkeypatch):
    theirs = tmp_path / "model_5.pt"
    learn = trainer_class("ppo").learn
    monkeypatch.setattr(trainer_class("ppo"), "learn", lambda *args: (theirs.write_text("theirs"), learn(*args)))

    assert "Another job has written" in train(GO2, folder=tmp_path).refusal
    assert theirs.read_text() == "theirs"


@pytest.mark.slow
@pytest.mark.parametrize("change", ["env.action_scale=0.25", "env.action_scale=0.5"])
def test_a_job_that_has_no_checkpoint_yet_keeps_its_folder(train, play, tmp_path, monkeypatch, change):
    learn = trainer_class("ppo").learn

    def learn_after_a_second_job_has_tried(*arguments):
        before = contents(tmp_path / ".hydra")
        command = [sys.executable, "-m", "sim2sim_lab.commands.train", GO2, change, f"hydra.run.dir={tmp_path}"]
        assert "Another job is training" in subprocess.run(command, capture_output=True, text=True).stderr
        assert contents(tmp_path / ".hydra") == before
        learn(*arguments)

    monkeypatch.setattr(trainer_class("ppo"), "learn", learn_after_a_second_job_has_tried)
    outcome = train(GO2, folder=tmp_path)

    assert outcome.code == 0, outcome.err
    report = play(tmp_path).err
    assert "\nCompatible" in report
    assert not any(f"  {label}: " in report for label in ("restored", "warning", "unchecked"))


@pytest.mark.slow
def test_a_failed_job_keeps_an_earlier_jobs_sidecar(train, trained, copy_of):
    run = copy_of(trained())
    for checkpoint in list_checkpoints(run):
        checkpoint.unlink()
    before = (run / "run_config.json").read_bytes()

    assert "nowhere.xml" in train(GO2, "env.scene.model_file=nowhere.xml", folder=run).refusal
    assert (run / "run_config.json").read_bytes() == before


def actions(checkpoint):
    algo = OmegaConf.load(checkpoint.parent / ".hydra/config.yaml").algo
    obs = np.random.default_rng(0).normal(0, 0.1, (8, 47)).astype(np.float32)
    return trainer_class(algo.name).load(checkpoint, algo, 47, 12)(obs)


@pytest.mark.slow
@pytest.mark.parametrize("algo", TRAINERS)
def test_training_continues_from_a_source_run_into_a_new_folder(train, trained, play, algo):
    run = trained(algo, "go2_joystick_flat/mujoco", "algo.obs_normalization=false")
    first, last = list_checkpoints(run)
    before = contents(run)
    rates = ["actor_lr", "critic_lr"] if algo == "sac" else ["learning_rate"]
    frozen = [f"algo.learner.{rate}=1e-12" for rate in rates]
    frozen += ["algo.learner.schedule=fixed"] if algo in ("ppo", "appo") else []

    still = train(f"+sim2sim.source_run={first}", "seed=1", "algo.max_iterations=1", *frozen)
    further = train("task=go2_joystick_flat/motrix", f"+sim2sim.source_run={run}", "algo.max_iterations=2")

    assert (still.code, further.code) == (0, 0), still.err + further.err
    (kept,), (moved,) = list_checkpoints(still.folder), list_checkpoints(further.folder)
    assert (kept.stem, moved.stem) == ("model_6", "model_12")
    np.testing.assert_allclose(actions(kept), actions(first), atol=1e-6)
    assert np.abs(actions(moved) - actions(last)).max() > 1e-4
    assert contents(run) == before
    assert "WARNING" not in further.err + play(further.folder).err


@pytest.mark.slow
def test_continuing_keeps_the_normalizer_and_takes_a_run_of_release_0_1_0(train):
    released = Path(__file__).with_name("released_run")

    outcome = train(f"+sim2sim.source_run={released}", "algo.max_iterations=1")

    old, new = (torch.load(list_checkpoints(run)[-1])["actor_state_dict"] for run in (released, outcome.folder))
    assert new["obs_normalizer.count"] == old["obs_normalizer.count"] + 16 * 4


@pytest.mark.slow
def test_continuing_is_held_to_the_runs_contract_and_robot(train, trained, tmp_path):
    source, flipped = f"+sim2sim.source_run={trained()}", tmp_path / "go2.xml"
    flipped.write_text(find_model("go2").read_text().replace('"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'))

    assert "env.action_scale" in train(source, "env.action_scale=0.5").refusal
    assert "flipped" in train(source, f"env.scene.model_file={flipped}").refusal
    assert train(source, "env.reward.scales.tilt=-1", "+sim2sim.allow=[env.reward.scales]").code == 0


@pytest.mark.parametrize("algo", TRAINERS)
def test_a_misspelt_argument_of_the_learner_is_named(train, algo):
    assert "entropy_coeff" in train(GO2, f"algo={algo}", "+algo.learner.entropy_coeff=0.1").refusal


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("algo.max_iterations=0", "algo.max_iterations must be a whole number of at least 1. It is 0"),
        ("algo.num_envs=2.5", "algo.num_envs must be a whole number"),
        ("+algo.learning_rate=0.1", "+algo.learning_rate: the trainer reads no such key"),
        ("algo.policy.activation=foo", "Invalid activation function 'foo'"),
        ("seed=-1", "seed must be a whole number"),
        ("algo.name=td3", "Choose from: ppo, appo, sac, mlx_ppo"),
        ("env.scene.model_file=nowhere.xml", "nowhere.xml"),
    ],
)
def test_a_bad_value_is_named(train, override, message):
    assert message in train(GO2, override).refusal


@pytest.mark.parametrize(
    ("algo", "package", "extra"),
    [
        ("ppo", "numpy", "lab"),
        ("ppo", "torch", "lab"),
        ("ppo", "mujoco", "lab"),
        ("mlx_ppo", "motrixsim", "motrix"),
        ("mlx_ppo", "mlx", "all"),
        ("sac", "uni_rl", "all"),
        ("appo", "uni_rl", "all"),
    ],
)
@pytest.mark.slow
def test_a_missing_extra_gives_the_install_command(tmp_path, algo, package, extra):
    script = f"import sys; sys.modules[{package!r}] = None; from sim2sim_lab.commands.train import main; main()"
    command = [
        sys.executable,
        "-c",
        script,
        "task=go2_joystick_flat/motrix",
        f"algo={algo}",
        f"hydra.run.dir={tmp_path}",
    ]

    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 1
    assert f"pip install 'hydra-sim2sim[{extra}]'" in done.stderr
    assert "Traceback" not in done.stderr
