"""Files as people save them, and files that cannot be linted."""

import pytest

from layering_lint.rules import RULES

MOTRIX = "task/walk/motrix.yaml"
CLEAN = "# @package _global_\nenv:\n  action_scale: 0.5\n"


@pytest.mark.parametrize("name", RULES)
def test_each_rule_explains_itself_with_examples_that_are_true(project, name):
    rule = RULES[name]

    assert name in [row[0] for row in project.write(rule.FAILING).brief()]
    assert project.clear().write(rule.PASSING).brief() == []
    assert project.run("--explain", name) == 0
    assert all(line in project.out for text in rule.FAILING.values() for line in text.splitlines())


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("env:", "env:  # 动作 😀 \u2028"),
        CLEAN.replace("0.5", "5e-1"),
        CLEAN + "...\n",
    ],
)
def test_a_file_gives_the_same_findings_however_it_is_saved(project, saved):
    expected = project.task(base="env: {action_scale: 0.25}", mujoco="").write({MOTRIX: CLEAN}).findings()

    assert len(expected) == 1
    assert project.write({MOTRIX: saved.encode()}).findings() == expected


@pytest.mark.parametrize("text", ["", "\n", "# only a comment\n", "---\n", "---\nname: x\n"])
def test_a_file_with_little_in_it_is_fine(project, text):
    assert project.write({"task/walk/base.yaml": "action_scale: 1", MOTRIX: text}).brief() == []


@pytest.mark.parametrize(
    ("one", "other", "drift"),
    [
        ("yes", "true", 0),
        ("off", "false", 0),
        ("1e-3", "0.001", 0),
        ("010", "8", 0),
        ("'yes'", "yes", 1),
        ("true", "1", 1),
    ],
)
def test_scalars_mean_what_they_mean_to_omegaconf(project, one, other, drift):
    assert len(project.task(mujoco=f"activation: {one}", motrix=f"activation: {other}").brief()) == drift


def test_keys_that_are_not_plain_words_are_found(project):
    text = "action_scale:\n  '.*': {}\n  7: {}\n  on: {}\n  y: {}"
    project.task(mujoco=text.format(1, 1, 1, 1), motrix=text.format(2, 2, 2, 2))

    assert [row["line"] for row in project.findings()] == [3, 4, 5, 6]


@pytest.mark.parametrize(
    ("start", "line", "cause"),
    [("# Tuned.\n", 2, "a comment"), ("\ufeff", 1, "a byte-order mark"), ("---\n", 2, "other text")],
)
def test_an_ignored_header_is_the_one_fault_reported(project, hydra_values, start, line, cause):
    project.task(mujoco="env: {action_scale: 0.5}").write({MOTRIX: start + CLEAN})

    assert "env" not in hydra_values(project.root, "task=walk/motrix")
    assert project.brief() == [("package-header", f"motrix.yaml:{line}", None)]
    assert cause in project.out


def test_a_header_inside_a_string_or_in_a_primary_config_is_no_fault(project):
    project.write({"config.yaml": "# App.\n# @package _global_\ndefaults: [{task: '???'}]"})

    assert project.write({MOTRIX: "help: |\n  # @package _global_\n"}).brief() == []


ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
REFERENCES = "a0: xxxxxxxxxx\n" + "".join(f"a{n + 1}: {f'${{a{n}}}' * 9}\n" for n in range(12))
BROKEN = {
    "syntax": ("a: 1\nb: [1, 2\nc: 3\n", 3, "invalid YAML"),
    "tab": ("a:\n\tb: 1\n", 2, "invalid YAML"),
    "duplicate": ("a: 1\nb:\n  c: 1\n  c: 2\n", 4, "duplicate key 'c', first set on line 3"),
    "null key": ("a: 1\n~: 2\n", 2, "a key must be"),
    "documents": ("a: 1\n---\nb: 2\n", 2, "single document"),
    "scalar": ("3\n", 1, "single value"),
    "tag": ("a: !!python/object/apply:os.getcwd []\n", 1, "constructor for the tag"),
    "interpolation": ("a: 1\nb: ${a\n", 2, "OmegaConf rejects"),
    "header": ("# @package a b\n", 1, "cannot read the header"),
    "missing include": ("defaults:\n  - _self_\n  - /nowhere\n", 3, "there is no nowhere.yaml"),
    "cycle": ("defaults: [/task/walk/motrix]\n", 1, "does not compose"),
    "defaults": ("a: 1\ndefaults: 3\n", 2, "must be a list"),
    "entry": ("defaults: [3]\n", 1, "does not compose"),
    "resolver": ("defaults:\n  - /${oc.env:HOME}\n", 2, "calls a resolver"),
    "list over mapping": ("# @package _global_\nenv: [1]\n", 2, "cannot merge"),
    "utf-16": ("a: 1".encode("utf-16"), 1, "not UTF-8"),
    "large": (b"# " + b"x" * 5_000_000, 1, "limit of 5 MB"),
    "deep": ("a: " + "[" * 101 + "]" * 101, 1, "deeper than 100"),
    "very deep": ("a: " + "[" * 100_000 + "]" * 100_000, 1, "nest"),
    "aliases": (ALIASES, 1, "aliases expand"),
    "references": ("# @package _global_\n" + REFERENCES, 1, "references expand"),
}


