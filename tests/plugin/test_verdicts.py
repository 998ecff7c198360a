"""What the flag restores, keeps and refuses, where a config is not simply equal or different."""

import pytest
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError

BASE, MOTRIX = "task/walk/base.yaml", "task/walk/motrix.yaml"
GRAVITY = "        gravity: {func: robot.obs.gravity}\n"
STRICT, RESTORE = "+sim2sim.mode=strict", "+sim2sim.mode=restore"


def refused(pattern):
    return pytest.raises(CrossBackendIncompatibleError, match=pattern)


def in_env(project, text):
    project.edit(BASE, "env:\n", f"env:\n  {text}\n")


@pytest.fixture
def saved(project):
    """Saves the composed config as another program would, with no snapshot."""

    def save(*overrides, sort_keys=False):
        config = OmegaConf.to_container(project.compose("task=walk/mujoco", *overrides))
        project.write("../saved/config.yaml", yaml.dump(config, sort_keys=sort_keys))
        return project.folder / "saved"

    return save


def test_restored_values_arrive_through_the_snapshot_group(project, run, monkeypatch):
    merged = []
    merge = ConfigLoaderImpl._compose_config_from_defaults_list

    def spy(self, defaults, repo):
        cfg = merge(self, defaults=defaults, repo=repo)
        last = defaults[-1].config_path
        merged.append((last, OmegaConf.to_container(repo.load_config(last).config), cfg.env.action_scale))
        return cfg

    monkeypatch.setattr(ConfigLoaderImpl, "_compose_config_from_defaults_list", spy)
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")
    project.play(run)
    assert merged[-1] == ("sim2sim/snapshot/source_run", {"env": {"action_scale": 0.25}}, 0.25)


def test_the_report_gives_both_values_of_what_it_restores_or_allows(project, run, capsys):
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")
    project.play(run, "reward.tracking.weight=3", "seed=2", "+sim2sim.allow=[reward]")
    report = capsys.readouterr().err
    assert "restored: env.action_scale: source 0.25, target 0.5 (task/walk/base.yaml:4)" in report
    assert "allowed: reward.tracking.weight: source 2.0, target 3\n" in report
    assert "note: seed: source 1, target 2" in report


@pytest.mark.parametrize("mode", [[], [RESTORE]])
def test_order_from_a_writer_that_sorts_is_never_restored(project, saved, capsys, mode):
    run = saved(sort_keys=True)
    assert list(project.play(run, *mode).env.observations.actor.terms) == ["gyro", "gravity", "joints"]
    assert "unchecked: env.observations.actor.terms (their order is unknown" in capsys.readouterr().err
    project.edit(BASE, GRAVITY, "")
    with refused(r"the\s+order\s+of\s+env.observations.actor.terms\s+is\s+unknown"):
        project.play(run, *mode)


def test_a_backends_warned_key_is_kept_for_a_run_with_no_snapshot(project, saved):
    in_env(project, "sim_dt: 0.005")
    run = saved()
    project.append(MOTRIX, "env: {sim_dt: 0.001}")
    assert (project.play(run).env.sim_dt, project.play(run, RESTORE).env.sim_dt) == (0.001, 0.005)


@pytest.mark.parametrize("trained", ["null", "???", "'${later:1}'"])
def test_a_typed_value_that_cannot_be_shown_equal_is_refused(project, saved, trained):
    project.edit(BASE, "action_scale: 0.25", f"action_scale: {trained}")
    run = saved()
    project.play(run)
    with refused(r"env\.action_scale: .*target 0\.5 \(command line"):
        project.play(run, "env.action_scale=0.5")


def test_equal_expressions_with_equal_inputs_are_equal(project, saved, capsys):
    project.append("config.yaml", "gain: 2")
    project.edit(BASE, "action_scale: 0.25", "action_scale: ${half:${gain}}")
    plain = saved()
    OmegaConf.register_new_resolver("half", lambda number: number / 2)
    try:
        assert project.play(plain, STRICT).env.action_scale == 1
        with refused("env.action_scale"):
            project.play(plain, "gain=3")
    finally:
        OmegaConf.clear_resolver("half")
    assert "unchecked" not in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("change", ["ctrl_dt: 0.01", "filter: 3", "action_scale: '${later:1}'"])
def test_strict_mode_refuses_what_the_default_only_names(project, run, capsys, change):
    project.append(MOTRIX, f"env: {{{change}}}")
    project.play(run)
    assert change.partition(":")[0] in capsys.readouterr().err
    with refused(change.partition(":")[0]):
        project.play(run, STRICT)


