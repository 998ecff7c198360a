"""The table of modes, and what restoring does, through Hydra's compose API."""

import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError

BASE, MOTRIX = "task/walk/base.yaml", "task/walk/motrix.yaml"
GYRO = "        gyro: {func: robot.obs.gyro, noise: {std: 0.2}}\n"
GRAVITY = "        gravity: {func: robot.obs.gravity}\n"
TERMS = "env.observations.actor.terms"


def text(cfg):
    return OmegaConf.to_yaml({key: cfg[key] for key in ("env", "reward", "algo", "normalizer")})


def refused(pattern):
    return pytest.raises(CrossBackendIncompatibleError, match=pattern)


CHANGES = {
    "base": (lambda p: p.edit(BASE, "action_scale: 0.25", "action_scale: 0.5"), "guard restore"),
    "defaults": (lambda p: p.edit("config.yaml", "normalization: true", "normalization: false"), "guard restore"),
    "default option": (lambda p: p.edit("algo/small.yaml", "[64, 32]", "null"), "guard restore"),
    "absent": (
        lambda p: p.edit(BASE, "  tracking: {func: robot.rewards.tracking, weight: 2.0}\n", ""),
        "guard restore",
    ),
    "term order": (lambda p: p.edit(BASE, GYRO + GRAVITY, GRAVITY + GYRO), "guard restore"),
    "term gone": (lambda p: p.edit(BASE, GYRO, ""), "guard restore"),
    "name order": (lambda p: p.edit(BASE, "[hip, knee,", "[knee, hip,"), "guard restore"),
    "other type": (lambda p: p.edit(BASE, "action_scale: 0.25", "action_scale: {'.*': 1}"), "guard restore"),
    "backend": (lambda p: p.append(MOTRIX, "env: {action_scale: 0.5}"), "restore"),
    "backend nulls a parent": (lambda p: p.append(MOTRIX, "env: {commands: null}"), "restore"),
    "new term in base": (lambda p: p.edit(BASE, GYRO, GYRO + "        clock: {func: robot.obs.clock}\n"), "restore"),
    "new reward": (lambda p: p.append(BASE, "  alive: {func: robot.rewards.alive, weight: 1}"), "restore"),
    "other option": (lambda p: ["algo=big"], "restore"),
    "typed": (lambda p: ["env.action_scale=0.5"], ""),
    "typed item": (lambda p: ["algo.policy.hidden_dims.1=8"], ""),
    "typed mapping": (lambda p: ["env.commands={ranges:{x:[0,1]}}"], ""),
    "typed null": (lambda p: ["algo.policy.hidden_dims=null"], ""),
    "typed removal": (lambda p: ["~reward.upright"], ""),
    "typed addition": (lambda p: [f"+{TERMS}.gravity.scale=2"], ""),
    "typed order": (lambda p: [f"~{TERMS}.gyro", f"+{TERMS}.gyro={{func:robot.obs.gyro}}"], ""),
    "typed removal of a group": (lambda p: ["~algo"], ""),
}


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["guard", "restore", "strict"])
@pytest.mark.parametrize("name", CHANGES)
def test_where_a_value_comes_from_decides(project, run, name, mode):
    trained = project.compose("task=walk/mujoco")
    change, restoring_modes = CHANGES[name]
    overrides = [*(change(project) or []), f"+sim2sim.mode={mode}"]
    if mode in restoring_modes:
        cfg = project.play(run, *overrides, "algo.lr=1e-3")
        assert (cfg.env, cfg.reward, cfg.algo, cfg.normalizer) == (
            trained.env,
            trained.reward,
            trained.algo,
            trained.normalizer,
        )
        assert list(cfg.env.observations.actor.terms) == ["gyro", "gravity", "joints"]
    else:
        with refused("denied key"):
            project.play(run, *overrides)


def test_the_error_lists_every_refused_difference_with_its_place_from_the_config_root(project, run):
    project.append(MOTRIX, "env:\n  action_scale: 0.5\n  ctrl_dt: 0.01")
    project.edit(BASE, "weight: 2.0", "weight: 3.0")
    with refused("denied") as error:
        project.play(run, "algo.policy.activation=tanh")
    assert str(error.value).splitlines()[:3] == [
        "CrossBackendIncompatibleError: run was trained with other values for 2 denied keys:",
        "  error: algo.policy.activation: source elu, target tanh (command line: algo.policy.activation=tanh)",
        "  error: env.action_scale: source 0.25, target 0.5 (task/walk/motrix.yaml:4)",
    ]


