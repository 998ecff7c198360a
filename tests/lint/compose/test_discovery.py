"""LintFinding roots, primary configs and the choices that they need."""

import sys
from pathlib import Path

import pytest

DRIFT = {"mujoco": "action_scale: 1", "motrix": "action_scale: 2"}
FOUND = [("backend-drift", "motrix.yaml:2", "action_scale")]


def test_our_own_configs_are_clean(project):
    assert project.run("--strict", Path(__file__).parents[3] / "conf") == 0


@pytest.mark.parametrize(
    "defaults",
    [
        "[{task: '???'}]",
        "[{task: null}]",
        "[{task: walk/mujoco}]",
        "[{task/walk: mujoco}]",
        "[{task@job: walk/mujoco}]",
        "[{optional task: gone/mujoco}]",
        "[shared]",
        "[]",
        "[{task: '???'}, {algo: '???'}]",
        "[{task: '???'}, {algo: '${oc.env:ALGO}'}]",
        "[{task: '???'}, {override hydra/launcher: joblib}]",
    ],
)
def test_any_way_of_choosing_the_task_works(project, defaults):
    project.write({"config.yaml": f"defaults: {defaults}", "algo/ppo.yaml": "lr: 1"}).task(**DRIFT)
    if "shared" in defaults:
        project.write({"shared.yaml": "defaults: [{task: walk/mujoco}]"})

    assert [row[:2] for row in project.brief()] == [FOUND[0][:2]]


def test_every_root_below_the_path_is_found(project):
    project.task("ppo/task/walk", **DRIFT).task("sac/task/walk", **DRIFT).task(".venv/x/task/walk", **DRIFT)

    assert [row["path"] for row in project.findings()] == [f"{root}/task/walk/motrix.yaml" for root in ("ppo", "sac")]


def test_a_task_path_chooses_the_option_that_it_is_named_for(project):
    project.write({"config.yaml": "defaults: [{algo: sac}, {task: '${algo}/walk/mujoco'}]"})
    project.write({"algo/sac.yaml": "activation: relu", "algo/td3.yaml": "activation: elu"})
    project.task("task/td3/walk", mujoco="", motrix="algo: {activation: elu}")
    assert project.brief() == []

    project.task("task/sac/walk", mujoco="", motrix="algo: {activation: elu}")
    assert [row["path"] for row in project.findings()] == ["task/sac/walk/motrix.yaml"]


def test_every_primary_config_is_tried(project):
    primary = "defaults: [_self_, {{task: '???'}}]\nactivation: {}"
    project.write({"config.yaml": primary.format("elu")}).task(mujoco="", motrix="activation: elu")
    assert project.brief() == []

    project.write({"other.yaml": primary.format("relu")})
    assert project.brief() == [("backend-drift", "motrix.yaml:2", "activation")]


def test_a_single_file_brings_the_tasks_that_depend_on_it(project):
    project.task(**DRIFT).task("task/run", **DRIFT)

    assert [row["path"] for row in project.findings("task/walk/mujoco.yaml")] == ["task/walk/motrix.yaml"]
    assert project.brief("task/walk/mujoco.yaml", "task/walk/motrix.yaml", "task/walk") == FOUND
    assert len(project.brief("config.yaml")) == 2


def test_a_tree_with_no_protected_key_says_that_nothing_was_compared(project):
    project.task(mujoco="gain: 1", motrix="gain: 2")

    assert (project.run(), project.run("--strict")) == (0, 1)
    assert "nothing was compared" in project.err


def test_a_folder_with_no_simulators_name_is_not_skipped_in_silence(project):
    project.task(mujoco="defaults: [/task/shared/gains]").task("task/shared", gains="action_scale: 1")
    project.task("task/run", mj="action_scale: 1", motrixsim="action_scale: 2")
    project.task("task/hop", base="action_scale: 1")

    assert project.run() == 0
    assert [line.partition(":")[0] for line in project.err.splitlines()] == ["Skipped task/run"]
    assert project.run("task/run/motrixsim.yaml") == 2


def test_no_backend_files_is_not_a_pass(project):
    project.write({"config.yaml": "a: 1", "task/walk/mujoco.yml": "a: 1"})

    assert project.run() == 2
    assert "[[layers]]" in project.err
    assert project.run("config.yaml") == 2
    assert project.run("--ignore-unrelated", "config.yaml") == 0


