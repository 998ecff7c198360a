"""denied-override, backend-drift and warned-override. Line 1 of every task file is its header."""

import pytest

BASE = "env:\n  action_scale: 0.25\n  ctrl_dt: 0.02\n"
SCALE = "env.action_scale"


def test_an_override_is_shown_at_its_line_with_both_values(project):
    project.task(base=BASE, mujoco="", motrix="env:\n  action_scale: 0.5\n")

    assert project.findings() == [
        {
            "rule": "denied-override",
            "severity": "error",
            "path": "task/walk/motrix.yaml",
            "line": 3,
            "column": 3,
            "key": SCALE,
            "message": "env.action_scale is 0.5 here, but 0.25 in base.yaml:3",
        }
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("env: {action_scale: 0.5}", 2),
        ("env: null", 2),
        ("env: 3", 2),
        ("env:\n  action_scale: null", 3),
        ("half: &half 0.5\nenv:\n  action_scale: *half", 4),
        ("tuned: &tuned\n  action_scale: 0.5\nenv:\n  <<: *tuned", 3),
        ("tuned: &tuned\n  action_scale: 0.5\nenv: *tuned", 3),
        ("env:\n  'action_scale': '0.25'", 3),
        ("env:\n  action_scale: ${oc.env:SCALE}", 3),
    ],
)
def test_every_way_of_writing_an_override_is_caught(project, text, line):
    project.task(base=BASE, mujoco="", motrix=text)

    assert ("denied-override", f"motrix.yaml:{line}", SCALE) in project.brief()


def test_an_override_under_another_package_is_caught(project):
    project.task(base=BASE, mujoco="")
    project.write({"task/walk/motrix.yaml": "# @package env\ndefaults: [/task/walk/base, _self_]\naction_scale: 0.5"})

    assert project.brief() == [("denied-override", "motrix.yaml:3", SCALE)]


def test_an_override_from_an_included_file_is_shown_there(project):
    project.task(base=BASE, mujoco="", motrix="defaults: [/task/walk/base, /tuning/soft@env, _self_]")
    project.write({"tuning/soft.yaml": "action_scale: 0.5"})

    assert project.brief() == [("denied-override", "soft.yaml:1", SCALE)]


def test_a_backend_that_picks_another_option_overrides_its_keys(project):
    project.write({"config.yaml": "defaults: [{algo: small}, {task: '???'}, _self_]"})
    project.write({"algo/small.yaml": "hidden_dims: [64]", "algo/big.yaml": "hidden_dims: [512]"})
    project.task(base=BASE, mujoco="", motrix="defaults: [{override /algo: big}]")

    assert project.brief() == [("denied-override", "big.yaml:1", "algo.hidden_dims[0]")]


def test_the_apps_defaults_count_as_part_of_the_base(project):
    project.write({"config.yaml": "defaults: [_self_, {task: null}]\nalgo: {activation: elu}"})
    project.task(base=BASE, mujoco="", motrix="algo: {activation: tanh}")

    assert [row["message"] for row in project.findings()] == ["algo.activation is tanh here, but elu in config.yaml:2"]


def test_a_key_that_the_base_lacks_is_one_drift_if_the_backends_dispute_it(project):
    project.task(base="", mujoco="action_scale: 0.25", motrix="action_scale: 0.5")

    assert project.brief() == [("backend-drift", "motrix.yaml:2", "action_scale")]
    assert project.task(mujoco="").brief() == [("denied-override", "motrix.yaml:2", "action_scale")]


def test_restating_an_option_warns_of_the_other_options(project):
    project.write({"config.yaml": "defaults: [{algo: ppo}, {task: '???'}]", "algo/ppo.yaml": "activation: elu"})

    (finding,) = project.task(base="", mujoco="algo: {activation: elu}", motrix="").findings()
    assert "in algo/ppo.yaml:1. Under another option the backends may differ" in finding["message"]


def test_restating_the_base_is_a_warning_that_only_strict_fails_on(project):
    project.task(base=BASE, mujoco="", motrix="env: {action_scale: 0.25}")

    assert [(row["rule"], row["severity"]) for row in project.findings()] == [("denied-override", "warning")]
    assert (project.run(), project.run("--strict")) == (0, 1)


def test_undoing_a_siblings_override_is_not_restating(project):
    undo = "defaults: [/task/walk/mujoco, _self_]\nenv: {action_scale: 0.25}"
    project.task(base=BASE, mujoco="env: {action_scale: 0.5}", motrix=undo)

    assert project.brief() == [("denied-override", "mujoco.yaml:2", SCALE)]


