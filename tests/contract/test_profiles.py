"""Each profile has a sample in `samples/`, whose comments say what a change to that line's value must count as."""

import copy
import csv
import re
from pathlib import Path

import pytest
import yaml

from hydra_sim2sim.contract.clauses import profiles
from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.values.keys import dotted, get, parse_key, put

SAMPLES = Path(__file__).with_name("samples")


def changed(value):
    if isinstance(value, list):
        return [changed(value[0]), *value[1:]] if value else [1]
    if isinstance(value, bool):
        return not value
    return value - 7 if isinstance(value, int | float) else f"other_{value}_"


def comments(node, lines, key=()):
    """Each key whose line ends in a one-word comment, with that word."""
    if isinstance(node, yaml.MappingNode):
        for name, child in node.value:
            if comment := re.search(r"  # (\w+)$", lines[name.start_mark.line]):
                yield (*key, name.value), comment[1]
            yield from comments(child, lines, (*key, name.value))
    elif isinstance(node, yaml.SequenceNode):
        for position, child in enumerate(node.value):
            yield from comments(child, lines, (*key, position))


def verdict(config, key):
    """What changing one value counts as."""
    other = copy.deepcopy(config)
    put(other, key, changed(get(config, key)))
    found = compare(config, other, Contract().for_config(config))
    if not found:
        return "free"
    worst = max(found, key=lambda each: each.level)
    return "warn" if worst.level < KeyLevel.DENY else "objective" if worst.objective else "deny"


@pytest.mark.parametrize("name", profiles())
def test_sample_is_recognised_and_each_value_counts_as_its_comment_says(name):
    text = (SAMPLES / f"{name}.yaml").read_text()
    config = open_run(SAMPLES / f"{name}.yaml").config
    wanted = dict(comments(yaml.compose(text), text.splitlines()))

    assert Contract().for_config(config).framework == name
    assert set(wanted.values()) == {"deny", "objective", "warn", "free"}
    assert {dotted(key): verdict(config, key) for key in wanted} == {dotted(key): wanted[key] for key in wanted}


@pytest.mark.parametrize(
    ("key", "wanted"),
    [
        *((f"robot.{name}", "deny") for name in ("historyLength", "actor_obs_history_length", "frame_stack")),
        *((f"robot.{name}", "deny") for name in ("obs_scales", "LinVelScale", "dof_vel_scale", "commands_scale")),
        *((f"robot.{name}", "deny") for name in ("default_dof_pos", "defaultJointAngles", "motion_file")),
        *((f"robot.{name}", "warn") for name in ("Kp", "kds", "rl_kp", "p_gain")),
        *((f"env.{name}", "free") for name in ("numEnvs", "sim_device", "seed", "render_mode", "solver_iterations")),
        *((f"env.{name}", "free") for name in ("n_envs", "nworld", "record_video", "gui", "gpu_id", "debug", "port")),
        *((f"env.{name}", "free") for name in ("simulator", "simulator.name", "backend")),
        *((f"agent.{name}", "deny") for name in ("hidden_sizes", "lstm_hidden_size", "num_layers", "use_lstm")),
        *((f"env.{name}", "objective") for name in ("commands.lin_vel_x", "reward_weights.alive")),
        *((f"{name}.foot_radius", "warn") for name in ("env", "env_cfg", "environment", "env.simulator")),
        ("env.observations.policy.terms.image.params.render_width", "deny"),
        ("env.actions.arm.controller.kp", "deny"),
        ("save_interval", "free"),
    ],
)
def test_common_spelling_needs_no_profile(key, wanted):
    config = {}
    put(config, parse_key(key), 2)

    assert verdict(config, parse_key(key)) == wanted


@pytest.mark.slow
def test_keys_of_stock_tasks_have_the_level_that_they_need(shared):
    accepted = {"deny": ("deny", "objective"), "warn": ("deny", "objective", "warn"), "not-deny": ("warn", "free")}
    with (shared / "frameworks/keys.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    configs = {name: open_run(shared / "frameworks" / name).config for name in {row["run"] for row in rows}}

    verdicts = [(row, verdict(configs[row["run"]], parse_key(row["key"]))) for row in rows]

    assert rows
    assert [(row["key"], found) for row, found in verdicts if found not in accepted[row["want"]]] == []


@pytest.mark.parametrize("step", ["sim_dt", "physics_dt", "timestep"])
@pytest.mark.parametrize("count", ["frame_skip", "n_substeps", "action_repeat"])
def test_control_period_is_known_in_its_common_spellings(step, count):
    found = compare({"env": {step: 0.005, count: 4}}, {"env": {step: 0.002, count: 10}}, Contract())

    assert [(each.harmless, "50 Hz" in each.note) for each in found] == [(True, True)] * 2


def test_saved_runs_of_each_framework_are_recognised(shared):
    names = {"isaaclab3": "isaaclab", "asap": "humanoidverse", "wandb": "unilab"}
    runs = [folder for folder in (shared / "frameworks").iterdir() if folder.is_dir() and folder.name != "LICENSES"]
    writers = {run.name: run.name.split("_")[0] for run in runs}

    found = {run.name: Contract().for_config(open_run(run).config).framework for run in runs}

    assert found == {run: names.get(writer, writer) for run, writer in writers.items()}


def test_unilab_joint_is_the_same_with_its_entitys_name_before_it():
    plain, prefixed, swapped = (
        {"joint_names": names} for names in (["hip", "knee"], ["robot/hip", "robot/knee"], ["robot/knee", "robot/hip"])
    )

    assert compare(plain, prefixed, Contract(framework="unilab")) == []
    assert compare(plain, swapped, Contract(framework="unilab"))