@pytest.mark.parametrize(
    ("toml", "arguments", "cause"),
    [
        ("", ["nowhere"], "nowhere does not exist"),
        ("denny = []", [], "Did you mean 'deny'?"),
        ("deny = [", [], "not valid TOML"),
        ('[[layers]]\ngroup = "task"\nconfig_name = "train"', [], "no train.yaml"),
        ('[[layers]]\ngroup = "task"\noverrides = ["a b"]', [], "'a b'"),
        ("", ["--explain", "drift"], "backend-drift"),
    ],
)
def test_what_stops_the_linter_exits_with_2_and_says_why(project, toml, arguments, cause):
    assert project.task(**DRIFT).write({"layering.toml": toml}).run(*arguments) == 2
    assert cause in project.err


def test_declared_layers_are_composed_with_their_overrides(project):
    project.write({"main.yaml": "action_scale: ${exp.gain}\nk: 1", "exp/walk.yaml": "gain: 0"})
    project.write({"sim/a.yaml": "gain: 1", "sim/b.yaml": "gain: 2", "sim/notes.yaml": "gain: 3"})
    layers = '[[layers]]\ngroup = "sim"\nbackends = ["a", "b"]\nconfig_name = "main"\n'
    project.write({"layering.toml": layers + """overrides = ["+exp=walk", "exp.gain='${sim.gain}'", "~k"]"""})

    assert project.brief() == [("backend-drift", "b.yaml:1", "action_scale")]


def test_a_config_registered_in_code_can_be_waived(project):
    primary = "defaults:\n  - schema{}\n  - task: ???\n"
    assert project.write({"config.yaml": primary.format("")}).task(**DRIFT).brief() == [
        ("invalid-config", "config.yaml:2", None)
    ]
    assert project.write({"config.yaml": primary.format("  # layering: allow a dataclass")}).brief() == FOUND


def test_a_package_on_the_search_path_is_read_without_being_imported(project, monkeypatch):
    project.write({"../robot_configs/__init__.py": "raise SystemExit", "../robot_configs/robot/g1.yaml": "dof: 29"})
    project.write({"config.yaml": "defaults: [{robot: g1}, {task: '???'}]\nhydra: {searchpath: [pkg://robot_configs]}"})
    monkeypatch.syspath_prepend(project.root.parent)

    assert project.task(**DRIFT).brief() == FOUND
    assert "robot_configs" not in sys.modules


def test_entries_of_layering_toml_that_do_nothing_are_reported(project):
    toml = """\
        deny = ["algo.tau", "action_scal"]
        [renamed]
        "old" = "gone"
        [[layers]]
        group = "task"
        backends = ["mujoco", "isac"]
        [[layers]]
        group = "simulator"
        """
    project.task(mujoco="action_scale: 1").write({"layering.toml": toml, "algo/sac.yaml": "tau: 1"})

    assert [(row["line"], row["column"]) for row in project.findings()] == [(1, 21), (3, 9), (6, 23), (8, 9)]


def test_a_pattern_for_another_root_is_not_unmatched(project):
    project.task("ppo/task/walk", mujoco="clip: 1").task("sac/task/walk", mujoco="tau: 1")
    project.write({"layering.toml": 'deny = ["tau", "clip"]'})

    assert project.brief() == project.brief("ppo") == project.brief("layering.toml") == []


@pytest.mark.parametrize(
    "files",
    [
        {name: f"defaults: [/task/walk/terms@reward, _self_]\n{text}" for name, text in DRIFT.items()},
        DRIFT | {"base": "defaults: [/task/walk/terms@reward, _self_]\naction_scale: ???"},
        DRIFT | {"base": "defaults: [/task/walk/terms@_here_, _self_]\naction_scale: ???"},
    ],
)
def test_a_fragment_in_a_task_folder_is_not_a_backend(project, files):
    project.task(**files).write({"task/walk/terms.yaml": "scales: {alive: 1}"})

    assert [(row[0], row[2]) for row in project.brief()] == [("backend-drift", "action_scale")]
    project.run()
    assert "in 2 backends" in project.out


