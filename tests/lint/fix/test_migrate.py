import os
import shutil
import subprocess

import pytest

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract
from layering_lint import cli

BASE, MUJOCO, MOTRIX = (f"task/walk/{name}.yaml" for name in ("base", "mujoco", "motrix"))
HEADER = "# @package _global_\n"
LISTED = "defaults: [/task/walk/base@_here_, _self_]\n"
AGREED = {"mujoco": "action_scale: 1\nname: a\n", "motrix": "action_scale: 1\nname: b\n"}


@pytest.fixture
def fix(project, hydra_values):
    """Runs --fix, and checks with real Hydra that nothing composes differently, and that a second run rests."""

    def composed():
        files = (path.relative_to(project.root / "task") for path in sorted(project.root.glob("task/*/*.yaml")))
        return [hydra_values(project.root, f"task={path.with_suffix('')}") for path in files if path.stem != "base"]

    def run():
        before = composed()
        project.run("--fix")
        said, fixed = project.err, project.contents()
        after = composed()
        assert after == before
        assert not compare(before, after, Contract())  # `==` ignores the order of terms.
        assert repr([each.get("env") for each in after]) == repr([each.get("env") for each in before])
        project.run("--fix")
        assert project.contents() == fixed
        return said

    return run


def test_what_is_agreed_moves_with_its_comments_and_quoting(project, fix):
    mujoco = """\
        # MuJoCo.
        name: mujoco

        env:  # the robot
          # In radians.
          action_scale: 0.25  # as deployed
          joint_names:
          - 'hip'   # left
          - "knee"
          ctrl_dt: 0.02
        """
    motrix = """\
        name: motrix
        env:
            action_scale: 2.5e-1  # as in MuJoCo
            joint_names: [hip, knee]
            ctrl_dt: 0.01
        # The end.
        """
    project.task(mujoco=mujoco, motrix=motrix)

    fix()

    assert project.read(BASE).splitlines() == [
        "# @package _global_",
        "env:",
        "  # In radians.",
        "  # as in MuJoCo",
        "  action_scale: 0.25  # as deployed",
        "  joint_names:",
        "  - 'hip'   # left",
        '  - "knee"',
    ]
    assert project.read(MUJOCO) == f"{HEADER}# MuJoCo.\n{LISTED}name: mujoco\n\nenv:  # the robot\n  ctrl_dt: 0.02\n"
    assert project.read(MOTRIX) == f"{HEADER}{LISTED}name: motrix\nenv:\n    ctrl_dt: 0.01\n# The end.\n"


def test_an_existing_base_is_extended_in_its_own_style(project, fix):
    project.task(**dict.fromkeys(("mujoco", "motrix"), "env:\n  kp: 1\n  kd: 2\n  old: 0\n"))
    project.write({BASE: "\ufeff# @package _global_\r\nenv:\r\n    kp: 1\r\n    old: 9\r\nz: 1".encode()})

    fix()

    assert project.read(BASE) == "\ufeff# @package _global_\r\nenv:\r\n    kp: 1\r\n    old: 9\r\n    kd: 2\r\nz: 1\r\n"
    assert project.read(MOTRIX) == f"{HEADER}{LISTED}env:\n  old: 0\n"


def test_line_ends_and_permissions_are_kept(project, fix):
    project.task().write(
        {path: (HEADER + AGREED["mujoco"]).replace("\n", "\r\n").encode() for path in (MUJOCO, MOTRIX)}
    )
    for path in (MUJOCO, MOTRIX):
        (project.root / path).chmod(0o640)

    fix()

    for path in (BASE, MUJOCO, MOTRIX):
        assert project.read(path).count("\n") == project.read(path).count("\r\n") > 0
        assert (project.root / path).stat().st_mode & 0o777 == 0o640


def test_a_disagreement_is_never_settled(project, fix):
    project.task(
        mujoco="action_scale: 1\nsim_dt: 1", motrix="action_scale: 2\nsim_dt: 1", genesis="action_scale: 1\nsim_dt: 1"
    )

    fix()

    assert project.read(BASE) == f"{HEADER}sim_dt: 1\n"
    assert project.run() == 1


def test_an_integer_stays_an_integer(project, fix):
    project.task(mujoco="action_scale: 1\n", motrix="action_scale: 1.0\n")

    fix()

    assert (project.read(BASE), project.read(MOTRIX)) == (
        f"{HEADER}action_scale: 1\n",
        f"{HEADER}{LISTED}action_scale: 1.0\n",
    )


def test_a_value_that_only_equals_the_apps_default_stays(project, fix):
    project.write({"config.yaml": "defaults: [_self_, {task: '???'}]\nlr: 1"})
    before = project.task(mujoco="lr: 1", motrix="").contents()

    fix()

    assert project.contents() == before