def test_a_warned_key_is_restored_from_base_and_kept_from_a_backend(project, run, capsys):
    project.edit(BASE, "ctrl_dt: 0.02", "ctrl_dt: 0.04")
    assert project.play(run).env.ctrl_dt == 0.02
    project.append(MOTRIX, "env: {ctrl_dt: 0.01}")
    assert project.play(run).env.ctrl_dt == 0.01
    assert "warning: env.ctrl_dt: source 0.02, target 0.01 (task/walk/motrix.yaml:3)" in capsys.readouterr().err


def test_restoring_keeps_the_targets_own_keys(project, run):
    project.edit(BASE, GYRO + GRAVITY, GRAVITY + GYRO)
    project.append(MOTRIX, "env: {default_angles: [1, 2], observations: {actor: {terms: {gyro: {noise: {std: 9}}}}}}")
    cfg = project.play(run, f"+{TERMS}.gravity.noise.std=3", "env.observations.actor.enable_corruption=false")
    terms = cfg.env.observations.actor.terms
    assert list(terms) == ["gyro", "gravity", "joints"]
    assert (terms.gyro.noise.std, terms.gravity.noise.std, cfg.env.default_angles) == (9, 3, [1, 2])
    assert cfg.env.observations.actor.enable_corruption is False


def test_a_backend_that_orders_the_terms_is_refused(project, run):
    project.edit(BASE, GYRO, "")
    project.append(MOTRIX, "env: {observations: {actor: {terms: {gyro: {func: robot.obs.gyro}}}}}")
    with refused(r'(?s)different order.*\["gyro", "gravity".*\["gravity", "joints".*motrix'):
        project.play(run)


@pytest.mark.parametrize("defaults", ["[/mixins/wide]", "[{override /algo: big}]", "[/task/walk/other]"])
def test_what_a_backend_file_pulls_in_is_the_backends(project, run, defaults):
    for name in ("mixins/wide", "task/walk/other"):
        project.write(f"{name}.yaml", "# @package _global_\nalgo: {policy: {hidden_dims: [9]}}")
    project.append(MOTRIX, f"defaults: {defaults}")
    with refused("hidden_dims"):
        project.play(run)


def test_interpolations_follow_restored_values(project, run):
    project.edit(BASE, "action_scale: 0.25", "action_scale: ${gain}\n  echo: ${env.action_scale}")
    project.append("config.yaml", "gain: 0.5")
    cfg = project.play(run)
    assert (cfg.env.action_scale, cfg.env.echo, cfg.gain) == (0.25, 0.25, 0.25)
    with refused("command line: gain=0.7"):
        project.play(run, "gain=0.7")
    project.append(MOTRIX, "gain: 0.6")
    with refused("motrix.yaml:3"):
        project.play(run)


def test_a_key_that_a_restored_key_moves_is_restored_too(project):
    project.edit(BASE, "joints, scale: 0.5", "joints, scale: '${env.action_scale}'")
    run = project.train("env.observations.actor.terms.joints.scale=0.5")
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")
    cfg = project.play(run)
    assert (cfg.env.action_scale, cfg.env.observations.actor.terms.joints.scale) == (0.25, 0.5)


def test_a_value_inside_a_reference_is_restored_at_its_origin(project, run):
    project.edit(BASE, "commands:\n    ranges: {x: [-1.0, 1.0]}", "commands: ${joystick}")
    project.append("config.yaml", "joystick: {ranges: {x: [0, 1]}, rate: 2}")
    cfg = project.play(run)
    assert cfg.env.commands == cfg.joystick == {"ranges": {"x": [-1.0, 1.0]}, "rate": 2}


def test_a_value_that_cannot_be_worked_out_is_listed_as_unchecked(project, run, capsys):
    project.append(MOTRIX, "env: {action_scale: '${later:1}'}")
    project.play(run)
    assert "unchecked: env.action_scale" in capsys.readouterr().err


def test_hydras_own_resolver_is_checked(project, run):
    project.append(MOTRIX, "algo: {policy: {activation: '${hydra:runtime.choices.algo}'}}")
    with refused("source elu, target small"):
        project.play(run)


def test_groups_with_protected_keys_follow_the_run(project):
    project.write("exp/slow.yaml", "# @package _global_\nenv: {sim_dt: 0.001}")
    run = project.train("algo=big", "logger=file", "+exp=slow")
    cfg = project.compose(f"+sim2sim.source_run={run}", return_hydra_config=True)
    assert (cfg.algo.lr, cfg.sim_backend, cfg.env.sim_dt, cfg.logger.kind) == (1e-4, "mujoco", 0.001, "console")
    assert cfg.hydra.overrides.task == [f"+sim2sim.source_run={run}"]


