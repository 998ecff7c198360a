"""A run of each format, as its own writer saved it for the test app. Never regenerate one."""

import hashlib
import shutil
from pathlib import Path

import pytest

from hydra_sim2sim import Sim2SimError, check_dimensions, check_interface, check_probes
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.runs.files import SeenFiles
from hydra_sim2sim.values.keys import Withheld, get

FIXTURES = Path(__file__).parents[1] / "fixtures"
PIN = ("env", "observations", "actor", "terms", "gravity", "pin")


def observe(state):
    return {"actor": [state, -state]}


def levels(report):
    return {finding.key: finding.level for finding in report.findings}


def test_format_1_opens_whole_and_its_gains_are_unchecked(project):
    run = FIXTURES / "format_1"
    project.edit("task/walk/base.yaml", "action_scale: 0.25", "action_scale: 0.5")
    assert open_run(run).format == 1
    assert project.compose(f"+sim2sim.source_run={run}").env.action_scale == {".*": 0.25, 3: 0.5}
    assert len(check_dimensions(run, obs_groups_spec={"actor": 2}, action_dim=1).checked) == 2
    assert levels(check_interface(run, joints=["knee"], kp=20))["kp"] == "unchecked"
    assert len(check_probes(run, observe=observe, act=lambda observation: observation["actor"][:1]).checked) == 2


@pytest.mark.parametrize(("job", "scale"), [(1, 0.25), (2, 0.5)])
@pytest.mark.parametrize("version", [2, 3])
def test_formats_2_and_3_open_whole(project, version, job, scale):
    """Two jobs used each folder, with their own action scales."""
    checkpoint = FIXTURES / f"format_{version}/model_{job}.pt"
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(checkpoint.parent)
    run = open_run(checkpoint)
    assert (run.format, run.unchecked_origin, run.levels["algo", "lr"]) == (version, None, KeyLevel.DENY)
    assert isinstance(get(run.config, PIN), Withheld)
    assert project.play(checkpoint).env.action_scale == scale
    assert len(check_dimensions(checkpoint, obs_groups_spec={"actor": 2}, action_dim=1).checked) == 2
    interface = check_interface(checkpoint, joints=["knee"], kp=20, body=run.interface["body"])
    assert (any(key.startswith("body") for key in interface.checked), levels(interface)["kp"]) == (True, "warning")
    report = check_probes(
        checkpoint,
        observe=observe,
        act=lambda observation: [job * observation["actor"][0]],
        drive=lambda actions: [{"knee": scale * action[0]} for action in actions],
        locate_feet=lambda pose: {"foot": [pose, 0, -0.4]},
    )
    assert len(report.checked) == 4


def test_format_2s_hash_of_a_large_file(tmp_path):
    (file := tmp_path / "model.pt").write_bytes(hashlib.shake_128().digest(100_001))
    assert SeenFiles({}, {"model.pt": "a4e506befa174544"}, ended=True, sampled=True).may_have_written(file)


def test_format_2_opens_though_its_job_was_killed_while_it_added_a_policy(tmp_path):
    text = (FIXTURES / "format_2/run_config.json").read_text().replace('"ended": true', '"ended": false')
    (tmp_path / "run_config.json").write_text(text.removesuffix("\n    ]\n  }\n}\n") + ',\n      {"checkpoint": "mod')
    assert [policy["checkpoint"] for policy in open_run(tmp_path).probes["policies"]] == ["model_1.pt"]


def test_unilabs_file_opens_whole_and_a_job_in_its_folder_leaves_it_alone(project):
    folder = shutil.copytree(FIXTURES / "format_unilab", project.folder / "run")
    project.train("env.action_scale=9")
    assert (folder / "run_config.json").read_bytes() == (FIXTURES / "format_unilab/run_config.json").read_bytes()
    run = open_run(folder)
    assert (run.saved_by, run.format, run.snapshot) == ("UniLab", None, {("env", "observations"), ("env", "ctrl_dt")})
    assert project.play(folder).env.action_scale == 0.5
    with pytest.raises(Sim2SimError, match=r"(?s)which job wrote model_1\.pt.*name\s+run/run_config\.json"):
        project.play(folder, "env.action_scale=0.5", "+sim2sim.mode=strict")
    project.play(folder / "run_config.json", "env.action_scale=0.5", "+sim2sim.mode=strict")


def test_a_run_that_unilab_trained_opens(shared):
    run = open_run(shared / "runs/unilab_1_5_2_ppo")
    assert (run.saved_by, run.recorded_contract.framework) == ("UniLab", "unilab")
    assert ("env", "observations") in run.snapshot
