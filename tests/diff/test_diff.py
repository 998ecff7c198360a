import json
import os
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
    assert "error: env.action_scale: A 0.25, B 0.5 warning: env.ctrl_dt: A 0.02, B 0.01; the control rate" in text
    report = json.loads(diff(run, other, "--format", "json")[1])
    assert report["compatible"] is False
    assert {
        each["key"]: (each["level"], [value["value"] for value in each["values"]]) for each in report["findings"]
    } == {
        "env.action_scale": ("error", [0.25, 0.5]),
        "env.ctrl_dt": ("warning", [0.02, 0.01]),
        "algo.policy.activation": ("unchecked", []),
        "seed": ("note", [1, 2]),
        "not looked at": ("note", []),
    }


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
        "description"
    ]


def test_equal_configs_with_other_joints_are_incompatible(tmp_path, diff):
    for name, joints in {"a": ["hip", "knee"], "b": ["knee", "hip"]}.items():
        ExperimentTracker(tmp_path / name, {"action_scale": 1}).start().record_interface(joints=joints)
    code, text = diff(tmp_path / "a", tmp_path / "b")
    assert (code, "[0] is hip against knee" in text) == (1, True)


def test_what_only_one_run_recorded_is_unchecked(tmp_path, diff):
    ExperimentTracker(tmp_path / "a", {"action_scale": 1}).start().record_interface(joints=["hip"])
    ExperimentTracker(tmp_path / "b", {"action_scale": 1}).start()
    code, text = diff(tmp_path / "a", tmp_path / "b")
    assert (code, "unchecked: joints (nothing to compare it with)" in text) == (0, True)


@pytest.mark.parametrize(("allow", "code"), [([], 1), (["--allow", "action_scale"], 0)])
def test_a_recorded_action_scale_is_an_error_between_runs_too(tmp_path, diff, allow, code):
    for name, scale in {"a": 0.25, "b": 0.5}.items():
        ExperimentTracker(tmp_path / name, {"ctrl_dt": 1}).start().record_interface(joints=["hip"], action_scale=scale)
    assert diff(tmp_path / "a", tmp_path / "b", *allow)[0] == code


def test_a_part_of_the_body_that_only_one_run_states_is_unchecked(tmp_path, diff):
    for name, knee in {"a": {"mass": 1, "damping": 2}, "b": {"mass": 1}}.items():
        ExperimentTracker(tmp_path / name, {"action_scale": 1}).start().record_interface(
            body={"joints": {"knee": knee}}
        )
    for others in ("b", "ab"):
        code, text = diff(tmp_path / "a", *(tmp_path / name for name in others))
        assert code == 0
        assert "unchecked: body.damping.knee" in text


def test_having_nothing_to_compare_is_not_a_pass(tmp_path, diff):
    for name in "ab":
        ExperimentTracker(tmp_path / name, {"name": name}).start()
    (tmp_path / "empty").mkdir()
    code, text = diff(tmp_path / "a", tmp_path / "a")
    assert (code, text.endswith("Compatible: 0 checked.")) == (0, True)
    assert [diff(tmp_path / "a", tmp_path / other)[0] for other in ("b", "empty", "missing")] == [2, 2, 2]


def test_a_closed_pipe_changes_neither_the_verdict_nor_stderr(tmp_path):
    ExperimentTracker(tmp_path, {"action_scale": 1}).start()
    command = [sys.executable, "-c", "from hydra_sim2sim.diff.cli import main; raise SystemExit(main())", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, text):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "config.yaml").write_text(text)
        return name

    return save


def test_a_protected_key_that_is_unknown_is_not_a_pass(save, diff):
    code, text = diff(save("a", "env: {action_scale: '???', size: 1}"), save("b", "env: {action_scale: 1, size: 1}"))
    assert (code, "Compatible" in text, "unchecked: env.action_scale" in text) == (2, False, True)


def test_a_subfolder_is_not_compared_with_its_own_run(run, diff):
    (run / "exported").mkdir()
    (run / "exported/policy.pt").write_text("weights")
    code, text = diff(run, run / "exported")
    assert (code, "compared with itself" in text) == (2, True)


def test_compatible_is_bare_only_with_nothing_more_to_read(save, diff):
    a = save("a", "env: {action_scale: 1, filter: 1}")
    assert diff(a, a)[1].endswith("Compatible: 2 checked.")
    code, text = diff(a, save("b", "env: {action_scale: 1, filter: 2}"))
    assert (code, "warning: env.filter: A 1, B 2" in text, "Compatible:" in text) == (0, True, False)
    assert "Compatible:" not in diff(a, save("c", "{env: {action_scale: 1, filter: 1}, policy_dt: 2}"))[1]