@pytest.mark.parametrize("mode", ["guard", "restore", "strict"])
def test_a_bare_checkpoint_is_an_error_once_a_mode_is_typed(project, mode):
    project.write("../bare/model.pt", "weights")
    assert project.play("bare/model.pt", "env.action_scale=1").env.action_scale == 1
    with pytest.raises(Sim2SimError, match="nothing to check against"):
        project.play("bare/model.pt", f"+sim2sim.mode={mode}")


def test_a_run_whose_protected_keys_are_all_unknown_is_no_pass(project):
    project.write("config.yaml", "env: {action_scale: '???', size: 1}")
    project.write(
        "../run/run_config.json", '{"config": {"env": {"size": 1}}, "contract_snapshot": {"env.action_scale": "???"}}'
    )
    with pytest.raises(Sim2SimError, match="none of the protected keys could be compared"):
        project.compose("+sim2sim.source_run=run")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("today", "played"),
    [("filter: 0.9", 0.5), ("filter: butter", "butter"), ("filter: {order: 2}", {"order": 2}), ("other: 1", None)],
)
def test_an_unlisted_env_key_is_restored_only_over_its_own_kind(project, capsys, today, played):
    in_env(project, "filter: 0.5")
    run = project.train()
    project.edit(BASE, "filter: 0.5", today)
    assert project.play(run).env.get("filter") == played
    assert "env.filter: source 0.5, target " in capsys.readouterr().err


def test_an_unlisted_env_key_that_was_chosen_is_kept_and_named(project, capsys):
    in_env(project, "filter: 0.5")
    run = project.train()
    project.append(MOTRIX, "env: {filter: 0.9}")
    assert (project.play(run).env.filter, project.play(run, "env.filter=1").env.filter) == (0.9, 1)
    assert capsys.readouterr().err.count("warning: env.filter: source 0.5") == 2


def test_what_is_the_targets_stays_free_inside_the_env(project, capsys):
    project.append("config.yaml", "num_envs: 4096")
    in_env(project, "device: cuda\n  copies: ${num_envs}")
    run = project.train()
    project.edit("config.yaml", "4096", "1")
    project.edit(BASE, "cuda", "cpu")
    env = project.play(run).env
    assert (env.device, env.copies) == ("cpu", 1)
    report = capsys.readouterr().err
    assert ("restored" in report, "warning: env.copies: source 4096, target 1" in report) == (False, True)


def test_default_angles_are_named_and_never_restored(project, run, capsys):
    project.edit(BASE, "[0.1, 0.2]", "[0.1, 0.3]")
    assert project.play(run, RESTORE).env.default_angles == [0.1, 0.3]
    assert "warning: env.default_angles[1]: source 0.2, target 0.3" in capsys.readouterr().err


def test_a_path_is_equal_only_if_proven_and_restored_only_to_a_file_that_is_there(project, capsys):
    project.write("layering.toml", 'deny = ["env.clip"]')
    in_env(project, "clip: motions/walk.npz")
    run = project.train()
    assert project.play(run, "env.clip=/data/walk.npz").env.clip == "/data/walk.npz"
    assert "unchecked: env.clip" in capsys.readouterr().err
    with refused("env.clip"):
        project.play(run, "env.clip=/data/walk.npz", STRICT)
    project.write("../dance/walk.npz", "other frames")
    project.edit(BASE, "walk.npz", "dance.npz")
    with refused("motions/walk.npz is not on this machine"):
        project.play(run)
    project.write("../motions/walk.npz", "frames")
    assert project.play(run).env.clip == "motions/walk.npz"
    with refused("env.clip"):
        project.play(run, "env.clip=dance/walk.npz")
    project.write("../copy/steps.npz", "frames")
    assert project.play(run, "env.clip=copy/steps.npz", STRICT).env.clip == "copy/steps.npz"


def test_an_unlisted_folder_is_not_pointed_back_into_the_run(project):
    in_env(project, "dump_folder: ./run")
    run = project.train()
    project.edit(BASE, "./run", "./today")
    assert project.play(run).env.dump_folder == "./today"