@pytest.mark.parametrize(("text", "line", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_is_named_once_and_the_others_are_still_linted(project, text, line, cause):
    project.task(base="env: {action_scale: 0.25}", mujoco="env: {action_scale: 1}").write({MOTRIX: text})

    broken, override = project.findings()
    assert (broken["rule"], broken["path"], broken["line"]) == ("invalid-config", MOTRIX, line)
    assert cause in broken["message"]
    assert override["path"] == "task/walk/mujoco.yaml"


def test_a_broken_primary_config_is_named_once(project):
    project.task(mujoco="", motrix="").write({"config.yaml": "defaults: [\n"})

    assert [row[:2] for row in project.brief()] == [("invalid-config", "config.yaml:1")]


def test_a_merged_key_may_be_set_again(project):
    assert project.task(motrix="a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b, x: 3}").brief() == []


def test_a_backend_without_its_siblings_header_is_the_one_fault_reported(project):
    project.task(mujoco="env: {action_scale: 0.5}").write({MOTRIX: "env: {action_scale: 0.5}"})

    assert project.brief() == [("package-header", "motrix.yaml:1", None)]


def test_an_empty_backend_that_displaces_its_base_lacks_a_header(project, hydra_values):
    project.task(base="env: {action_scale: 0.5}", mujoco="").write({MOTRIX: ""})

    assert "env" not in hydra_values(project.root, "task=walk/motrix")
    assert project.brief() == [("package-header", "motrix.yaml:1", None)]


def test_a_header_whose_package_is_overwritten_does_not_stop_the_linter(project):
    project.write({"config.yaml": "defaults: [{task: '???'}, _self_]\nenv: 3"})

    assert project.write({"task/walk/mujoco.yaml": "# @package env\nkp: 1", MOTRIX: "kp: 1"}).run() == 0


@pytest.mark.parametrize("name", ["task/walk/motrix.yml", "task/walk/base.yml", "task/run/mujoco.yml"])
def test_a_file_saved_as_yml_is_not_skipped_in_silence(project, name):
    project.task(mujoco="").write({name: CLEAN})

    for paths in ([], [name]):
        assert [(row["rule"], row["path"]) for row in project.findings(*paths)] == [("invalid-config", name)]


def test_a_broken_link_is_not_skipped_in_silence(project):
    (project.task(mujoco="").root / MOTRIX).symlink_to("gone.yaml")

    assert project.brief() == [("invalid-config", "motrix.yaml:1", None)]


@pytest.mark.parametrize(
    "defaults", ["[{override /nothing: a}]", "[{override /gains: a}, _self_, /gains/a]", "[{a: b, c: d}]", "[/nowhere]"]
)
def test_a_fault_in_an_included_files_defaults_is_reported_there(project, defaults):
    project.write({"extra.yaml": f"defaults: {defaults}", "gains/a.yaml": "kp: 1", "last.yaml": "seed: 1"})
    project.task(mujoco="action_scale: 1", motrix="defaults: [/last, /extra, /gains/a]\naction_scale: 1")

    assert [row[:2] for row in project.brief()] == [("invalid-config", "extra.yaml:1")]
