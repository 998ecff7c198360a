import getpass
import json
import shutil
import socket

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, Sim2SimError, check_dimensions
from hydra_sim2sim.diff.cli import main as diff

BASE = "task/walk/base.yaml"


def sidecars(folder):
    return sorted(file.name for file in folder.glob("*run_config*"))


def test_a_job_in_a_layered_tree_is_recorded(run):
    text = (run / "run_config.json").read_text()
    document = json.loads(text)
    assert list(document) == ["format", "run", "config", "contract_snapshot", "levels", "checkpoints"]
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
    assert sidecars(project.train()) == ["run_config.json"]
    assert sidecars(project.train("env.action_scale=0.5")) == ["run_config.1.json", "run_config.json"]
    assert (run / "run_config.json").read_bytes() == first
    with pytest.raises(
        Sim2SimError,
        match=r"0.5 in one and 0.25 in another, so it is ambiguous.*\n.*run_config.json\n.*run_config.1.json",
    ):
        project.play(run)
    assert project.play(run / "run_config.1.json").env.action_scale == 0.5


def test_a_damaged_sidecar_is_left_as_it_is(project):
    project.write("../run/run_config.json", "{")
    assert sidecars(project.train()) == ["run_config.1.json", "run_config.json"]
    assert (project.folder / "run/run_config.json").read_text() == "{"


@pytest.mark.parametrize("inside", ["", "checkpoints/9/model.pt"])
def test_playing_into_the_source_folder_leaves_it_unambiguous(project, run, inside):
    project.write("../run/checkpoints/9/model.pt", "")
    assert sidecars(project.train(f"+sim2sim.source_run={run / inside}", "env.ctrl_dt=0.01")) == ["run_config.json"]


def run_task(project, task):
    """Run the app with this as its task function's last line, into `out`."""
    project.edit("../app.py", 'print("TASK RAN")', task)
    project.edit("../app.py", "import hydra\n", "import hydra\nfrom hydra_sim2sim import ExperimentTracker\n")
    done = project.shell("task=walk/mujoco", "hydra.run.dir=out")
    assert done.returncode == 0, done.stderr


def test_a_protected_number_from_a_resolver_is_recorded_as_its_value(project, monkeypatch):
    project.edit(BASE, "action_scale: 0.25", "action_scale: ${oc.decode:${oc.env:SCALE,0.5}}")
    monkeypatch.setenv("SCALE", "0.125")
    run = project.train()
    monkeypatch.delenv("SCALE")
    assert project.play(run).env.action_scale == 0.125


def test_a_value_that_training_could_not_resolve_is_unchecked(project, capsys):
    run = project.train("env.action_scale=${later:1}")
    assert project.play(run).env.action_scale == 0.25
    assert "unchecked: env.action_scale" in capsys.readouterr().err


def test_the_apps_own_tracker_takes_over_the_jobs_sidecar(project):
    task = "cfg.env.action_scale = 2; ExperimentTracker('out', cfg).start().record_dimensions(action_dim=3)"
    run_task(project, task)
    assert project.shell("task=walk/mujoco", "hydra.run.dir=out").returncode == 0  # Resumed.
    assert sidecars(project.folder / "out") == ["run_config.json"]
    assert project.play("out").env.action_scale == 2
    assert check_dimensions("out", action_dim=3).checked == ("action_dim",)


def test_a_later_job_never_changes_recorded_dimensions(tmp_path):
    for action_dim in (12, 12, 29):
        ExperimentTracker(tmp_path, {"action_scale": 1}).start().record_dimensions(action_dim=action_dim)
    recorded = [json.loads((tmp_path / name).read_text())["contract_snapshot"] for name in sidecars(tmp_path)]
    assert [snapshot["action_dim"] for snapshot in recorded] == [29, 12]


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
