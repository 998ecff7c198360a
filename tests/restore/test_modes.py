"""The mode table, fine-tuning, and the rule that a restore builds only what someone had."""

import re
from pathlib import Path
from unittest.mock import ANY

import hydra
import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError, resolve_sim2sim_config
from hydra_sim2sim.restore.modes import COLUMNS, TABLE

BASE, MOTRIX = "task/walk/base.yaml", "task/walk/motrix.yaml"
FINETUNE, RESTORE = "+sim2sim.mode=finetune", "+sim2sim.mode=restore"


def refused(pattern):
    return pytest.raises(CrossBackendIncompatibleError, match=pattern)


def in_env(project, text):
    project.edit(BASE, "env:\n", f"env:\n  {text}\n")


def test_the_docs_show_the_table_that_decides():
    page = (Path(__file__).parents[2] / "docs/reference/contract.md").read_text()
    lines = re.search(r"\| Key \| Case \|.*?\n\n", page, re.DOTALL)[0].strip().splitlines()
    heading, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)

    assert tuple(heading[2:]) == COLUMNS
    assert {tuple(row[:2]): tuple(cell or None for cell in row[2:]) for row in rows} == TABLE


def test_fine_tuning_holds_the_policy_and_keeps_and_lists_the_rest(project, run, capsys):
    for old, new in {"scale: 0.25": "scale: 0.5", "dt: 0.02": "dt: 0.01", "2.0": "3.0", "0.1}": "0.2}"}.items():
        project.edit(BASE, old, new)
    project.append(MOTRIX, "algo: {policy: {activation: tanh}}\nreward: {alive: {weight: 1}, upright: null}")
    project.append(BASE, "  smooth: {weight: 1, params: {action_scale: 2}}")

    cfg = project.play(run, FINETUNE, "env.commands.ranges.x=[-2,2]")

    assert (cfg.env.action_scale, cfg.algo.policy.activation) == (0.25, "elu")
    assert (cfg.env.ctrl_dt, cfg.env.commands.ranges.x) == (0.01, [-2, 2])
    assert cfg.reward == project.compose("task=walk/motrix").reward
    report = capsys.readouterr().err
    for key in ("env.ctrl_dt", "ranges.x", "tracking.weight", "alive.weight", "upright.weight", "cannot start from"):
        assert key in report
    with refused("command line: env.action_scale"):
        project.play(run, FINETUNE, "env.action_scale=1")


def test_fine_tuning_keeps_todays_choice_of_a_group_that_holds_only_rewards(project):
    for name, weight in {"old": 1, "new": 2}.items():
        project.write(f"bonus/{name}.yaml", f"# @package _global_\nreward: {{alive: {{weight: {weight}}}}}")
    project.edit("config.yaml", "  - logger", "  - bonus: old\n  - logger")
    run = project.train("algo=big")
    project.edit("config.yaml", "bonus: old", "bonus: new")

    cfg = project.play(run, FINETUNE)

    assert (cfg.reward.alive.weight, cfg.algo.policy.hidden_dims) == (2, [512, 256, 128])
    assert project.play(run).reward.alive.weight == 1


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["guard", "restore", "finetune"])
@pytest.mark.parametrize(
    "today",
    ["{}", "{height: {func: a.height, min_base_height: 1}}", "{tilt: {func: a.fused, max_tilt_deg: 40}}"],
    ids=["gone", "another term", "other code"],
)
def test_nothing_is_added_removed_or_mixed_for_a_warned_key(project, capsys, mode, today):
    trained = "{tilt: {func: a.tilt, max_tilt_deg: 65}}"
    in_env(project, f"terminations: {trained}")
    run = project.train()
    project.edit(BASE, trained, today)

    assert project.play(run, f"+sim2sim.mode={mode}").env.terminations == OmegaConf.create(today)
    assert "warning: env.terminations.tilt" in capsys.readouterr().err


@pytest.mark.parametrize("mode", [[], [RESTORE], [FINETUNE]])
def test_another_algorithm_is_refused_and_never_restored(project, mode):
    project.append("config.yaml", "algo: {algo: ppo}")
    run = project.train()
    project.edit("config.yaml", "algo: ppo", "algo: appo")

    with refused(r"(?s)algo\.algo.*ppo.*appo"):
        project.play(run, *mode)


@pytest.fixture
def frames(project):
    """A config in which three keys read `frames`, one of them through a chain."""
    project.append("config.yaml", "frames: 3\nstack: ${frames}\nrunner: {steps: '${frames}', shape: [1, '${frames}']}")
    in_env(project, "history_length: ${stack}")
    return project


def test_a_reference_is_restored_at_its_end(frames):
    run = frames.train()
    frames.edit("config.yaml", "frames: 3", "frames: 2")

    for cfg in (frames.play(run), resolve_sim2sim_config(run, frames.compose("task=walk/motrix"), mode="restore")):
        assert (cfg.env.history_length, cfg.stack, cfg.runner) == (3, 3, {"steps": 3, "shape": [1, 3]})
    with refused(r"made from frames"):
        frames.play(run, "+sim2sim.allow=[frames]")


def test_an_unlisted_key_is_not_restored_through_one_that_steers_the_job(project, capsys):
    project.append("config.yaml", "experiment: play")
    in_env(project, "label: ${experiment}")

    cfg = project.play(project.train("experiment=first"))

    assert cfg.experiment == cfg.env.label == "play"
    assert "warning: env.label: source first, target play" in capsys.readouterr().err


