"""`sim2sim-play`: what it reports, and the runs and configs that it refuses."""

import ctypes.util
import json
import os
import re
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest
import torch

from sim2sim_lab import playing
from sim2sim_lab.checkpoints import list_checkpoints
from sim2sim_lab.robots import find_model
from sim2sim_lab.trainers import TRAINERS
from sim2sim_player.engines import ENGINES

pytestmark = pytest.mark.slow

MOTRIX = "task=go2_joystick_flat/motrix"
BOTH = "task=go2_joystick_flat/mujoco,go2_joystick_flat/motrix"
RELEASED_RUN = Path(__file__).with_name("released_run")  # trained by release 0.1.0; never regenerate it
FORMAT_2_RUN = Path(__file__).with_name("format_2_run")  # trained by the last release to write it; the same holds
OPENGL = next((name.lower() for name in ("OSMesa", "EGL") if ctypes.util.find_library(name)), None)
ALWAYS_FALLS = "env.min_base_height=1.0"


@pytest.mark.parametrize(("source", "target"), list(permutations(ENGINES, 2)))
@pytest.mark.parametrize("task", ["g1_walk_flat", "go2_joystick_flat"])
@pytest.mark.parametrize("algo", TRAINERS)
def test_every_trainer_crosses_engines_with_all_checks_and_no_alarm(trained, play, algo, task, source, target):
    outcome = play(trained(algo, f"{task}/{source}"), f"task={task}/{target}")

    assert outcome.result["backend"] == target
    assert f"({algo}) in {target}" in outcome.err
    assert "dimensions, interface, body, probes.observations, probes.policy, probes.actions, probes.feet" in outcome.err
    assert "unchecked:" not in outcome.err
    assert "WARNING" not in outcome.err


def test_result_is_in_the_table_and_in_play_json(trained, play):
    outcome = play(trained(), MOTRIX, "play.speed=0.3", "play.episodes=3")

    result = outcome.result
    header, row, _ = outcome.out.splitlines()[-3:]
    assert (
        list(result)[:6] == header.split()[:6] == ["backend", "episodes", "falls", "commanded_speed", "speed", "return"]
    )
    assert row.split()[:8] == f"motrix 3 0 0.30 m/s {result['speed']:.2f} m/s {result['return']:.1f}".split()
    assert result["return"] > 0


def test_task_and_algo_follow_the_run(trained, play):
    outcome = play(trained("sac", "g1_walk_flat/motrix"))

    assert outcome.result["backend"] == "motrix"
    assert "(sac)" in outcome.err


def test_another_algo_with_the_same_network_is_refused(trained, play):
    assert "algo.name" in play(trained("ppo"), "algo=appo").refusal


@pytest.mark.parametrize("algo", TRAINERS)
def test_any_checkpoint_plays_and_a_folder_means_the_last(trained, play, algo):
    first, last = list_checkpoints(trained(algo))

    results = [play(source, MOTRIX).result for source in (first, last, last.parent, last.with_name("run_config.json"))]

    assert results[0] != results[1] == results[2] == results[3]


def test_max_fall_rate_sets_the_exit_code(trained, play):
    assert play(trained(), "play.max_fall_rate=0").result["falls"] == 0
    assert play(trained(), ALWAYS_FALLS).result["falls"] == 4

    outcome = play(trained(), ALWAYS_FALLS, "play.max_fall_rate=0.9")

    assert outcome.code == 1
    assert "4 of 4 episodes in mujoco ended in a fall" in outcome.err
    assert json.loads((outcome.folder / "play.json").read_text())["falls"] == 4


def test_sweep_ends_with_one_table_of_all_backends(trained, play):
    outcome = play(trained(), "--multirun", BOTH)

    assert outcome.code == 0, outcome.err
    table = [line.split()[:2] for line in outcome.out.splitlines()[-3:]]
    assert table == [["job", "backend"], ["#0", "mujoco"], ["#1", "motrix"]]
    assert len(list(outcome.folder.glob("*/play.json"))) == 2