def test_an_option_that_is_gone_is_reported(project, capsys):
    run = project.train("algo=big")
    (project.conf / "algo/big.yaml").unlink()
    assert project.play(run).algo.policy.hidden_dims == [512, 256, 128]
    assert "the run chose algo=big" in capsys.readouterr().err


def test_another_task_is_never_restored(project, run):
    with refused("(?s)another task.*task/walk.*task/hop"):
        project.compose("task=hop/mujoco", f"+sim2sim.source_run={run}", "+sim2sim.mode=restore")


@pytest.mark.parametrize("knows_choices", [True, False])
def test_another_task_name_within_one_task_folder_warns(project, run, capsys, knows_choices):
    if not knows_choices:
        project.write("../saved/config.yaml", OmegaConf.to_yaml(project.compose("task=walk/mujoco")))
        run = project.folder / "saved"
    project.append(MOTRIX, "task_name: Stroll")
    assert project.play(run).task_name == "Stroll"
    assert "warning: task_name: source Walk, target Stroll" in capsys.readouterr().err
    with refused("task_name"):
        project.play(run, "+sim2sim.mode=strict")
    project.append("task/hop/mujoco.yaml", "task_name: Hop")
    with refused("another task"):
        project.compose("task=hop/mujoco", f"+sim2sim.source_run={run}")


def test_renamed_keys_and_folders(project, run):
    project.edit(BASE, "action_scale: 0.25", "control: {action_scale: 0.5}")
    (project.conf / "task/walk").rename(project.conf / "task/stroll")
    project.write(
        "../layering.toml", '[renamed]\n"env.action_scale" = "env.control.action_scale"\n"task/walk" = "task/stroll"'
    )
    cfg = project.compose("task=stroll/motrix", f"+sim2sim.source_run={run}")
    assert cfg.env.control.action_scale == 0.25
    assert "action_scale" not in cfg.env


def test_the_lists_can_be_adjusted_for_one_command(project, run, capsys):
    assert project.play(run, "env.action_scale=1", "+sim2sim.allow=[env.action_*]").env.action_scale == 1
    with refused("seed: source 1, target 2"):
        project.play(run, "seed=2", "+sim2sim.deny=[seed]")
    project.play(run, "+sim2sim.deny=[sead]")
    assert "sead matches no key" in capsys.readouterr().err


def test_a_key_on_no_list_today_keeps_its_level_and_is_warned_about_in_format_1(project, edit_sidecar, capsys):
    run = project.train("+sim2sim.deny=[seed]")
    with pytest.raises(CrossBackendIncompatibleError, match="seed"):
        project.play(run, "seed=2")
    edit_sidecar(run, lambda document: document.update(format=1, levels=None))
    assert project.play(run, "seed=2").seed == 2
    assert "warning: seed: source 1, target 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("+sim2sim.sourcerun=x", "Did you mean 'source_run'"),
        ("+sim2sim.mode=restor", "Did you mean 'restore'"),
        ("+sim2sim.allow=[1]", "takes key patterns"),
        ("+sim2sim.source_run=", "path is empty"),
        ("+sim2sim=run", "holds options"),
    ],
)
def test_a_bad_option_is_an_error(project, override, cause):
    with pytest.raises(Sim2SimError, match=cause):
        project.compose("task=walk/motrix", override)


def test_the_flag_works_from_a_file(project, run):
    project.append("config.yaml", "sim2sim: {source_run: null}")
    assert project.compose("task=walk/motrix", "env.action_scale=1").env.action_scale == 1
    project.append(MOTRIX, f"sim2sim: {{source_run: {run}}}")
    with refused("action_scale"):
        project.compose("task=walk/motrix", "env.action_scale=1")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["2026_01", "1.10", "true", "größe (2)", "lr=1,seed=2"])
def test_the_path_is_taken_as_typed(project, name):
    if not name.isalnum() and not name[0].isdigit() and hasattr(OmegaConf, "structural_equality"):
        pytest.skip("Hydra 1.4 parses the command line before any plugin sees it, so this path needs quotes")
    project.train(name=name)
    assert project.play(name).sim2sim.source_run == str(project.folder / name)


def test_no_protected_key_on_either_side_is_an_error(project):
    project.write("config.yaml", "gain: 1")
    project.write("../run/.hydra/config.yaml", "gain: 2")
    with pytest.raises(Sim2SimError, match=r"no protected key.*layering\.toml"):
        project.compose("+sim2sim.source_run=run")
    assert project.compose("+sim2sim.source_run=run", "+sim2sim.deny=[gain]").gain == 2


