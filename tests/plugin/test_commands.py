"""The flag on real command lines, in other processes."""

import json

import hydra
import pytest
import yaml

BASE = "task/walk/base.yaml"


@pytest.fixture
def drifted(project, run):
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")
    return project


def test_a_refusal_comes_before_the_task_with_no_traceback(project, run):
    done = project.shell("task=walk/motrix", "+sim2sim.source_run=run", "env.action_scale=0.5")
    assert done.returncode == 1
    assert "\nCrossBackendIncompatibleError: " in f"\n{done.stderr}"  # Hydra 1.4 prints a notice of its own first.
    assert "Traceback" not in done.stderr
    assert "TASK RAN" not in done.stdout


@pytest.mark.parametrize(
    ("file", "text"), [("run/run_config.json", '{"format": 1, "con'), ("layering.toml", "deny = [")]
)
def test_a_bad_file_is_named_with_no_traceback(project, run, file, text):
    (project.folder / file).write_text(text)
    done = project.shell("task=walk/motrix", "+sim2sim.source_run=run")
    assert (done.returncode, file in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert (project.folder / file).read_text() == text


def test_a_job_that_changes_directory(drifted):
    done = drifted.shell("+sim2sim.source_run=run", "hydra.job.chdir=true", "hydra.run.dir=out")
    seen = drifted.seen("out")
    assert (seen["env"]["action_scale"], seen["sim2sim"]["source_run"]) == (0.25, str(drifted.folder / "run"))
    assert done.stderr.count("sim2sim: run") == 1
    assert "snapshot" not in (drifted.folder / "out/.hydra/overrides.yaml").read_text()
    assert (drifted.folder / "out/run_config.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--resolve"]])
def test_cfg_job_prints_the_restored_config_as_valid_yaml(drifted, flags):
    done = drifted.shell("task=walk/motrix", "+sim2sim.source_run=run", "--cfg", "job", *flags)
    assert yaml.safe_load(done.stdout)["env"]["action_scale"] == 0.25
    assert "restored: env.action_scale" in done.stderr


def test_info_defaults_shows_the_snapshot_last(drifted):
    done = drifted.shell("+sim2sim.source_run=run", "--info", "defaults")
    rows = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("| ")]
    assert rows[-3:] == ["task/walk/base", "task/walk/mujoco", "sim2sim/snapshot/source_run"]


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_a_sweep_over_runs_and_backends(project, launcher):
    if launcher != "basic":
        pytest.importorskip(f"hydra_plugins.hydra_{launcher.partition('_')[0]}_launcher")
    for name, scale in {"2026_01": 0.1, "2026_02": 0.2}.items():
        project.train(f"env.action_scale={scale}", name=name)
    sweep = ["-m", "+sim2sim.source_run=2026_01,2026_02", "task=walk/mujoco,walk/motrix", f"hydra/launcher={launcher}"]
    done = project.shell(*sweep, "hydra.sweep.dir=sweep")
    assert done.returncode == 0, done.stderr
    seen = [project.seen(f"sweep/{job}") for job in range(4)]
    assert [(cfg["env"]["action_scale"], cfg["sim_backend"]) for cfg in seen] == [
        (scale, backend) for scale in (0.1, 0.2) for backend in ("mujoco", "motrix")
    ]
    assert json.loads((project.folder / "sweep/3/run_config.json").read_text())["config"]["env"]["action_scale"] == 0.2
    assert "snapshot" not in done.stdout

    project.append("task/walk/motrix.yaml", "env: {action_scale: 0.5}")
    done = project.shell(*sweep, "hydra.sweep.dir=refused")
    assert (done.returncode, "CrossBackendIncompatibleError" in done.stderr) == (1, True)
    assert not (project.folder / "refused/1/seen.json").exists()


DATACLASS_APP = """
import enum, hydra
from dataclasses import dataclass, field
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

Activation = enum.Enum("Activation", "elu tanh")

@dataclass(frozen=True)
class Policy:
    hidden_dims: list[int] = field(default_factory=lambda: {dims})
    activation: Activation = Activation.{activation}

@dataclass
class Config:
    policy: Policy = field(default_factory=Policy)
    action_scale: float = {scale}
    actions: dict[str, float] = field(default_factory=lambda: {actions})

ConfigStore.instance().store("schema", Config)

@hydra.main(config_path=None, config_name="schema", version_base="1.3")
def main(cfg):
    print(OmegaConf.to_object(cfg))

main()
"""


