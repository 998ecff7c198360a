import getpass
import json
import re
import shutil
import socket
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, Sim2SimError
from hydra_sim2sim.diff.cli import main as diff
from hydra_sim2sim.runs import open_run

BASE = "task/walk/base.yaml"


def sidecars(folder):
    return sorted(file.name for file in folder.glob("*run_config*"))


def test_a_job_in_a_layered_tree_is_recorded(run):
    text = (run / "run_config.json").read_text()
    document = json.loads(text)
    assert list(document) == ["id", "format", "run", "config", "contract_snapshot", "levels", "files"]
    assert document["contract_snapshot"]["env.action_scale"] == 0.25
    assert document["run"]["choices"] == {"task": "walk/mujoco", "logger": "console", "algo": "small"}
    assert f'"{getpass.getuser()}"' not in text
    assert f'"{socket.gethostname()}"' not in text
    assert str(run.parent) not in text


@pytest.mark.parametrize(
    ("overrides", "name"), [(["hydra.output_subdir=null"], "out"), ([], "."), (["+sim2sim.record=false"], "out")]
)
def test_a_job_with_no_folder_of_its_own_is_not_recorded(project, overrides, name):
    assert sidecars(project.train(*overrides, name=name)) == []


def test_a_job_with_no_hydra_folder_is_recorded_when_it_asks_and_has_a_folder_of_its_own(project):
    asks = ("hydra.output_subdir=null", "+sim2sim.record=true")
    assert sidecars(project.train(*asks, name="out")) == ["run_config.json"]
    assert sidecars(project.train(*asks, name=".")) == []


def test_another_tree_is_recorded_only_when_it_asks(project):
    shutil.rmtree(project.conf / "task")
    project.write("task/ant.yaml", "action_scale: 1")
    assert sidecars(project.train("task=ant", name="a")) == []
    assert sidecars(project.train("task=ant", "+sim2sim.record=true", name="b")) == ["run_config.json"]
    project.write("layering.toml", "")
    assert sidecars(project.train("task=ant", name="c")) == ["run_config.json"]


def test_jobs_that_save_their_checkpoints_elsewhere_never_lose_a_sidecar(project, run):
    first = (run / "run_config.json").read_bytes()
    assert sidecars(project.train("env.action_scale=0.5")) == ["run_config.1.json", "run_config.json"]
    assert (run / "run_config.json").read_bytes() == first
    with pytest.raises(
        Sim2SimError,
        match=r"0.5 in run_config.1.json and 0.25 in run_config.json, so.*\n.*run_config.json\n.*run_config.1.json",
    ):
        project.play(run)
    assert project.play(run / "run_config.1.json").env.action_scale == 0.5


def test_a_damaged_sidecar_is_left_as_it_is(project):
    project.write("../run/run_config.json", "{")
    assert sidecars(project.train()) == ["run_config.1.json", "run_config.json"]
    assert (project.folder / "run/run_config.json").read_text() == "{"


def test_the_keys_that_training_typed_are_recorded_without_their_values(project):
    run = project.train("env.action_scale=0.5", "+note=x", "algo=big")
    for path in (run, run / ".hydra/config.yaml"):
        assert open_run(path).typed == {("env", "action_scale"), ("note",)}
        assert open_run(path).typed_choices == {"task", "algo"}


def test_a_protected_number_from_a_resolver_is_recorded_as_its_value(project):
    OmegaConf.register_new_resolver("half", lambda value: value / 2, replace=True)
    run = project.train("env.action_scale=${half:0.25}")
    OmegaConf.clear_resolver("half")
    assert project.play(run).env.action_scale == 0.125


def test_a_value_that_training_could_not_resolve_is_unchecked(project, capsys):
    run = project.train("env.action_scale=${later:1}")
    assert project.play(run).env.action_scale == 0.25
    assert re.search(r"(?s)unchecked.*env\.action_scale", capsys.readouterr().err)


def test_the_apps_own_tracker_takes_over_the_jobs_record(project):
    def task(cfg):
        cfg.env.action_scale = 2
        Path("run/model_0.pt").write_text("saved before the tracker")
        ExperimentTracker("run", cfg).start().record_dimensions(action_dim=3)

    assert sidecars(project.train(task=task)) == ["run_config.json"]
    run = open_run("run")
    assert (run.config["env"]["action_scale"], run.dimensions, run.unchecked_origin) == (2, {"action_dim": 3}, None)


def test_the_jobs_end_closes_a_tracker_in_another_folder(project):
    project.train(task=lambda cfg: (ExperimentTracker("logs", cfg).start(), Path("logs/a.pt").write_text("a")))
    assert open_run("logs/a.pt").unchecked_origin is None


def test_each_stage_of_one_job_has_its_own_record(project):
    def task(cfg):
        for stage in (1, 2):
            cfg.env.action_scale = stage
            with ExperimentTracker("run", cfg):
                Path(f"run/model_{stage}.pt").write_text(str(stage))

    project.train(task=task)
    assert [open_run(f"run/model_{stage}.pt").config["env"]["action_scale"] for stage in (1, 2)] == [1, 2]


def test_an_ordered_mapping_stays_ordered_where_layering_toml_is_not_read(project, capsys):
    project.write("layering.toml", 'ordered = ["robot.*"]')
    project.append("config.yaml", "robot: {joints: {hip: 1, knee: 2}}")
    first = project.train(name="a")
    project.edit("config.yaml", "hip: 1, knee: 2", "knee: 2, hip: 1")
    second = project.train(name="b")
    (project.conf / "layering.toml").unlink()

    assert diff([str(first), str(second)]) == 1
    assert "robot.joints" in capsys.readouterr().out
    with pytest.raises(CrossBackendIncompatibleError, match=r"robot\.joints"):
        project.play(first, "+sim2sim.mode=strict")