def test_with_no_profile_every_other_difference_is_named(save, diff):
    a, b = (save(name, json.dumps({"action_scale": 1, **dict.fromkeys("lmnopqrstuvwxyz", name)})) for name in "ab")
    assert "note: z: A a, B b" in diff(a, b)[1]


def test_a_difference_in_the_objective_alone_says_so(project, run, diff):
    other = project.train("reward.tracking.weight=3", name="b")
    code, text = diff(run, other)
    assert (code, "only the objective is denied" in text) == (1, True)
    assert diff(run, other, "--allow", "@objective")[0] == 0


def test_a_difference_among_many_runs_is_one_finding(save, diff):
    scales = {"a": 1, "b": 2, "c": 1.0, "d": 2}
    code, text = diff(*(save(name, f"{{action_scale: {scale}}}") for name, scale in scales.items()))
    assert (code, "error: action_scale: a 1, b 2, d 2 " in text, "1 error," in text) == (1, True, True)
    assert diff("a", "c", "a")[0] == 0


def test_one_path_that_cannot_be_compared_leaves_many_without_a_verdict(save, diff):
    assert diff(save("a", "action_scale: 1"), "a", save("b", "action_scale: '???'"))[0] == 2


def test_runs_with_one_control_rate_are_equal(save, diff):
    steps = {"a": (0.005, 4), "b": (0.002, 10), "c": (0.01, 1)}
    text = diff(*(save(name, f"{{sim: {{dt: {dt}}}, decimation: {n}}}") for name, (dt, n) in steps.items()))[1]
    assert "warning: sim.dt: a 0.005, c 0.01; the control rate is 50 Hz against 100 Hz" in text


def test_names_reach_any_terminal_as_text(save):
    a, b = save("größe\x1b[2J", "action_scale: größe"), save("b", "action_scale: größe")
    command = [sys.executable, "-m", "hydra_sim2sim.diff.cli", a, b]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, rb"gr\xf6\xdfe\x1b[2J/config.yaml" in done.stdout) == (0, True)


def test_a_crash_is_not_a_verdict(run, diff, monkeypatch):
    monkeypatch.setattr("hydra_sim2sim.diff.cli.compare_runs", None)
    assert diff(run, run)[0] == 2


def test_runs_are_compared_with_each_other_where_the_first_is_silent(save, diff):
    scales = {"a": "'???'", "b": 0.25, "c": 0.5}
    code, text = diff(*(save(name, f"{{ctrl_dt: 1, action_scale: {scale}}}") for name, scale in scales.items()))
    assert (code, "error: action_scale: b 0.25, c 0.5" in text) == (1, True)
    a = save("sorted", "{observations: {x: 1, y: 1}, z: 1}")
    b, c = save("same", "{z: 1, observations: {x: 1, y: 1}}"), save("swapped", "{z: 1, observations: {y: 1, x: 1}}")
    assert (diff(a, b, b)[0], diff(a, b, c)[0]) == (0, 1)


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("runs", ["a", "ab", "abc"])
def test_a_secret_is_never_printed(save, diff, runs, form):
    paths = [save(name, f"env: {{action_scale: 1, wandb: {{api_key: hunter2{name}}}}}") for name in runs]
    text = diff(*paths, "--all", f"--format={form}")[1]
    assert ("env.wandb.api_key" in text, "hunter2" in text) == (True, False)


def test_a_file_that_one_side_lacks_is_unchecked(tmp_path, diff):
    for name in ("run/params/env.yaml", "export/env.yaml"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("action_scale: 1")
    (tmp_path / "run/params/agent.yaml").write_text("hidden_dims: [8]")
    code, text = diff(tmp_path / "run", tmp_path / "export")
    assert (code, "unchecked: agent.hidden_dims" in text) == (0, True)


def test_a_value_from_the_environment_is_unchecked(project, diff, monkeypatch):
    monkeypatch.setenv("ACTIVATION", "swish")
    run = project.train("algo.policy.activation=${oc.env:ACTIVATION}")
    code, text = diff(run, run / ".hydra/config.yaml")
    assert (code, "unchecked: algo.policy.activation" in text) == (0, True)
