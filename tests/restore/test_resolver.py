import copy
import json
import pickle
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from hydra_sim2sim import (
    CrossBackendIncompatibleError,
    ExperimentTracker,
    Sim2SimConfigResolver,
    Sim2SimError,
    check_dimensions,
    extract_contract_snapshot,
    load_contract,
    resolve_sim2sim_config,
)
from hydra_sim2sim.values.keys import put, walk


def config(**env):
    return OmegaConf.create({"task_name": "Walk", "env": {"action_scale": 0.25, "ctrl_dt": 0.02, **env}, "seed": 1})


@pytest.fixture
def source(tmp_path):
    ExperimentTracker(tmp_path, config()).start().record_dimensions(obs_groups_spec={"actor": 48}, action_dim=12)
    return tmp_path


def test_the_snapshot_holds_both_protected_lists():
    assert extract_contract_snapshot(config(sim_backend="mujoco")) == {"env.action_scale": 0.25, "env.ctrl_dt": 0.02}


@pytest.mark.parametrize("mode", [None, "guard", "strict"])
def test_a_denied_difference_is_refused_with_both_values(source, mode):
    with pytest.raises(CrossBackendIncompatibleError, match=r"env\.action_scale: source 0\.25, target 0\.5") as error:
        resolve_sim2sim_config(source, config(action_scale=0.5), mode=mode)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)  # Launchers send errors between processes.


def test_restoring_returns_a_new_config_with_the_same_flags(source):
    target = config(action_scale=0.5)
    OmegaConf.set_readonly(target, True)
    resolver = Sim2SimConfigResolver(source, mode="restore")
    restored = resolver.resolve(target)
    assert (restored.env.action_scale, target.env.action_scale) == (0.25, 0.5)
    assert OmegaConf.is_readonly(restored.env)
    assert resolver.report.restored == ("env.action_scale",)


def test_a_warned_difference_is_kept_and_logged(source, caplog):
    assert resolve_sim2sim_config(source, config(ctrl_dt=0.01)).env.ctrl_dt == 0.01
    assert "env.ctrl_dt: source 0.02, target 0.01" in caplog.text


def test_an_old_run_warns_and_returns_none_unless_a_mode_is_given(source, edit_sidecar, caplog):
    edit_sidecar(source, lambda document: document.pop("contract_snapshot"))
    assert resolve_sim2sim_config(source, config(action_scale=0.5)) is None
    assert "old run" in caplog.text
    assert "env.action_scale: source 0.25, target 0.5" in caplog.text
    assert resolve_sim2sim_config(source, config(action_scale=0.5), mode="restore").env.action_scale == 0.25
    with pytest.raises(CrossBackendIncompatibleError, match="another task"):
        resolve_sim2sim_config(source, OmegaConf.merge(config(), {"task_name": "Jump"}))


def test_a_run_with_only_a_snapshot_cannot_speak_for_other_keys(tmp_path):
    (tmp_path / "run_config.json").write_text(json.dumps({"contract_snapshot": {"env.action_scale": 0.25}}))
    resolver = Sim2SimConfigResolver(tmp_path)
    resolver.resolve(config(activation="elu"))
    assert resolver.report.checked == ("env.action_scale",)
    assert resolver.report.unchecked == ("env.ctrl_dt", "env.activation")


def test_a_key_listed_after_training_protects_the_earlier_run(project, run):
    cfg = project.compose("task=walk/motrix", "seed=2")
    project.write("layering.toml", 'deny = ["seed"]')
    with pytest.raises(CrossBackendIncompatibleError, match="seed"):
        resolve_sim2sim_config(run, cfg, contract=load_contract("conf/layering.toml"))


def test_an_unknown_mode_is_an_error(source):
    with pytest.raises(Sim2SimError, match="guard, restore, strict"):
        resolve_sim2sim_config(source, config(), mode="force")


def test_dimensions(source):
    assert check_dimensions(source, obs_groups_spec={"actor": 48}, action_dim=12).unchecked == ()
    with pytest.raises(CrossBackendIncompatibleError, match=r"actor: source 48, target 45\n.*source 12, target 29"):
        check_dimensions(source, obs_groups_spec={"actor": 45}, action_dim=29)


def test_dimensions_that_a_run_lacks_are_unchecked(run, caplog):
    assert check_dimensions(run, obs_groups_spec={"actor": 1}, action_dim=1).unchecked == (
        "obs_groups_spec",
        "action_dim",
    )
    assert "unchecked" in caplog.text


names = st.sampled_from(["a", "b", "c", ".*", "x.y", "größe", 7])
scalars = st.one_of(st.booleans(), st.integers(-9, 9), st.floats(), st.sampled_from(["elu", "1", "yes", "", "é\n"]))
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3), max_leaves=5
)
terms = st.dictionaries(names, st.fixed_dictionaries({"scale": values}), max_size=4)
configs = st.fixed_dictionaries(
    {
        "env": st.fixed_dictionaries(
            {
                "action_scale": scalars,
                "observations": st.fixed_dictionaries({"actor": st.fixed_dictionaries({"terms": terms})}),
            },
            optional={"actions": terms, "joint_names": st.permutations(["hip", "knee", "ankle"])},
        )
    },
    optional={"reward": st.dictionaries(names, st.fixed_dictionaries({"weight": scalars}), max_size=3)},
)


@given(configs)
@settings(max_examples=60)
def test_a_config_passes_against_its_own_sidecar(cfg):
    with tempfile.TemporaryDirectory() as run:
        ExperimentTracker(run, cfg).start()
        resolver = Sim2SimConfigResolver(run, mode="strict")
        assert repr(resolver.resolve(OmegaConf.create(cfg))) == repr(OmegaConf.create(cfg))
        assert resolver.report.warnings == resolver.report.unchecked == ()


@given(configs, st.data())
@settings(max_examples=60)
def test_any_change_to_a_protected_leaf_is_caught(cfg, data):
    key = data.draw(st.sampled_from([key for key, value in walk(cfg) if not isinstance(value, dict | list)]))
    changed = copy.deepcopy(cfg)
    put(changed, key, data.draw(st.sampled_from(["other", None, ["other"], {"other": 1}])))
    with tempfile.TemporaryDirectory() as run:
        ExperimentTracker(run, cfg).start()
        with pytest.raises(CrossBackendIncompatibleError):
            resolve_sim2sim_config(run, changed)


@pytest.mark.slow
@given(configs, configs)
@settings(max_examples=50)
def test_restoring_twice_equals_restoring_once(source, target):
    with tempfile.TemporaryDirectory() as run:
        ExperimentTracker(run, source).start()
        once = resolve_sim2sim_config(run, target, mode="restore")
        assert repr(resolve_sim2sim_config(run, once, mode="restore")) == repr(once)
        assert repr(resolve_sim2sim_config(run, once, mode="strict")) == repr(once)
        assert list(once.env.observations.actor.terms) == list(source["env"]["observations"]["actor"]["terms"])