def test_one_failed_job_fails_the_sweep_and_the_table_still_comes(trained, play):
    outcome = play(trained(), "--multirun", "env.min_base_height=1.0,0.1", "play.max_fall_rate=0.5")

    assert outcome.code == 1
    assert "Traceback" not in outcome.err
    assert [line.split()[3] for line in outcome.out.splitlines()[-2:]] == ["4", "0"]


def test_sweep_gives_the_reason_of_every_job_that_failed(trained, play):
    message = play(trained(), "--multirun", "env.scene.model_file=first.xml,second.xml").refusal

    assert re.search(r"Job #0 failed: .*first\.xml", message)
    assert re.search(r"Job #1 failed: .*second\.xml", message)


def test_misspelt_limit_is_an_error_and_no_pass(trained, play):
    assert "play.max_fall_rates must be left out" in play(trained(), ALWAYS_FALLS, "+play.max_fall_rates=0").refusal


def test_speed_that_training_never_commanded_is_a_warning(trained, play):
    assert "WARNING: The command 2 is outside" in play(trained(), "play.speed=2").err


@pytest.mark.skipif(not OPENGL, reason="needs OSMesa or EGL (Debian: libosmesa6)")
def test_each_job_of_a_sweep_records_its_own_video(trained, tmp_path):
    command = [
        sys.executable,
        "-m",
        "sim2sim_lab.commands.play",
        "--multirun",
        BOTH,
        f"+sim2sim.source_run={trained()}",
    ]
    command += ["play.video=walk.gif", "play.seconds=0.06", "play.diagnose=false"]

    subprocess.run(command, cwd=tmp_path, env={**os.environ, "MUJOCO_GL": OPENGL}, check=True)

    assert sorted(path.name for path in tmp_path.glob("*.gif")) == ["walk_0_mujoco.gif", "walk_1_motrix.gif"]


@pytest.mark.parametrize("arguments", [[MOTRIX], ["--multirun", BOTH]])
def test_action_scale_edited_in_the_backend_file_is_refused_before_any_env(
    trained, play, lab_conf, monkeypatch, arguments
):
    run = trained()
    backend_file = lab_conf / "task/go2_joystick_flat/motrix.yaml"
    backend_file.write_text(backend_file.read_text().replace("\nenv:\n", "\nenv:\n  action_scale: 0.5\n"))
    envs = []
    monkeypatch.setattr(playing, "Env", lambda *args, **kwargs: envs.append(args))

    message = play(run, f"--config-path={lab_conf}", *arguments).refusal

    assert "CrossBackendIncompatibleError" in message
    assert "env.action_scale" in message
    assert "motrix.yaml" in message
    assert not envs


def test_values_given_to_training_are_restored(trained, play):
    run = trained("ppo", "go2_joystick_flat/mujoco", "algo.policy.hidden_dims=[16]", "algo.obs_normalization=false")

    assert play(run, MOTRIX).result["episodes"] == 4


@pytest.mark.parametrize("algo", ["ppo", "mlx_ppo"])
def test_run_without_a_contract_snapshot_warns_and_plays(trained, play, copy_of, algo):
    run = copy_of(trained(algo))
    sidecar = json.loads((run / "run_config.json").read_text())
    (run / "run_config.json").write_text(json.dumps({"config": sidecar["config"]}))

    outcome = play(run, MOTRIX)

    assert outcome.result == play(trained(algo), MOTRIX).result
    assert "contract_snapshot" in outcome.err


@pytest.mark.parametrize("arguments", [[MOTRIX], ["--multirun", BOTH]])
def test_missing_source_run_or_checkpoint_is_named(trained, play, copy_of, arguments):
    run = copy_of(trained())
    for checkpoint in list_checkpoints(run):
        checkpoint.unlink()

    assert "Add +sim2sim.source_run=RUN" in play(None, *arguments).refusal
    assert f"{run} holds no checkpoint" in play(run, *arguments).refusal
    assert "model_7.pt" in play(run / "model_7.pt", *arguments).refusal


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
@pytest.mark.parametrize("algo", TRAINERS)
def test_truncated_checkpoint_is_named(trained, play, copy_of, algo, kept):
    checkpoint = list_checkpoints(copy_of(trained(algo)))[-1]
    os.truncate(checkpoint, int(checkpoint.stat().st_size * kept))

    message = play(checkpoint.parent).refusal

    assert f"{checkpoint} cannot be read" in message
    assert "truncated" in message


