import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

REPO = Path(__file__).parents[2]


@pytest.fixture
def drifted(project):
    return project.task(base="action_scale: 0.25", mujoco="", motrix="{名前: x, action_scale: 0.5}")


@pytest.fixture
def awkward(project):
    value = r'"50% \e[2J\n::error::{0} [a](b) \u202e"'
    return project.task("task/a,b é", mujoco="activation: elu", motrix=f"activation: {value}  # \u202e")


def test_text_shows_the_line_with_a_caret_and_a_summary(drifted):
    assert drifted.run() == 1
    assert drifted.out.splitlines() == [
        "task/walk/motrix.yaml:2:9: error[denied-override] action_scale is 0.5 here, but 0.25 in base.yaml:2",
        "    2 | {名前: x, action_scale: 0.5}",
        "      |           ^",
        "1 error and 0 warnings in 2 backends of 1 task.",
    ]


def test_colour_is_for_terminals_that_want_it(drifted, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    drifted.run()
    assert "\x1b[1;31merror" in drifted.out

    monkeypatch.setenv("NO_COLOR", "1")
    drifted.run()
    assert "\x1b" not in drifted.out


def test_a_long_line_is_cut_around_the_caret(project):
    project.task(mujoco="", motrix=f"{{a: {'x' * 500}, action_scale: 1, b: {'x' * 500}}}").run()

    _, source, caret, _ = project.out.splitlines()
    assert len(source) < 140
    assert source[caret.index("^") :].startswith("action_scale")


def test_text_from_a_file_cannot_drive_the_terminal(awkward):
    assert awkward.run() == 1
    assert len(awkward.out.splitlines()) == 4
    assert awkward.out.replace("\n", "").isprintable()


def test_github_gets_one_escaped_command_a_finding(awkward):
    awkward.run("--format=github")

    (line,) = awkward.out.splitlines()
    assert line.startswith("::error file=task/a%2Cb é/motrix.yaml,line=2,col=1,title=backend-drift::activation is ")
    assert "50%25" in line


def test_sarif_has_the_rules_and_escaped_results(awkward):
    awkward.run("--format=sarif")

    (run,) = json.loads(awkward.out)["runs"]
    (result,) = run["results"]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert r"{{0}} \[a\](b)" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "task/a%2Cb%20%C3%A9/motrix.yaml"},
        "region": {"startLine": 2, "startColumn": 1},
    }


def test_the_commit_hook_runs_as_a_command_even_on_an_ascii_terminal(drifted, monkeypatch):
    hook = yaml.safe_load((REPO / ".pre-commit-hooks.yaml").read_text())[0]
    command, *options = shlex.split(hook["entry"])
    drifted.write({"../compose.yaml": "services: {}"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    monkeypatch.setenv("PYTHONPATH", str(REPO))

    files = ["../compose.yaml", "task/walk/base.yaml"]
    done = subprocess.run([sys.executable, "-m", command.replace("-", "_"), *options, *files], capture_output=True)

    assert (done.returncode, done.stderr) == (1, b"")
    assert done.stdout.startswith(b"task/walk/motrix.yaml:2:9: ")


def test_a_folders_name_cannot_drive_the_terminal_and_a_patch_keeps_its_bytes(project, monkeypatch):
    project.task("task/\x1b[2J", mj="a: 1").task(**dict.fromkeys(("mujoco", "motrix"), "action_scale: 1  # é\n"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    monkeypatch.setenv("PYTHONPATH", str(REPO))

    lint, diff = (
        subprocess.run([sys.executable, "-m", "layering_lint", *more], capture_output=True) for more in ([], ["--diff"])
    )

    assert (lint.returncode, diff.returncode) == (0, 1)
    assert lint.stderr.startswith(rb"Skipped task/\x1b[2J")
    assert "+action_scale: 1  # é\n".encode() in diff.stdout


def test_a_crash_is_not_taken_for_findings(drifted, monkeypatch):
    monkeypatch.setattr("layering_lint.cli.run_rules", lambda survey: 1 / 0)

    assert drifted.run() == 2
    assert "ZeroDivisionError" in drifted.err