def test_terms_keep_their_order(project, fix, hydra_values):
    terms = "observations:\n  terms:\n    a: {{scale: 1}}\n    b: {{scale: {}}}\n    c: {{scale: 1}}\n"
    project.task(mujoco=terms.format(1), motrix=terms.format(2))

    fix()

    assert (
        project.read(BASE) == f"{HEADER}observations:\n  terms:\n    a: {{scale: 1}}\n    b: ???\n    c: {{scale: 1}}\n"
    )
    assert list(hydra_values(project.root, "task=walk/motrix")["observations"]["terms"]) == ["a", "b", "c"]


def test_a_mapping_whose_keys_change_places_is_named_unless_it_is_ordered(project, fix):
    files = {"mujoco": "obs:\n  a: 1\n  sim_dt: 1\n", "motrix": "obs:\n  a: 2\n  sim_dt: 1\n"}
    project.task(**files).write({"layering.toml": 'ordered = ["obs"]'})
    assert "change places" not in fix()

    project.clear().task(**files)
    assert "Keys change places in .: obs." in fix()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["thigh", "'.*_thigh'", "7", "'on'"])
def test_a_disputed_key_of_the_env_keeps_its_place(project, fix, name):
    pose = f"env:\n  pose:\n    hip: 0\n    {name}: {{}}\n    calf: -1\n    foot: {{}}\n"
    project.task(mujoco=pose.format(1, 1), motrix=pose.format(2, 2))

    fix()

    assert project.read(BASE) == f"{HEADER}env:\n  pose:\n    hip: 0\n    {name}: ???\n    calf: -1\n".replace("'", '"')


def test_nothing_moves_past_a_key_that_a_backend_lacks_or_has_elsewhere(project, fix):
    project.task(mujoco="env:\n  a: 1\n  b: 1\n  c: 1\n", motrix="env:\n  a: 1\n  c: 1\n")
    project.task("task/run", mujoco="env:\n  a: 1\n  b: 1\n", motrix="env:\n  b: 1\n  a: 1\n")

    assert "Left" not in fix()

    assert project.read(BASE) == f"{HEADER}env:\n  a: 1\n"
    assert not (project.root / "task/run/base.yaml").exists()


def test_only_the_env_and_protected_keys_move(project, fix):
    text = "algo:\n  activation: elu\n  learning_rate: 1\n  num_envs: 8\nenv:\n  gait: trot\n  num_envs: 8\n"
    project.task(mujoco=text, motrix=text)

    fix()

    assert project.read(BASE) == f"{HEADER}algo:\n  activation: elu\nenv:\n  gait: trot\n"


def test_a_variant_that_replaces_a_value_does_not_hold_it_back(project, fix):
    project.task(**AGREED, mujoco_hora="defaults: [/task/walk/mujoco, _self_]\naction_scale: 2\n")

    fix()

    assert project.read(BASE) == f"{HEADER}action_scale: 1\n"
    assert project.findings() == []


def test_a_linked_root_is_fixed_and_a_linked_task_folder_is_not(project, tmp_path):
    project.task(**AGREED).task("shared/hop", **AGREED)
    (project.root / "task/hop").symlink_to("../shared/hop")
    (tmp_path / "link").symlink_to(project.root)

    project.run("--fix", tmp_path / "link")

    assert project.read(BASE) == f"{HEADER}action_scale: 1\n"
    assert "task/hop alone: one of its files is reached through a symbolic link" in project.err


@pytest.mark.parametrize(("other", "moved"), [("*x", "a: &x [1]\nb: *x\nc: 1\n"), ("[2]", "c: 1\n")])
def test_an_anchor_moves_only_with_all_its_aliases(project, fix, other, moved):
    project.task(mujoco="a: &x [1]\nb: *x\nc: 1\n", motrix=f"a: &x [1]\nb: {other}\nc: 1\n")
    project.write({"layering.toml": 'warn = ["a", "b", "c"]'})

    fix()

    assert project.read(BASE) == HEADER + moved


@pytest.mark.parametrize(
    "defaults",
    ["defaults:\n  - /extra # why\n", "defaults: [/extra]\n", "defaults:\n- /extra\n- _self_\n", "---\n"],
)
def test_a_fixed_backend_composes_without_the_plugin_too(project, fix, defaults):
    project.write({"extra.yaml": "seed: 1"}).task(**{name: defaults + text for name, text in AGREED.items()})

    fix()

    assert "/task/walk/base@_here_" in project.read(MOTRIX)
    assert project.read(BASE) == f"{HEADER}action_scale: 1\n"