@pytest.mark.slow
def test_dataclass_configs(project):
    project.write("../typed.py", DATACLASS_APP.format(dims=[8], activation="elu", scale=0.25, actions={"a": 1, "b": 2}))
    trained = project.shell("+sim2sim.record=true", "hydra.run.dir=run", script="typed.py")
    project.write(
        "../typed.py", DATACLASS_APP.format(dims=[4, 4], activation="tanh", scale=1, actions={"b": 2, "a": 1})
    )
    assert project.shell("+sim2sim.source_run=run", script="typed.py").stdout == trained.stdout
    assert "hidden_dims=[8]" in trained.stdout
    assert (
        "source 0.25, target 2.0"
        in project.shell("+sim2sim.source_run=run", "action_scale=2", script="typed.py").stderr
    )


ZEN_APP = """
import hydra
from hydra_zen import instantiate, store, zen

def task(action_scale: float = {scale}):
    print("scale", action_scale)

store(task, name="zen")
store.add_to_hydra_store()
{launch}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "launch",
    [
        'zen(task).hydra_main(None, "zen", version_base="1.3")',
        'hydra.main(None, "zen", "1.3")(lambda c: instantiate(c))()',
    ],
)
def test_hydra_zen(project, launch):
    pytest.importorskip("hydra_zen")
    project.write("../zen_app.py", ZEN_APP.format(scale=0.25, launch=launch))
    project.shell("+sim2sim.record=true", "hydra.run.dir=run", script="zen_app.py")
    assert (project.folder / "run/run_config.json").exists()
    project.write("../zen_app.py", ZEN_APP.format(scale=0.5, launch=launch))
    done = project.shell("+sim2sim.source_run=run", script="zen_app.py")
    assert done.stdout == "scale 0.25\n", done.stderr


CHANGED_HYDRA = """
import runpy
from hydra._internal.config_loader_impl import ConfigLoaderImpl

load = ConfigLoaderImpl._load_configuration_impl
ConfigLoaderImpl._load_configuration_impl = lambda *args, **kwargs: load(*args, **kwargs)
runpy.run_path("app.py", run_name="__main__")
"""


def test_a_hydra_that_cannot_be_hooked_refuses_the_flag_and_runs_the_rest(project, run):
    project.write("../changed.py", CHANGED_HYDRA)
    done = project.shell("task=walk/motrix", "+sim2sim.source_run=run", script="changed.py")
    assert (done.returncode, "cannot work with Hydra" in done.stderr) == (1, True)
    project.shell("task=walk/motrix", "hydra.run.dir=out", script="changed.py")
    assert project.seen("out")["env"]["action_scale"] == 0.25


def test_tab_completion_prints_no_report(drifted, monkeypatch):
    monkeypatch.setenv("COMP_LINE", "python app.py task=walk/motrix +sim2sim.source_run=run env.act")
    done = drifted.shell("-sc", "query=bash")
    assert ("env.action_scale=" in done.stdout, "sim2sim" in done.stderr) == (True, False)


@pytest.mark.skipif(not hydra.__version__.startswith("1.3"), reason="Hydra 1.4 has no reruns")
def test_a_rerun_refuses_the_flag_that_it_would_ignore(project):
    callback = "+hydra.callbacks.save._target_=hydra.experimental.callbacks.PickleJobInfoCallback"
    project.shell("task=walk/mujoco", "hydra.run.dir=run", callback)
    rerun = ["--experimental-rerun", "run/.hydra/config.pickle"]
    assert "TASK RAN" in project.shell(*rerun).stdout
    done = project.shell(*rerun, "+sim2sim.source_run=run")
    assert (done.returncode, done.stdout, "would check nothing" in done.stderr) == (1, "", True)
    assert b"hydra_sim2sim" not in (project.folder / "run/.hydra/config.pickle").read_bytes()
