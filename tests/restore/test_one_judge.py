"""The flag, the resolver and sim2sim-diff agree."""

import contextlib
import io
import json
import re
import tempfile
from pathlib import Path

import hydra
import pytest
from hydra.core.hydra_config import HydraConfig
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from hydra_sim2sim import (
    CrossBackendIncompatibleError,
    ExperimentTracker,
    Sim2SimConfigResolver,
    Sim2SimError,
    resolve_sim2sim_config,
)
from hydra_sim2sim.diff.cli import main as diff

numbers = st.sampled_from([0, 0.25, 1, 1.0])
# A term that is left out is nulled, so that the backend file sets every key. The flag restores what nothing set.
terms = st.tuples(st.permutations(["gyro", "gravity"]), st.sampled_from(["", "", "gyro"])).map(
    lambda drawn: {name: None if name == drawn[1] else {"func": f"robot.{name}"} for name in drawn[0]}
)
FIELDS = {
    "task_name": st.sampled_from(["Walk", "Walk", "Walk", "Hop"]),
    "seed": numbers,
    "env.action_scale": numbers | st.sampled_from([None, "???", "${later:1}"]),
    "env.observations.actor.terms": terms,
    "env.sim.dt": st.sampled_from([0.005, 0.002]),
    "env.decimation": st.sampled_from([4, 10]),
    "env.filter": numbers | st.sampled_from([None, "butter", {"order": 2}]),
    "env.copies": st.sampled_from([1, "${seed}"]),
    "env.default_angles": st.lists(numbers, min_size=1, max_size=1),
    "reward.scales.pose": numbers | st.none(),
}
changes = st.lists(st.sampled_from(sorted(FIELDS)), max_size=3).flatmap(
    lambda keys: st.fixed_dictionaries({key: FIELDS[key] for key in keys})
)


def nested(flat):
    cfg = OmegaConf.create()
    for key, value in flat.items():
        OmegaConf.update(cfg, key, value)
    return cfg


def denied_keys(error):
    return "task" if "another task" in str(error) else set(re.findall(r"error: (\S+?):?\s", str(error)))


def by_the_flag(folder, target):
    (folder / "conf/task/walk").mkdir(parents=True)
    (folder / "conf/config.yaml").write_text("defaults: [{task: '???'}]")
    (folder / "conf/task/walk/motrix.yaml").write_text(f"# @package _global_\n{OmegaConf.to_yaml(target)}")
    with hydra.initialize_config_dir(str(folder / "conf"), version_base="1.3"):
        flags = [f"+sim2sim.source_run={folder / 'a'}", "+sim2sim.mode=guard"]
        try:
            with contextlib.redirect_stderr(io.StringIO()) as report:
                hydra.compose("config", ["task=walk/motrix", *flags])
        except CrossBackendIncompatibleError as error:
            return denied_keys(error)
    return set(), set(re.findall(r"warning: (\S+?):?\s", report.getvalue()))


def by_the_resolver(folder, target):
    resolver = Sim2SimConfigResolver(folder / "a", mode="guard")
    try:
        resolver.resolve(target)
    except CrossBackendIncompatibleError as error:
        return denied_keys(error)
    return set(), {line.partition(": ")[0] for line in resolver.report.warnings}


def by_the_diff(folder, target):
    ExperimentTracker(folder / "b", target).start()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        code = diff([str(folder / "a"), str(folder / "b"), "--format=json"])
    found = json.loads(output.getvalue())["findings"]
    denied, warned = ({each["key"] for each in found if each["level"] == level} for level in ("error", "warning"))
    return ("task" if "task_name" in denied else denied) if code else (denied, warned)


@pytest.mark.slow
@given(st.fixed_dictionaries(FIELDS), changes)
@settings(max_examples=40, phases=[Phase.generate])
def test_the_three_agree_on_any_pair_of_configs(source, changed):
    with tempfile.TemporaryDirectory() as scratch:
        ExperimentTracker(Path(scratch, "a"), nested(source)).start()
        tools = (by_the_flag, by_the_resolver, by_the_diff)
        flag, resolver, compared = (tool(Path(scratch), nested(source | changed)) for tool in tools)
    assert flag == resolver == compared


def test_the_resolver_refuses_another_task_folder_inside_a_job(project):
    project.edit("task/walk/base.yaml", "task_name: Walk\n", "")
    run = project.train()
    project.write("task/run/mujoco.yaml", (project.conf / "task/walk/base.yaml").read_text())
    cfg = project.compose("task=run/mujoco", return_hydra_config=True)
    HydraConfig.instance().set_config(cfg)
    try:
        with pytest.raises(CrossBackendIncompatibleError, match=r"(?s)another task.*task/walk.*task/run"):
            resolve_sim2sim_config(run, project.compose("task=run/mujoco"))
        assert resolve_sim2sim_config(run, project.compose("task=walk/mujoco")).sim_backend == "mujoco"
    finally:
        HydraConfig.instance().cfg = None


def test_the_resolver_never_drops_options_over_a_misspelt_one(project, run):
    cfg = OmegaConf.to_container(project.compose("task=walk/motrix", "seed=2"))
    with pytest.raises(Sim2SimError, match="Did you mean 'strict'"):
        resolve_sim2sim_config(run, {**cfg, "sim2sim": {"deny": ["seed"], "mode": "strcit"}})
    with pytest.raises(CrossBackendIncompatibleError, match="seed"):
        resolve_sim2sim_config(run, {**cfg, "sim2sim": {"deny": ["seed"], "mode": "strict"}})