def test_a_backend_that_inherits_gets_the_base_through_its_sibling(project, fix):
    project.task(mujoco=AGREED["mujoco"], motrix="defaults: [/task/walk/mujoco, _self_]\nname: b\n")
    before = project.read(MOTRIX)

    fix()

    assert (project.read(BASE), project.read(MOTRIX)) == (f"{HEADER}action_scale: 1\n", before)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"base": "", "motrix": "defaults: [/task/walk/base, /extra, _self_]\naction_scale: 1"}, "action_scale would"),
        ({"motrix": "action_scale: 1\nname: [b"}, "does not compose"),
        ({"base": "{seed: 1}"}, "not a block mapping"),
        (
            {name: f"sim_dt: 1\nenv: {{action_scale: 1, name: {name}}}" for name in AGREED},
            "env.action_scale cannot be cut out",
        ),
    ],
)
def test_a_task_that_cannot_be_fixed_is_left_alone_with_a_reason(project, files, reason):
    project.write({"extra.yaml": "action_scale: 7"}).task(**AGREED | files).task("task/run", **AGREED)
    before = project.contents()

    project.run("--fix")

    assert "Left task/walk alone: " in project.err
    assert reason in project.err
    changed = {path.parent.name for path, content in project.contents().items() if before.get(path) != content}
    assert changed == {"run"}


def test_a_base_that_would_bring_an_ignored_header_to_life_is_not_made(project):
    before = project.task().write(dict.fromkeys((MUJOCO, MOTRIX), f"\ufeff{HEADER}kp: 1\n")).contents()

    assert project.run("--fix") == 1
    assert "@package" in project.err
    assert project.contents() == before


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"exp/a.yaml": "defaults: [/task/walk/base]"}, "exp/a.yaml includes its base.yaml too"),
        (
            {
                MOTRIX: f"{HEADER}defaults: [/task/walk/base, {{/gains: a}}, _self_]\n{AGREED['motrix']}",
                "gains/a.yaml": f"{HEADER}kp: 1",
                "gains/b.yaml": f"{HEADER}action_scale: 7",
            },
            "another option of gains could override",
        ),
    ],
)
def test_a_fix_that_could_change_a_config_that_no_task_composes_is_not_made(project, files, reason):
    before = project.task(base="", **AGREED).write(files).contents()

    project.run("--fix")

    assert reason in project.err
    assert project.contents() == before


def test_a_fragment_is_left_as_it_is(project, hydra_values):
    files = {name: f"defaults: [/task/walk/gains@pd, _self_]\n{text}" for name, text in AGREED.items()}
    project.task(**files).write({"task/walk/gains.yaml": "kp: 1"})
    before = hydra_values(project.root, "task=walk/motrix")

    assert project.run("--fix") == 0

    assert (project.read(BASE), project.read("task/walk/gains.yaml")) == (f"{HEADER}action_scale: 1\n", "kp: 1")
    assert hydra_values(project.root, "task=walk/motrix") == before


def test_a_task_that_others_build_on_is_checked_through_them(project):
    project.task(base="", **AGREED).write({"extra.yaml": "action_scale: 7"})
    before = project.task("task/run", mujoco="defaults: [/extra, /task/walk/base]").contents()

    project.run("--fix")

    assert "action_scale would change in task/run/mujoco" in project.err
    assert project.contents() == before


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_diff_writes_nothing_and_applies_as_the_fix(project):
    before = project.task(mujoco="sim_dt: 1\nname: a", motrix="sim_dt: 1\nname: b").contents()

    assert project.run("--diff") == 1
    assert project.contents() == before
    subprocess.run(["git", "apply", "-p0"], input=project.out.encode(), check=True)
    assert project.read(BASE) == f"{HEADER}sim_dt: 1\n"
    assert project.run("--fix", "--diff") == 0


def test_a_failed_write_changes_nothing(project, monkeypatch):
    before, calls = project.task(**AGREED).contents(), iter([None])

    def full_disk(_handle):
        if next(calls, "full"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)

    assert project.run("--fix") == 2
    assert "No space left" in project.err
    assert project.contents() == before


def test_a_file_saved_meanwhile_is_not_overwritten(project, monkeypatch):
    def fix_while_someone_saves(*arguments, fix_root=cli.fix_root):
        fixed = fix_root(*arguments)
        project.write({MOTRIX: "mine: 1"})
        return fixed

    monkeypatch.setattr(cli, "fix_root", fix_while_someone_saves)

    assert project.task(**AGREED).run("--fix") == 2
    assert project.read(MOTRIX) == "mine: 1"