@pytest.mark.parametrize("algo", ["ppo", "appo", "sac"])
def test_pickled_code_in_a_checkpoint_does_not_run(trained, play, copy_of, tmp_path, algo):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    checkpoint = list_checkpoints(copy_of(trained(algo)))[-1]
    torch.save({**torch.load(checkpoint), "infos": MakesAFolder()}, checkpoint)

    assert "cannot be read" in play(checkpoint).refusal
    assert not (tmp_path / "ran").exists()


def test_the_same_model_under_another_file_name_raises_no_alarm(trained, play, tmp_path):
    outcome = play(trained(), f"env.scene.model_file={shutil.copy(find_model('go2'), tmp_path)}")

    assert outcome.code == 0
    assert "warning" not in outcome.err.lower()


@pytest.mark.parametrize(
    "overrides",
    [
        ["env.simulate_action_latency=true"],
        ["env.action_scale=0.5", "+sim2sim.allow=[env.action_scale]"],
        ["env.observations.actor.terms.command.scale=2", "+sim2sim.allow=[env.observations]"],
    ],
)
def test_a_difference_that_the_contract_lets_through_is_played_and_no_probe_refuses_it(trained, play, overrides):
    assert play(trained(), *overrides).result != play(trained()).result


@pytest.mark.parametrize("backend", ENGINES)
def test_run_of_format_1_plays_with_its_own_terms_and_the_body_unchecked(play, backend):
    outcome = play(RELEASED_RUN, f"task=go2_joystick_flat/{backend}")

    assert outcome.result["episodes"] == 4
    assert "probes.observations, probes.policy\n" in outcome.err
    assert "warning:" not in outcome.err
    assert all(name in outcome.err.partition("unchecked:")[2] for name in ("body", "probes.actions", "probes.feet"))


@pytest.mark.parametrize("backend", ENGINES)
def test_run_of_format_2_walks_with_all_of_its_probes_checked(play, backend):
    outcome = play(FORMAT_2_RUN, f"task=go2_joystick_flat/{backend}", "play.seconds=3")

    assert outcome.result["falls"] == 0
    assert outcome.result["speed"] == pytest.approx(0.6, abs=0.1)
    assert "body, probes.observations, probes.policy, probes.actions, probes.feet" in outcome.err
    assert "warning:" not in outcome.err


def test_sideways_and_turn_reach_the_policy(play):
    result = play(FORMAT_2_RUN, "play.speed=0", "play.sideways=0.3", "play.turn=-0.5", "play.seconds=3").result

    assert result["command"] == [0, 0.3, -0.5]
    assert result["velocity"] == pytest.approx(result["command"], abs=0.15)


@pytest.mark.parametrize("override", ["env.domain_rand.push_speed=50", "env.noise_config.joint_pos=9"])
def test_an_override_that_only_training_reads_is_a_warning(trained, play, override):
    assert f"WARNING: {override.split('=')[0]} has no effect" in play(trained(), override).err


def test_moved_run_plays(trained, play, tmp_path):
    run = shutil.copytree(trained(), tmp_path / "2026_01 läufe")

    assert play(f"'{run}'", MOTRIX).result == play(trained(), MOTRIX).result


@pytest.mark.parametrize(
    "override", ["play.episodes=0", "play.seconds=-1", "play.seconds=1e12", "play.turn=fast", "play.max_fall_rate=10"]
)
def test_a_bad_value_is_named(trained, play, override):
    assert f"{override.split('=')[0]} must be" in play(trained(), override).refusal