def test_a_value_that_the_base_leaves_open_need_only_agree(project):
    project.task(base="action_scale: ???", mujoco="action_scale: 1", motrix="action_scale: 1.0")
    assert project.brief() == []

    project.task(motrix="action_scale: 2")
    assert project.brief() == [("backend-drift", "motrix.yaml:2", "action_scale")]


def test_allowed_and_unlisted_keys_are_free(project):
    project.task(base=BASE, mujoco="scene: {file: a}", motrix="scene: {file: b}\nsolver: {iterations: 3}")

    assert project.run("--strict") == 0


@pytest.mark.parametrize("files", [{"base": BASE, "mujoco": ""}, {"mujoco": BASE}])
def test_a_warned_key_warns_with_or_without_a_base(project, files):
    project.task(**files, motrix="env:\n  ctrl_dt: 0.01\n" + ("" if "base" in files else "  action_scale: 0.25"))

    assert project.brief() == [("warned-override", "motrix.yaml:3", "env.ctrl_dt")]
    assert project.run() == 0


def test_drift_is_told_once_at_the_odd_backend(project):
    project.task(mujoco="action_scale: 0.5", **dict.fromkeys(("motrix", "genesis", "drake"), "action_scale: 0.25"))

    (finding,) = project.findings()
    assert finding["path"] == "task/walk/mujoco.yaml"
    assert finding["message"] == "action_scale is 0.5 here, but 0.25 for drake, genesis, motrix (drake.yaml:2)"


def test_an_inherited_fault_is_told_once_where_it_is_set(project):
    inherit = "defaults: [/task/walk/motrix, _self_]"
    project.task(base=BASE, mujoco="", motrix="env: {action_scale: 0.5}", genesis=inherit, drake=inherit)

    assert project.brief() == [("denied-override", "motrix.yaml:2", SCALE)]


def test_a_key_that_one_backend_lacks_is_shown_where_the_other_sets_it(project):
    project.task(mujoco="\naction_scale: 0.25", motrix="")

    assert project.brief() == [("backend-drift", "mujoco.yaml:3", "action_scale")]


@pytest.mark.parametrize("base", [{}, {"base": ""}])
def test_drift_is_traced_through_references(project, base):
    project.write(
        {"config.yaml": "defaults: [_self_, {task: '???'}]\nenv: {action_scale: '${gain}'}\ngain: ${k}\nk: 1"}
    )
    project.task(**base, mujoco="", motrix="name: m\nk: 2")

    (finding,) = project.findings()
    assert (finding["path"], finding["line"], finding["key"]) == ("task/walk/motrix.yaml", 3, SCALE)
    assert finding["message"].startswith("through k, env.action_scale is 2 here, but 1 ")


def test_the_same_reference_on_both_sides_blames_what_it_refers_to(project):
    project.task(mujoco="action_scale: ${k}\nk: 1", motrix="action_scale: ${k}\nk: 2")

    assert project.brief() == [("backend-drift", "motrix.yaml:3", "action_scale")]


def test_swapped_terms_are_drift_and_swapped_rewards_are_not(project):
    text = "observations:\n  actor:\n    terms: {{{0}: {{}}, {1}: {{}}}}\nreward:\n  scales: {{{0}: 1, {1}: 1}}"
    project.task(mujoco=text.format("gyro", "pos"), motrix=text.format("pos", "gyro"))

    (finding,) = project.findings()
    assert (finding["line"], finding["key"]) == (4, "observations.actor.terms")
    assert "different order" in finding["message"]


def test_the_same_files_in_another_order_are_blamed_on_the_defaults_list(project):
    project.write({"parts/a.yaml": "action_scale: 1", "parts/b.yaml": "action_scale: 2"})
    project.task(mujoco="defaults: [/parts/a, /parts/b]", motrix="defaults: [/parts/b, /parts/a]")

    assert project.brief() == [("backend-drift", "motrix.yaml:2", "parts.action_scale")]


def test_one_line_that_changes_many_values_is_one_finding(project):
    project.task(base="reward:\n  scales: {a: 1, b: 2, c: 3}\nhidden_dims: [1, 2]", mujoco="")
    project.task(motrix="reward: null\nhidden_dims: [3, 4]")

    assert [row["message"].partition(" (")[2] for row in project.findings()] == [
        "and 1 more difference in this value)",
        "and 2 more differences in this value); objective only",
    ]


