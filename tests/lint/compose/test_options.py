"""Drift that shows only under another option of a config group."""

import pytest

from layering_lint.compose.root import Root
from layering_lint.compose.task import tasks_of
from layering_lint.files.workspace import Workspace

ALGOS = {"algo/ppo.yaml": "activation: elu", "algo/sac.yaml": "activation: relu"}
PINNED = {"mujoco": "", "motrix": "algo: {activation: elu}"}


@pytest.mark.parametrize("default", ["ppo", "'???'"])
@pytest.mark.parametrize("base", [{}, {"base": ""}])
def test_a_backend_that_pins_the_default_options_value_drifts_under_the_other(project, default, base):
    project.write({"config.yaml": f"defaults: [{{algo: {default}}}, {{task: '???'}}]", **ALGOS})

    (finding,) = project.task(**PINNED, **base).findings()
    assert (finding["severity"], finding["path"]) == ("error", "task/walk/motrix.yaml")
    assert finding["message"] == "with algo=sac, algo.activation is elu here, but relu for mujoco (algo/sac.yaml:1)"
    assert project.run("--add-waivers", "--strict") == 0


@pytest.mark.parametrize(
    "files",
    [
        {
            "exp/a.yaml": "k: 1",
            "exp/b.yaml": "k: 2",
            "task/walk/mujoco.yaml": "# @package _global_\naction_scale: ${exp.k}",
        },
        {"exp/a.yaml": "# @package _global_\naction_scale: 1", "exp/b.yaml": "k: 2"},
        {"exp/a.yaml": "defaults: [/one]", "exp/b.yaml": "", "one.yaml": "# @package _global_\naction_scale: 1"},
    ],
)
def test_an_option_counts_however_it_reaches_the_key(project, files):
    project.write({"config.yaml": "defaults: [{exp: a}, {task: '???'}]"}).task(mujoco="", motrix="action_scale: 1")

    (finding,) = project.write(files).findings()
    assert finding["message"].startswith("with exp=b, action_scale is 1 here")


def test_drift_that_shows_anyway_is_told_once(project):
    project.write({"config.yaml": "defaults: [{algo: ppo}, {task: '???'}]", **ALGOS})

    (finding,) = project.task(mujoco="", motrix="algo: {activation: tanh}").findings()
    assert finding["message"].startswith("algo.activation is tanh here, but elu")


def test_a_task_that_chooses_its_option_is_not_held_to_the_others(project):
    project.write({"config.yaml": "defaults: [{algo: sac}, {task: '???'}]", **ALGOS})

    assert project.task(base="defaults: [{override /algo: ppo}]", **PINNED).run() == 0


def test_options_that_cannot_matter_are_not_composed_and_broken_ones_do_not_stop_the_rest(project):
    project.write({"config.yaml": "defaults: [{algo: ppo}, {log: a}, {task: '???'}]", **ALGOS}).task(**PINNED)
    project.write({"log/a.yaml": "every: 1", "log/b.yaml": "every: 2", "algo/old.yaml": "defaults: [gone]"})

    (task,) = tasks_of(Root(project.root, Workspace()))
    assert {option: len(other.configs) for option, other in task.alternatives.items()} == {"algo=old": 0, "algo=sac": 2}
    assert len(project.findings()) == 1