def test_a_file_that_backends_include_is_a_fragment_unless_it_is_declared_by_name(project):
    inherit = "defaults: [/task/walk/common, _self_]\naction_scale: 2"
    assert project.task(common="action_scale: 1", mujoco=inherit, motrix=inherit).run() == 0
    assert project.out == "No findings in 2 backends of 1 task.\n"

    project.write({"layering.toml": '[[layers]]\ngroup = "task"\nbackends = ["common"]'})
    assert project.brief() == [("backend-drift", "mujoco.yaml:3", "action_scale")]


def test_a_fragment_of_a_declared_group_is_not_a_backend(project):
    project.write({"config.yaml": "defaults: [{sim: a}]", "layering.toml": '[[layers]]\ngroup = "sim"'})
    engine = "defaults: [base, threads]\ndecimation: 4"
    project.task("sim", base="decimation: ???", threads="threads: 4", a=engine, b=engine)

    assert (project.run("--strict"), project.out) == (0, "No findings in 2 backends of 1 task.\n")


def test_of_two_backends_one_may_build_on_the_other(project):
    project.write({"config.yaml": "defaults: [{sim: a}]", "layering.toml": '[[layers]]\ngroup = "sim"'})
    project.task("sim", a="action_scale: 1", b="defaults: [a, _self_]\naction_scale: 2")

    assert project.brief() == [("backend-drift", "b.yaml:3", "action_scale")]


@pytest.mark.parametrize("linked", ["sac", "sac/task", "sac/task/walk"])
def test_a_linked_folder_is_linted(project, tmp_path, linked):
    project.task("ppo/task/walk", mujoco="action_scale: 1").task("sac/task/walk", **DRIFT)
    (project.root / linked).rename(tmp_path / "elsewhere")
    (project.root / linked).symlink_to(tmp_path / "elsewhere")

    for paths in ([], ["sac"], ["sac/task/walk/mujoco.yaml"]):
        assert [row["path"] for row in project.findings(*paths)] == ["sac/task/walk/motrix.yaml"]


def test_a_root_is_linted_once_however_many_links_lead_to_it(project):
    project.task("ppo/task/walk", **DRIFT)
    for link, target in {"alias": "ppo", "ppo/up": "..", "ppo/loop": "loop"}.items():
        (project.root / link).symlink_to(target)

    assert [row["path"] for row in project.findings()] == ["ppo/task/walk/motrix.yaml"]


def test_an_excluded_folder_is_not_reported(project):
    project.task(**DRIFT).task("task/old", **DRIFT).task("vendor/task/walk", **DRIFT).write({"helm/a.yaml": "a: ["})

    assert project.brief("--exclude=task/old", "--exclude=vendor", "--exclude=helm") == FOUND
    assert project.run("--exclude=task", "--exclude=vendor", "--exclude=helm") == 2


def test_an_excluded_file_is_never_edited(project):
    project.task(mujoco="kp: 1", motrix="kp: 1\ndefaults: [/vendor/soft@env]", genesis="kp: 1")
    before = project.write({"vendor/soft.yaml": "action_scale: 2"}).contents()

    assert project.run("--fix", "--add-waivers", "--exclude=vendor", "--exclude=task/walk/genesis.yaml") == 1
    assert project.contents() == before


def test_each_layers_entry_composes_the_tasks_under_its_own_options(project):
    project.write({"config.yaml": "defaults: [{algo: ppo}, {task: '???'}]"})
    project.write({"algo/ppo.yaml": "activation: elu", "algo/sac.yaml": "activation: relu"})
    entry = '[[layers]]\ngroup = "task"\noverrides = ["algo={}"]\n'.format
    assert (
        project.task(mujoco="", motrix="algo: {activation: elu}").write({"layering.toml": entry("ppo")}).brief() == []
    )

    project.write({"layering.toml": entry("ppo") + entry("sac")})
    assert project.brief() == [("backend-drift", "motrix.yaml:2", "algo.activation")]


def test_a_mapping_in_overrides_is_merged_at_every_depth(project):
    project.task(mujoco="env: {control: {action_scale: 1}}", motrix="env: {control: {action_scale: 2}}")
    project.write({"layering.toml": '[[layers]]\ngroup = "task"\noverrides = ["+env={control:{latency:1}}"]'})

    assert project.brief() == [("backend-drift", "motrix.yaml:2", "env.control.action_scale")]
