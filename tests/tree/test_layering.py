import shutil
import zipfile

import hydra
import pytest
from omegaconf import OmegaConf

HEADER = "# @package _global_\n"


def order(project, *overrides):
    """The task files of a command, in the order that they are composed."""
    rows = [
        line.split()[1] for line in project.shell(*overrides, "--info", "defaults").stdout.splitlines() if "| " in line
    ]
    return [row.rpartition("/")[2] for row in rows if row.startswith(("task/", "mixins/"))]


def test_base_lies_beneath_the_backend_file(project):
    project.append("task/walk/motrix.yaml", "env: {ctrl_dt: 0.01}")
    cfg = project.compose("task=walk/motrix")
    assert (cfg.env.action_scale, cfg.env.ctrl_dt) == (0.25, 0.01)


@pytest.mark.parametrize(
    ("defaults", "expected"),
    [
        ("[/task/walk/base, _self_]", "base motrix"),
        ("[base@_global_, _self_]", "base motrix"),
        ("[base]", "base motrix"),
        ("[_self_, /task/walk/base]", "motrix base"),
        ("[/task/walk/mujoco, _self_]", "base mujoco motrix"),
        ("[_self_, /task/walk/mujoco]", "base motrix mujoco"),
        ("[/task/walk/mujoco, /task/walk/extra, _self_]", "base mujoco extra motrix"),
        ("[/task/walk/base, /mixins/one, /task/walk/extra, _self_]", "base one extra motrix"),
        ("[/mixins/one, {override /algo: big}]", "one base motrix"),
    ],
)
def test_base_is_composed_exactly_once(project, defaults, expected):
    project.write("task/walk/extra.yaml", HEADER)
    project.write("mixins/one.yaml", HEADER)
    project.append("task/walk/motrix.yaml", f"defaults: {defaults}")
    assert order(project, "task=walk/motrix") == expected.split()


def test_a_part_of_the_base_gets_no_base(project):
    project.write("task/walk/gains.yaml", HEADER + "kp: 30\n")
    project.append("task/walk/base.yaml", "defaults: [gains, _self_]")
    assert order(project, "task=walk/motrix") == ["gains", "base", "motrix"]


def test_a_fragment_in_another_package_gets_no_base(project):
    project.write("task/walk/gains.yaml", "kp: 30\n")
    project.append("task/walk/motrix.yaml", "defaults: [/task/walk/gains@control, _self_]")
    assert project.compose("task=walk/motrix").control == {"kp": 30}


def test_base_takes_the_backend_files_package(project):
    project.write("task/walk/motrix.yaml", "# @package robot\nsim_backend: motrix\n")
    assert project.compose("task=walk/motrix").robot.env.action_scale == 0.25


def test_a_file_that_inherits_from_another_task_gets_both_bases(project):
    project.write("task/run/base.yaml", HEADER + "task_name: Run\n")
    project.write("task/run/mujoco.yaml", HEADER + "defaults: [/task/walk/mujoco]\n")
    cfg = project.compose("task=run/mujoco")
    assert (cfg.task_name, cfg.env.action_scale) == ("Run", 0.25)