def test_resolvers_are_compared_as_text_and_never_called(project, monkeypatch):
    monkeypatch.setenv("A", "secret")
    monkeypatch.setenv("B", "secret")
    project.task(mujoco="activation: ${oc.env:A}", motrix="activation: ${oc.env:A}")
    assert project.brief() == []

    project.task(motrix="activation: ${oc.env:B}")
    assert project.brief() == [("backend-drift", "motrix.yaml:2", "activation")]
    assert "secret" not in project.out


def test_a_reference_inside_a_resolver_is_followed(project):
    project.task(base="action_scale: ${eval:'2 * ${k}'}\nk: 1", mujoco="", motrix="k: 2")

    assert project.brief() == [("denied-override", "motrix.yaml:2", "action_scale")]


def test_a_task_may_build_on_another_task(project):
    project.task(base=BASE, mujoco="", motrix="")
    project.task(
        "task/run", base="", **{name: f"defaults: [/task/walk/{name}, _self_]" for name in ("mujoco", "motrix")}
    )
    assert project.brief() == []

    project.task(motrix="env: {action_scale: 0.5}")
    assert project.brief() == [("denied-override", "motrix.yaml:2", SCALE)]


def test_layering_toml_extends_the_contract(project):
    project.task(mujoco="kp: 1\naction_scale: 1", motrix="kp: 2\naction_scale: 2")
    project.write({"layering.toml": 'deny = ["kp"]\nallow = ["action_scale"]'})

    assert project.brief() == [("backend-drift", "motrix.yaml:2", "kp")]


def test_an_ordered_mapping_is_denied_too(project):
    project.task(mujoco="inputs: {a: 1, b: 2}", motrix="inputs: {b: 2, a: 1}")
    assert project.brief() == []

    assert project.write({"layering.toml": 'ordered = ["inputs"]'}).brief() == [
        ("backend-drift", "motrix.yaml:2", "inputs")
    ]


def test_a_reference_with_a_default_is_followed_when_its_key_is_there(project):
    project.task(base="action_scale: ${oc.select:k,1}\nk: 1", mujoco="", motrix="k: 2")

    assert project.brief() == [("denied-override", "motrix.yaml:2", "action_scale")]


def test_the_summary_counts_the_values_that_could_not_be_worked_out(project):
    assert project.task(base="action_scale: ${oc.env:SCALE}\nseed: ???", mujoco="", motrix="").run() == 0
    assert project.out == "No findings in 2 backends of 1 task; 1 value compared only as text.\n"


def test_leaving_out_a_file_with_denied_keys_is_an_override(project):
    project.write({"config.yaml": "defaults: [{algo: ppo}, {task: '???'}]", "algo/ppo.yaml": "activation: elu"})
    project.task(base="", motrix="defaults: [{override /algo: null}]")

    assert project.brief() == [("denied-override", "motrix.yaml:2", "algo.activation")]


def test_a_key_is_named_as_it_is_written_rather_than_as_a_copy_of_it(project):
    project.write({"config.yaml": "defaults: [_self_, {task: '???'}]\ncopy: ${env}"})
    project.task(mujoco="env: {action_scale: 1}", motrix="env: {action_scale: 2}")

    assert project.brief() == [("backend-drift", "motrix.yaml:2", SCALE)]


def test_a_value_that_is_an_error_is_not_a_warning_too(project):
    assert project.task(base=BASE, mujoco="", motrix="env: null").brief() == [
        ("denied-override", "motrix.yaml:2", SCALE)
    ]


def test_a_key_that_only_one_backend_leaves_open_is_shown_at_its_line(project):
    assert project.task(mujoco="action_scale: ???", motrix="").brief() == [
        ("backend-drift", "mujoco.yaml:2", "action_scale")
    ]


def test_where_the_base_is_silent_the_odd_backend_is_blamed_even_if_it_has_the_apps_default(project):
    project.write({"config.yaml": "defaults: [_self_, {task: '???'}]\nactivation: elu"})
    project.task(base="", motrix="activation: elu", **dict.fromkeys(("mujoco", "genesis", "mjx"), "activation: tanh"))

    (finding,) = project.findings()
    assert finding["path"] == "task/walk/motrix.yaml"
    assert finding["message"] == "activation is elu here, but tanh for mujoco, genesis, mjx (mujoco.yaml:2)"

    (finding,) = project.task(motrix="").findings()
    assert finding["message"] == "activation is tanh here and for genesis, mjx, but elu for motrix (config.yaml:2)"


def test_what_all_backends_add_alike_is_a_warning_that_fix_clears(project):
    project.task(base="seed: 1", mujoco="action_scale: 1", motrix="action_scale: 1")

    assert [row["severity"] for row in project.findings()] == ["warning", "warning"]
    assert project.findings("--fix") == []