def test_a_message_offers_the_objective_when_nothing_else_differs(project, run):
    tuning = ["reward.tracking.weight=3", "env.commands.ranges.x=[-2,2]"]
    with refused(r"Only the objective(.|\n)*\+sim2sim\.allow=\[@objective\]"):
        project.play(run, *tuning)
    assert project.play(run, *tuning, "+sim2sim.allow=[@objective]").reward.tracking.weight == 3
    with refused(r"3 denied|4 denied") as error:
        project.play(run, *tuning, "algo.policy.activation=tanh")
    assert str(error.value).index("algo.policy.activation") < str(error.value).index("env.commands.ranges")
    assert "@objective" not in str(error.value)
    with refused("1 denied key:\n  error: algo.policy.activation"):
        project.play(run, *tuning, "algo.policy.activation=tanh", "+sim2sim.allow=[@objective]")


def test_a_weight_of_zero_is_no_term(project, run, capsys):
    project.play(run, "+reward.alive={func:robot.rewards.alive,weight:0}", STRICT)
    assert "warning" not in capsys.readouterr().err
    with refused("reward.upright.weight"):
        project.play(run, "reward.upright.weight=0")


def test_a_range_inside_the_trained_one_plays_where_the_contract_says_so(project, run, capsys):
    with refused("ranges.x"):
        project.play(run, "env.commands.ranges.x=[0.5,0.5]")
    project.write("layering.toml", 'narrowable = ["env.commands.ranges"]')
    project.edit(BASE, "[-1.0, 1.0]", "[0.5, 0.5]")
    assert project.play(run).env.commands.ranges.x == [0.5, 0.5]
    assert "inside the trained range" in capsys.readouterr().err
    for override in ("env.commands.ranges.x=[0.5,1.5]", "env.commands.ranges.x=[-1.5,0.5]", STRICT):
        with refused("ranges.x"):
            project.play(run, override)


def test_the_control_period_is_judged_whole(project, capsys):
    project.edit(BASE, "ctrl_dt: 0.02", "sim: {dt: 0.005}\n  decimation: 4")
    run = project.train()
    project.edit(BASE, "decimation: 4", "decimation: 10")
    assert project.play(run).env.decimation == 4
    project.append(MOTRIX, "env: {sim: {dt: 0.002}}")
    capsys.readouterr()
    assert project.play(run).env.decimation == 10
    report = capsys.readouterr().err
    assert ("warning" in report, "50 Hz on both sides" in report) == (False, True)
    assert project.play(run, "env.sim.dt=0.001").env.decimation == 10
    assert "50 Hz against 100 Hz" in capsys.readouterr().err


def test_an_app_that_copies_values_is_promised_only_what_will_arrive(project, saved):
    project.write("layering.toml", "copies_values = true")
    run, base = saved(), (project.conf / BASE).read_text()
    project.edit(BASE, "action_scale: 0.25", "action_scale: 0.5")
    with refused("env.action_scale"):
        project.play(run)
    assert project.play(run, RESTORE).env.action_scale == 0.25
    joints = "        joints: {func: robot.obs.joints, scale: 0.5}\n"
    for old, new in [
        (GRAVITY + joints, joints + GRAVITY),
        (GRAVITY, ""),
        (GRAVITY, GRAVITY + "        clock: {func: robot.obs.clock}\n"),
        ("scale: 0.5", "scale: null"),
    ]:
        project.write(BASE, base.replace(old, new))
        with refused(r"would\s+not\s+arrive"):
            project.play(run, RESTORE)


def test_a_caution_is_given_when_its_conditions_hold(project, run, capsys):
    project.write("layering.toml", '[[cautions]]\ndiffers = "sim_backend"\nunset = "env.order"\nsay = "own order"')
    project.play(run)
    assert "warning: env.order: own order" in capsys.readouterr().err
    project.play(run, "sim_backend=mujoco")
    project.play(project.train("+env.order=[hip]", name="ordered"), "+env.order=[hip]")
    assert "own order" not in capsys.readouterr().err


def test_a_contract_can_be_named_from_outside_the_tree(project, run):
    project.write("../elsewhere/mine.toml", 'deny = ["seed"]')
    with refused("seed: source 1, target 2"):
        project.play(run, "seed=2", "+sim2sim.contract=elsewhere/mine.toml")
    with pytest.raises(Sim2SimError, match=r"Cannot read nowhere\.toml"):
        project.play(run, "+sim2sim.contract=nowhere.toml")
    with pytest.raises(Sim2SimError, match=r"Unknown framework 'isaac'"):
        project.play(run, "+sim2sim.framework=isaac")