def test_a_reference_that_training_replaced_is_replaced_again(frames):
    cfg = frames.play(frames.train("env.history_length=5"))

    assert (cfg.env.history_length, cfg.runner.steps) == (5, 3)


@pytest.mark.parametrize("text", ["['${width}', 8]", "'layers_${width}'"])
def test_a_value_that_is_made_from_another_is_restored_through_it(project, text):
    project.append("config.yaml", f"width: 64\nhead: {{net_arch: {text}}}\nbuffer: ${{width}}")
    trained, run = project.compose("task=walk/mujoco"), project.train()
    project.edit("config.yaml", "width: 64", "width: 32")

    cfg = project.play(run)

    assert (cfg.head, cfg.buffer) == (trained.head, 64)


def test_an_absent_key_with_a_default_is_restored_to_it(project, run):
    project.write("layering.toml", '[defaults]\n"env.history_length" = 0')
    in_env(project, "history_length: 5")

    assert project.play(run).env.history_length == 0


def test_restoring_never_moves_the_jobs_output_into_the_source_run(project):
    project.append("config.yaml", "hydra: {run: {dir: 'runs/${env.action_scale}'}}")
    run = project.train(name="runs/0.25")
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")

    with pytest.raises(Sim2SimError, match=r"would write into runs/0\.25"):
        project.play(run)
    assert project.play(run, "hydra.run.dir=play").env.action_scale == 0.25


def test_with_no_profile_every_difference_is_named_and_typed_ones_come_first(project, capsys):
    project.append("config.yaml", "task_cfg: {a: 1, b: 1, c: 1, d: 1, inputs: {height: {}}}\nloss: flow")
    run = project.train("loss=regression")
    project.edit("config.yaml", "a: 1, b: 1, c: 1, d: 1, inputs: {height: {}}", "a: 2, b: 2, c: 2, d: 2, inputs: {}")

    project.play(run, "+sim2sim.mode=strict")

    report = capsys.readouterr().err
    named = re.findall(r"note: (\S+): source", report)
    assert named == ["loss", *(f"task_cfg.{name}" for name in (*"abcd", "inputs.height")), "sim_backend"]
    assert "not looked at: the robot, its joint order and the observation's code" in report


def test_a_refusal_counts_the_objective_after_the_policy(project):
    project.edit(BASE, "task_name: Walk\n", "task_name: Walk\nreward_scales: {a: 1, b: 1, c: 1, d: 1}\n")
    run = project.train()
    project.append(MOTRIX, "reward_scales: {a: 2, b: 2, c: 2, d: 2}\nenv: {action_scale: 1}")

    with refused(r"keys:\n  error: env\.action_scale.*\n  error: 4 differences in the objective: .*\nSet"):
        project.play(run)


@pytest.mark.parametrize("header", ["# @package _global_", ""])
def test_the_primary_config_may_be_in_a_subfolder(project, header):
    project.write("play/walk.yaml", f"{header}\nenv: {{action_scale: 0.25}}")
    trained = project.compose(config_name="play/walk")
    project.write("../run/config.yaml", OmegaConf.to_yaml(trained))
    project.edit("play/walk.yaml", "0.25", "0.5")

    cfg = project.compose("+sim2sim.source_run=run", config_name="play/walk")

    assert OmegaConf.to_container(cfg) == {**OmegaConf.to_container(trained), "sim2sim": ANY}


@pytest.mark.skipif(hydra.__version__.startswith("1.3"), reason="aliases came with Hydra 1.4")
def test_the_flag_and_its_options_may_be_aliases(project):
    aliases = "{run: sim2sim.source_run, exact: +sim2sim.mode=strict, scale: env.action_scale}"
    project.append("config.yaml", f"hydra: {{aliases: {aliases}}}")
    project.train(name="2026_01")
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")

    assert project.compose("task=walk/motrix", "+run=2026_01").env.action_scale == 0.25
    for override in ("exact", "scale=1"):
        with refused(r"env\.action_scale"):
            project.compose("task=walk/motrix", "+run=2026_01", override)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["agent._target_", "agent.name", "trainer.algorithm", "algorithm"])
def test_an_algorithm_under_another_name_is_refused_with_the_runs(project, key):
    run = project.train(f"+{key}=ppo", "+runner.algorithm.gamma=0.9")
    project.play(run, f"+{key}=ppo", "+runner.algorithm.gamma=0.99", "+sim2sim.mode=strict")
    project.play(run, f"+{key}=sac", f"+sim2sim.allow=[{key}]")
    project.play(run)

    project.append("config.yaml", OmegaConf.to_yaml(OmegaConf.from_dotlist([f"{key}=sac"])))
    with pytest.raises(CrossBackendIncompatibleError, match=r"use the\s+run's,\s+ppo"):
        project.play(run)


def test_a_named_record_says_which_weights_are_taken_on_trust(project, capsys):
    run = project.train(task=lambda _: (project.folder / "run/own.pt").write_text("own"))
    project.play(run / "run_config.json", "+sim2sim.mode=strict")
    assert "on trust" not in capsys.readouterr().err

    (run / "stray.pt").write_text("another run's")
    project.play(run / "run_config.json", "+sim2sim.mode=strict")
    assert "does not list stray.pt" in " ".join(capsys.readouterr().err.split())