def test_what_could_not_move_without_changing_an_order_is_not_asked_to(project):
    project.task(base="seed: 1", mujoco="env:\n  seed: 1\n  action_scale: 1", motrix="env:\n  action_scale: 1")

    assert project.findings() == []


def test_a_null_in_the_base_is_left_for_backends_that_agree(project):
    assert project.task(base="action_scale: null", mujoco="action_scale: 1", motrix="action_scale: 1").findings() == []


def test_a_value_of_the_base_that_no_backend_keeps_is_said_to_be_dead(project):
    project.task(base="action_scale: 1", mujoco="action_scale: 2", motrix="action_scale: 2")

    assert all(row["message"].endswith("No backend keeps that value, so change it there") for row in project.findings())
    assert project.run() == 1


@pytest.mark.parametrize("base", [{}, {"base": ""}])
def test_an_unlisted_key_of_the_env_warns_and_the_number_of_envs_does_not(project, base):
    project.task(**base, mujoco="env:\n  num_envs: 9\n  imu: {gyro: pelvis}", motrix="env: {num_envs: 1}")
    assert project.brief() == [("warned-override", "mujoco.yaml:4", "env.imu.gyro")]

    (finding,) = project.task(mujoco="env:\n  imu: {gyro: pelvis, acc: torso}").findings()
    assert finding["message"].startswith("env.imu is {gyro, acc} here, but absent")


def test_the_policys_interface_comes_before_its_objective_and_each_is_named(project):
    text = "reward:\n  scales: {{alive: {0}}}\nsim_dt: {0}\naction_scale: {0}"
    project.task(mujoco=text.format(1), motrix=text.format(2))

    assert [row[2] for row in project.brief()] == ["action_scale", "reward.scales.alive", "sim_dt"]
    project.run()
    assert [line for line in project.out.splitlines() if line.endswith(":")] == [
        "Errors that change the policy's inputs, outputs or network:",
        "Errors that change only its objective:",
        "Warnings about the task and the policy:",
    ]


def test_a_narrowed_range_is_reported_though_it_plays(project):
    project.write({"layering.toml": 'narrowable = ["commands.ranges"]'})
    project.task(mujoco="commands: {ranges: {x: [-1, 1]}}", motrix="commands: {ranges: {x: [0, 1]}}")

    (finding,) = project.findings()
    assert finding["severity"] == "error"
    assert finding["message"].endswith("; objective only")
    assert "trained" not in finding["message"]


def test_the_control_period_is_compared_in_hertz(project):
    timing = "env: {{sim: {{dt: {}}}, decimation: {}}}".format
    assert project.task(mujoco=timing(0.005, 4), motrix=timing(0.002, 10)).findings() == []

    (finding,) = project.task(motrix=timing(0.005, 2)).findings()
    assert "100 Hz here and 50 Hz there" in finding["message"]


def test_a_weight_of_zero_is_no_drift_from_no_term(project):
    project.task(mujoco="reward: {scales: {a: 1}}", motrix="reward: {scales: {a: 1, b: 0}}")

    assert project.findings() == []


def test_the_frameworks_profile_applies_and_is_named(project):
    project.task(mujoco="algo: {num_atoms: 101}", motrix="algo: {num_atoms: 501}")
    assert project.run() == 0

    assert project.write({"layering.toml": 'framework = "unilab"'}).run() == 1
    assert project.out.endswith("; read as UniLab.\n")


@pytest.mark.parametrize(("key", "found"), [("chekpoint", 1), ("checkpoint", 0), ("sim2sim.source_run", 0)])
def test_a_misspelt_checkpoint_key_is_reported(project, key, found):
    project.write({"layering.toml": f'checkpoint_key = "{key}"'}).task(mujoco="checkpoint: null\naction_scale: 1")

    assert project.brief() == [("unmatched-pattern", "layering.toml:1", key)] * found


def test_allow_may_name_a_key_of_the_live_checks(project):
    project.write({"layering.toml": 'allow = ["default_pose.knee", "default_poze"]'}).task(mujoco="action_scale: 1")

    assert project.brief() == [("unmatched-pattern", "layering.toml:1", "default_poze")]


def test_a_shared_value_that_fix_cannot_cut_out_of_a_flow_mapping_says_so(project):
    project.task(base="", **{name: f"env: {{action_scale: 1, sim_backend: {name}}}" for name in ("mujoco", "motrix")})

    assert {row["message"].rpartition("; ")[2] for row in project.findings()} == {
        "--fix moves a {flow: mapping} only whole"
    }