def test_a_subtree_that_is_referred_to_is_judged_once(project):
    in_env(project, "config: {reward: '${reward}'}")
    run = project.train()
    with refused("1 denied key"):
        project.play(run, "reward.tracking.weight=3")
    project.edit(BASE, "weight: 2.0", "weight: 3.0")
    cfg = project.play(run)
    assert (cfg.env.config.reward.tracking.weight, OmegaConf.is_interpolation(cfg.env.config, "reward")) == (2, True)


def test_a_denied_value_from_the_environment_is_unchecked_and_never_shown(project, capsys, monkeypatch):
    monkeypatch.setenv("PIN", "4711")
    project.edit(BASE, "action_scale: 0.25", "action_scale: ${oc.env:PIN}")
    run = project.train()
    project.play(run)
    assert "unchecked: env.action_scale" in capsys.readouterr().err
    with refused("not proven equal") as error:
        project.play(run, STRICT)
    assert "4711" not in str(error.value)


def test_sorted_terms_are_not_restored_from_a_file_that_is_unsorted_elsewhere(project, saved):
    run = saved(sort_keys=True)
    project.append("../saved/config.yaml", "git_hash: abc")
    assert list(project.play(run).env.observations.actor.terms) == ["gyro", "gravity", "joints"]
    project.write("../saved/config.yaml", "z: 1\nenv: {observations: {actor: {terms: {gravity: {}, gyro: {}}}}}")
    with refused("sorted by name"):
        project.play(run, RESTORE)


def test_a_restored_key_takes_its_place_in_a_protected_mapping(project, capsys):
    in_env(project, "default_joint_angles: {hip: 0, thigh: 1, calf: 2}")
    run = project.train()
    project.edit(BASE, "thigh: 1, ", "")
    assert list(project.play(run).env.default_joint_angles) == ["hip", "thigh", "calf"]
    assert " 1 restored" in capsys.readouterr().err


def test_a_count_of_steps_is_not_restored_beside_a_step_that_is_kept(project):
    in_env(project, "sim_dt: 0.005\n  decimation: 4")
    run = project.train()
    project.edit(BASE, "decimation: 4", "decimation: 10")
    project.edit(BASE, "ctrl_dt: 0.02", "ctrl_dt: 0.04")
    project.append(MOTRIX, "env: {sim_dt: 0.002}")
    env = project.play(run).env
    assert (env.ctrl_dt, env.sim_dt, env.decimation) == (0.02, 0.002, 10)


def test_an_unlisted_key_of_plays_own_config_is_kept(project, capsys):
    project.append("config.yaml", "env: {episode_seconds: 20}")
    run = project.train()
    project.write("play.yaml", "defaults: [config, _self_]\nenv: {episode_seconds: 600}")
    assert project.play(run, config_name="play").env.episode_seconds == 600
    assert "warning: env.episode_seconds: source 20, target 600" in capsys.readouterr().err


def test_an_unlisted_key_from_the_environment_is_unchecked(project, capsys):
    in_env(project, "gait: ${oc.env:GAIT,trot}")
    project.play(project.train())
    assert "unchecked: env.gait" in capsys.readouterr().err


def test_allowing_one_key_does_not_free_its_namesake(project):
    project.append("config.yaml", "teacher: {algo: {policy: {activation: elu}}}")
    changes = ["algo.policy.activation=tanh", "teacher.algo.policy.activation=tanh"]
    run = project.train()
    with refused("the same at teacher.algo.policy.activation"):
        project.play(run, *changes)
    with refused("teacher.algo.policy.activation: source"):
        project.play(run, *changes, "+sim2sim.allow=[algo]")


def test_an_apps_own_interpolated_node_is_never_resolved(project):
    project.append("config.yaml", "sim2sim: ${oc.env:NOT_SET_ANYWHERE}")
    assert (project.train() / "run_config.json").exists()


def test_a_typed_secret_stays_out_of_the_report(project, run, capsys):
    project.play(run, "+env.password=hunter2")
    report = capsys.readouterr().err
    assert ("env.password" in report, "hunter2" in report) == (True, False)


def test_the_only_protected_key_can_be_allowed(project, capsys):
    project.write("config.yaml", "action_scale: 1")
    project.write("../run/config.yaml", "action_scale: 2")
    assert project.compose("+sim2sim.source_run=run", "+sim2sim.allow=[action_scale]").action_scale == 1
    assert "allowed: action_scale: source 2, target 1" in capsys.readouterr().err
