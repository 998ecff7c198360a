import json
import subprocess
import sys

import pytest

from hydra_sim2sim import ExperimentTracker
from hydra_sim2sim.diff.cli import main


@pytest.fixture
def diff(capsys):
    def run(*arguments):
        code = main(list(map(str, arguments)))
        return code, " ".join("".join(capsys.readouterr()).split())

    return run


def test_differences_are_sorted_by_list(project, run, diff):
    other = project.train("env.action_scale=0.5", "env.ctrl_dt=0.01", "seed=2", "algo.policy.activation=???", name="b")
    code, text = diff(run, other)
    assert code == 1
    assert "denied: env.action_scale A 0.25 B 0.5 warned: env.ctrl_dt A 0.02 B 0.01 the control rate" in text
    assert 'unchecked: algo.policy.activation A elu B "???" other: seed A 1 B 2' in text
    report = json.loads(diff(run, other, "--format", "json")[1])
    assert report["compatible"] is False
    assert report["denied"] == [{"key": "env.action_scale", "kind": "value", "a": 0.25, "b": 0.5}]


def test_a_warning_alone_is_compatible_until_a_contract_denies_it(project, run, diff):
    other = project.train("env.ctrl_dt=0.01", name="b")
    assert diff(run, other)[0] == 0
    project.write("strict.toml", 'deny = ["env.ctrl_dt"]')
    assert diff(run, other, "--contract", "conf/strict.toml")[0] == 1
    assert diff(run, other, "--contract", "nope.toml")[0] == 2


def test_one_run_prints_its_contract(run, diff):
    code, text = diff(run)
    assert code == 0
    assert "denied env.action_scale 0.25 warned env.ctrl_dt 0.02" in text
    assert "noise" not in text
    assert {"key": "env.ctrl_dt", "list": "warned", "value": 0.02} in json.loads(diff(run, "--format=json")[1])[
        "contract"
    ]


def test_equal_configs_with_other_joints_are_incompatible(tmp_path, diff):
    for name, joints in {"a": ["hip", "knee"], "b": ["knee", "hip"]}.items():
        ExperimentTracker(tmp_path / name, {"action_scale": 1}).start().record_interface(joints=joints)
    code, text = diff(tmp_path / "a", tmp_path / "b")
    assert (code, "joints[0] is hip" in text) == (1, True)


def test_having_nothing_to_compare_is_not_a_pass(tmp_path, diff):
    for name in "ab":
        ExperimentTracker(tmp_path / name, {"name": name}).start()
    (tmp_path / "empty").mkdir()
    code, text = diff(tmp_path / "a", tmp_path / "a")
    assert (code, text.endswith("Identical: every key is equal. None of them is protected.")) == (0, True)
    assert [diff(tmp_path / "a", tmp_path / other)[0] for other in ("b", "empty", "missing")] == [2, 2, 2]


def test_a_closed_pipe_changes_neither_the_verdict_nor_stderr(tmp_path):
    ExperimentTracker(tmp_path, {"action_scale": 1}).start()
    command = [sys.executable, "-c", "from hydra_sim2sim.diff.cli import main; raise SystemExit(main())", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