@pytest.mark.parametrize("name", ["base", "motrix"])
@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_file_saved_on_windows_composes_like_the_clean_one(project, name, save):
    clean = project.compose("task=walk/motrix")
    project.write(f"task/walk/{name}.yaml", save((project.conf / f"task/walk/{name}.yaml").read_text()))
    assert project.compose("task=walk/motrix") == clean


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--config-dir=more", "hydra.searchpath=[file://more]"])
@pytest.mark.parametrize("moved", ["", "motrix.yaml", "base.yaml"])
def test_roots_that_join_the_search_path_late_are_layered(project, how, moved):
    (project.folder / "more/task" / ("walk" if moved else "")).mkdir(parents=True)
    shutil.move(project.conf / "task/walk" / moved, project.folder / "more/task/walk" / moved)
    assert "action_scale: 0.25" in project.shell("task=walk/motrix", how, "--cfg", "job").stdout


@pytest.mark.parametrize("zipped", [False, True])
def test_a_package_is_layered(project, monkeypatch, zipped):
    name = f"robot_conf_{zipped}"
    project.write("__init__.py", "")
    project.conf.rename(project.folder / name)
    monkeypatch.syspath_prepend(shutil.make_archive("all", "zip", project.folder, name) if zipped else project.folder)
    assert zipfile.is_zipfile("all.zip") == zipped
    with hydra.initialize_config_module(name, version_base="1.3"):
        assert hydra.compose("config", ["task=walk/motrix"]).env.action_scale == 0.25


def test_a_declared_layout_is_layered(project):
    project.write("layering.toml", '[[layers]]\ngroup = "simulator"\nbackends = ["isaacgym"]\n')
    for name, text in {"base": "fps: 200", "isaacgym": "gpu: true", "viewer": "gpu: false"}.items():
        project.write(f"simulator/{name}.yaml", text)
    assert project.compose("task=hop/mujoco", "+simulator=isaacgym").simulator == {"fps": 200, "gpu": True}
    assert project.compose("task=hop/mujoco", "+simulator=viewer").simulator == {"gpu": False}


def test_nothing_else_is_layered_or_changed(project, compose_stock):
    project.write("algo/base.yaml", "leaked: true")
    project.write("task/base.yaml", "leaked: true")
    project.write("task/vision/base.yaml", "leaked: true")
    project.write("task/vision/resnet.yaml", "depth: 50")
    project.write("base.yaml", "leaked: true")
    project.append("config.yaml", "sim2sim: {mode: fast, engines: 2}\nhydra: {job: {name: app}}")
    cases = [["task=vision/resnet"], ["task=hop/mujoco", "sim2sim.engines=3", "+sim2sim.more=1"]]
    ours = [OmegaConf.to_yaml(project.compose(*case, return_hydra_config=True)) for case in cases]
    assert ours == compose_stock([(project.conf, "config", case) for case in cases])


@pytest.mark.parametrize("value", ["false", "null", "{}"])
def test_an_apps_own_sim2sim_key_is_left_alone(project, value):
    project.append("config.yaml", f"sim2sim: {value}")
    assert project.compose("task=walk/motrix").sim2sim == OmegaConf.create(f"a: {value}").a


def test_an_unrelated_app_keeps_its_search_path_and_loads_little(project):
    shutil.rmtree(project.conf / "task")
    project.write("task/mnist.yaml", "classes: 10")
    assert "sim2sim" not in project.shell("task=nope").stderr.replace(str(project.folder), "")
    project.write(
        "../probe.py", "import runpy, sys\nrunpy.run_path('app.py', run_name='__main__')\nprint(*sys.modules)"
    )
    modules = project.shell("task=mnist", "hydra.run.dir=out", script="probe.py").stdout.split()
    assert "hydra_sim2sim.plugin.hooks" in modules
    assert not {"hydra_sim2sim.contract.rules", "ruamel", "numpy"}.intersection(modules)
    assert not list(project.folder.rglob("run_config*"))


@pytest.mark.parametrize(
    ("names", "layered"),
    [
        ("newton bisection", False),
        ("genesis", False),
        ("drake drake_fast", False),
        ("mujoco_hopper atari_pong pybullet_ant", False),
        ("newton genesis", True),
        ("newton mujoco", True),
        ("mujoco_flat motrix_flat", True),
    ],
)
def test_a_task_folder_is_known_by_names_that_can_only_be_simulators(project, names, layered):
    project.write("task/other/base.yaml", HEADER + "from_base: true")
    for name in names.split():
        project.write(f"task/other/{name}.yaml", HEADER)
    assert ("from_base" in project.compose(f"task=other/{names.split()[0]}")) == layered