@pytest.mark.parametrize("how", ["no snapshot", "only .hydra"])
def test_an_old_run_restores_what_both_sides_have(project, run, edit_sidecar, capsys, how):
    edit_sidecar(run, lambda document: document.pop("contract_snapshot"))
    if how == "only .hydra":
        (run / "run_config.json").unlink()
    project.append(MOTRIX, "env: {action_scale: 0.5}\nreward: {alive: {weight: 1}}")
    cfg = project.play(run)
    report = capsys.readouterr().err
    assert (cfg.env.action_scale, cfg.reward.alive.weight) == (0.25, 1)
    assert report.count("old run") == 1
    assert "unchecked: reward.alive.weight" in report
    with refused("command line"):
        project.play(run, "env.action_scale=0.7")
    with refused("another task"):
        project.compose("task=hop/mujoco", f"+sim2sim.source_run={run}")


def test_a_run_that_saved_nothing_falls_back_entirely(project, capsys):
    project.write("../run/model.pt", "weights")
    assert text(project.play("run/model.pt")) == text(project.compose("task=walk/motrix"))
    assert "Not compared: no key was checked" in capsys.readouterr().err


@pytest.mark.parametrize("value", ["${trap:1}", "\\${trap:1}", "${seed}"])
def test_text_in_a_run_is_never_evaluated(project, run, edit_sidecar, value):
    calls = []
    OmegaConf.register_new_resolver("trap", calls.append, replace=True)
    edit_sidecar(run, lambda document: document["contract_snapshot"].update({"env.action_scale": value}))
    with refused(r"never\s+evaluated"):
        project.play(run, "+sim2sim.mode=restore")
    assert not calls


def test_code_is_restored_only_from_a_package_that_the_target_names(project, run):
    file = run / "run_config.json"
    saved = file.read_text()
    file.write_text(saved.replace("robot.obs.gyro", "robot.obs.old_gyro"))
    assert project.play(run).env.observations.actor.terms.gyro.func == "robot.obs.old_gyro"
    file.write_text(saved.replace("robot.obs.gyro", "os.system"))
    with refused(r"os\.system is code from a package"):
        project.play(run, "+sim2sim.mode=restore")


def test_keys_with_dots_and_integers_are_restored_unchanged(project):
    project.edit(BASE, "action_scale: 0.25", "action_scale: {'.*': 0.25, 3: 0.5, '4': .inf}")
    run = project.train()
    project.edit(BASE, "{'.*': 0.25, 3: 0.5, '4': .inf}", "null")
    assert project.play(run).env.action_scale == {".*": 0.25, 3: 0.5, "4": float("inf")}


def test_a_mistyped_option_is_an_error_beside_options_in_a_file(project, run):
    project.append("config.yaml", "sim2sim: {mode: strict}")
    with pytest.raises(Sim2SimError, match="source_run"):
        project.compose("task=walk/motrix", f"+sim2sim.sourcerun={run}")


def test_a_mode_without_a_run_is_an_error(project):
    with pytest.raises(Sim2SimError, match="no run to check against"):
        project.compose("task=walk/motrix", "+sim2sim.mode=strict")


@pytest.mark.parametrize("file", ["model.pt", "config.yaml"])
def test_strict_mode_refuses_a_run_that_saved_no_protected_key(project, file):
    project.write(f"../bare/{file}", "epochs: 3")
    with pytest.raises(Sim2SimError, match="nothing to check against"):
        project.play("bare", "+sim2sim.mode=strict")


def test_a_reference_with_a_default_is_followed(project):
    project.append("config.yaml", "shared: {scale: 0.25}")
    project.edit(BASE, "action_scale: 0.25", "action_scale: ${oc.select:shared.scale,1}")
    run = project.train()
    with refused("env.action_scale"):
        project.play(run, "shared.scale=0.5")


def test_an_ordered_mapping_is_protected(project):
    project.write("layering.toml", 'ordered = ["inputs"]')
    project.append(BASE, "inputs: {gyro: 3, clock: 2}")
    run = project.train()
    project.edit(BASE, "{gyro: 3, clock: 2}", "{clock: 2, gyro: 3}")
    assert list(project.play(run).inputs) == ["gyro", "clock"]


def test_terms_with_nested_parameters_keep_their_order(project):
    gyro, clock = "gyro: {func: a, frame: {body: imu}}", "clock: {func: b, gait: {period: 1}}"
    project.append(BASE, f"observations: {{{gyro}, {clock}}}")
    run = project.train()
    project.edit(BASE, f"{gyro}, {clock}", f"{clock}, {gyro}")
    assert list(project.play(run).observations) == ["gyro", "clock"]
