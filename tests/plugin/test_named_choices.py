"""A run that records no group choices is followed by the key that its profile declares."""

import shutil

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError


@pytest.fixture
def gym(project):
    shutil.rmtree(project.conf)
    project.write("config.yaml", "defaults: [{task: Crawl}, _self_]\ntask_name: ${task.name}\n")
    project.write("task/Crawl.yaml", "name: Crawl\nenv: {powerScale: 1.0}\n")
    project.write("task/Hop.yaml", "name: Hop\nenv: {powerScale: 1.0, hopHeight: 0.3}\n")
    project.write("../run/config.yaml", "task_name: ${task.name}\ntask: {name: Hop, env: {powerScale: 0.5}}\n")
    return project


def test_task_that_the_command_leaves_open_is_the_runs(gym):
    assert gym.compose("+sim2sim.source_run=run").task == {"name": "Hop", "env": {"powerScale": 0.5, "hopHeight": 0.3}}


def test_another_task_is_refused_with_the_override_that_picks_the_runs(gym):
    with pytest.raises(CrossBackendIncompatibleError, match=r"pass task=Hop"):
        gym.compose("+sim2sim.source_run=run", "task=Crawl")
