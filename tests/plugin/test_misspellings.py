import re
import shutil
from pathlib import Path

import pytest

import hydra_sim2sim
from hydra_sim2sim import Sim2SimError


@pytest.mark.parametrize(
    "key", ["sim2sm.source_run", "Sim2Sim.source_run", "simtosim.source_run", "sim2sim_source_run", "source_run"]
)
def test_a_near_miss_of_the_flag_is_an_error(project, run, key):
    with pytest.raises(Sim2SimError, match=r"Write \+sim2sim\.source_run="):
        project.compose("task=walk/motrix", f"+{key}={run}")


def test_a_near_miss_beside_the_flag_is_an_error(project, run):
    with pytest.raises(Sim2SimError, match=r"Write \+sim2sim\.mode="):
        project.play(run, "+sim2sm.mode=strict")


def test_an_apps_own_keys_are_not_near_misses(project):
    shutil.rmtree(project.conf / "task")
    project.write("config.yaml", "Sim2Sim: {engines: 2}")
    cfg = project.compose(
        "+Sim2Sim.mode=fast", "+sim2real.source_run=a", "+source_run=b", "+sim.mode=c", "+sim2sim_cfg.mode=d"
    )
    assert (cfg.Sim2Sim.mode, cfg.sim2real.source_run, cfg.source_run, cfg.sim.mode) == ("fast", "a", "b", "c")


def test_an_app_may_forward_its_own_key_to_the_flag(project, run):
    project.append("config.yaml", "sim2sim: {source_run: '${source_run}'}")
    assert project.compose("task=walk/motrix", f"+source_run={run}").sim2sim.source_run == str(run)


def test_one_module_holds_hydras_private_names():
    package = Path(hydra_sim2sim.__file__).parent
    files = [file for folder in (package, package.with_name("layering_lint")) for file in folder.rglob("*.py")]
    private = re.compile(r"hydra\._internal|_get_header_dict|_load_configuration_impl")
    assert [file.name for file in files if private.search(file.read_text())] == ["hydra_private.py"]
