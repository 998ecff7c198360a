import math

import pytest

from hydra_sim2sim import Contract, Sim2SimError, load_contract
from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.values.keys import Unknown, dotted, parse_key, walk
from hydra_sim2sim.values.references import Followed

LEVELS = {
    KeyLevel.DENY: """env.action_scale env.reward.scales.tracking algo.policy.hidden_dims env.commands.ranges.x
        env.control_config.action_scale env.actions.joint_pos.scale reward.scales.pose reward.pose.weight
        env.commands.twist.ranges.x env.commands.vel_limit env.commands.twist.resampling_time_range env.sampling_mode
        algo.obs_groups.actor env.policy_observation_group env.scene.entities.robot.joint_names algo.actor_hidden_dim
        env.observations.policy.terms.gyro.params.sensor env.observations.policy.terms.scene.func
        env.rewards.alive.weight agent.policy.actor_hidden_dims agent.empirical_normalization algo.use_layer_norm
        algo.actor.class_name agent.policy.class_name algo.clip_actions env.obs_history_len env.obs.observation_mode
        env.clip_obs env.control_config.torque_control robot.control.control_type robot.control.action_clip_value""",
    KeyLevel.WARN: """env.ctrl_dt env.sim_dt env.control_config.simulate_action_latency reward.base_height_target
        env.terminations.tilt.params.max_tilt_deg env.scene.default_keyframe_name env.decimation env.sim.dt
        simulator.config.sim.control_decimation simulator.config.sim.fps robot.control.stiffness.knee
        env.scene.robot.actuators.arm.damping env.default_angles""",
    KeyLevel.ALLOW: """training.sim_backend env.scene.model_file env.domain_rand.push env.domain_rand.joint_names
        env.observations.policy.terms.gyro.noise.n_max env.observations.policy.enable_corruption env.commands.limits
        obs.noise_scales.actions env.events.reset.params.asset_cfg.joint_names""",
    KeyLevel.UNLISTED: "algo.save_interval training.wandb_project reward.pose.params.sigma algo.algorithm.class_name",
}


@pytest.mark.parametrize(("key", "level"), [(key, level) for level, keys in LEVELS.items() for key in keys.split()])
def test_built_in_lists(key, level):
    assert Contract().level(parse_key(key)) == level


def test_a_users_entry_beats_a_built_in_one_and_the_deepest_of_theirs_decides():
    contract = Contract().extended(warn=["reward.**"], allow=["env"], deny=["env.gain*"])
    assert contract.level(parse_key("reward.pose.weight")) == KeyLevel.WARN
    assert contract.level(parse_key("env.action_scale")) == KeyLevel.ALLOW
    assert contract.level(parse_key("env.gains.hip")) == KeyLevel.DENY


def differences(source, target, contract=None):
    found = compare(source, target, contract or Contract())
    return ["{}: source {}, target {}".format(each.label, *each.sides()) for each in found]


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        (1, 1.0, True),
        (True, 1, False),
        (0, False, False),
        (math.nan, math.nan, True),
        ("1", 1, False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        ({"a": None}, {}, True),
        ({3: 1}, {"3": 1}, True),
        ([1, 2], [2, 1], False),
        ([], None, False),
        ({".*": 1}, 1, False),
    ],
)
def test_equality(a, b, equal):
    assert (not differences({"action_scale": a}, {"action_scale": b})) == equal


def test_a_difference_is_reported_at_its_leaf():
    source, target = ({"env": {"actions": {"legs": {"scale": [0.25] * 12 + [last]}}}} for last in (0.25, 0.5))
    assert differences(source, target) == ["env.actions.legs.scale[12]: source 0.25, target 0.5"]


TERM = {"func": "robot.term"}


@pytest.mark.parametrize(
    ("path", "value", "matters"),
    [
        ("env.observations.policy.terms", TERM, True),
        ("env.observations.policy", TERM, True),
        ("env.observations", TERM, True),
        ("env.observations", 0.25, True),
        ("env.actions", TERM, True),
        ("env.observations", {"terms": {"gyro": TERM}}, False),
        ("env.observations", {"gyro": TERM}, False),
        ("env.observations.policy.terms.gyro.params", 1, False),
        ("env.actions.legs", 1, False),
        ("reward.scales", 1, False),
    ],
)
def test_order_matters_only_for_terms(path, value, matters):
    source, target = {"a": value, "b": value}, {"b": value, "a": value}
    for segment in reversed(path.split(".")):
        source, target = {segment: source}, {segment: target}
    assert differences(source, target) == [f"{path} (same names, different order): source a, b, target b, a"] * matters


def test_a_term_with_no_parameters_still_counts():
    source, target = ({"observations": {"actor": {"terms": terms}}} for terms in ({"a": {}}, {"a": {}, "b": {}}))
    assert differences(source, target) == ["observations.actor.terms.b: source absent, target {0 keys}"]


def test_a_protected_key_inside_a_free_list_is_compared():
    source, target = {"layers": [{"activation": "elu"}]}, {"layers": [{"activation": "tanh"}, {"units": 3}]}
    assert differences(source, target) == ["layers[0].activation: source elu, target tanh"]


@pytest.mark.parametrize("text", ["???", "${oc.env:GAIN}", "${eval:${now:%H}}", "${nowhere}"])
def test_what_cannot_be_worked_out_is_never_equal(text):
    config = Followed({"action_scale": text}).values
    assert [each.kind for each in compare(config, config, Contract())] == ["unchecked"]


def test_plain_references_are_followed_and_resolvers_are_not():
    raw = {"a": {"b": [1, 2], "c": "${.b[1]}"}, "d": "${a}", "e": "x${d.c}", "f": "${eval:${a.c}*2}", "g": "${g}"}
    followed = Followed(raw)
    assert followed.values["d"] == {"b": [1, 2], "c": 2}
    assert followed.values["e"] == "x2"
    assert followed.values["f"] == "${eval:2*2}"
    assert isinstance(followed.values["f"], Unknown)
    assert isinstance(followed.values["g"], Unknown)
    assert followed.chain(("d", "c")) == [("d", "c"), ("a", "c"), ("a", "b", "1")]


@pytest.mark.parametrize("key", [("a", "b"), ("clip", ".*"), ("a", 3, "b"), ("a", "", 'q"[x]'), ("größe", "a\nb")])
def test_keys_survive_being_spelled(key):
    assert parse_key(dotted(key)) == key


def test_layering_toml_adds_to_the_contract(tmp_path):
    text = 'deny = ["obs"]\r\nordered = ["obs.terms"]\r\nunordered = ["obs.obs_dict.*"]  # größe\r\n'
    (tmp_path / "layering.toml").write_bytes(text.encode("utf-8-sig"))
    contract = load_contract(tmp_path / "layering.toml")
    source = {"obs": {"terms": {"a": 1, "b": 1}, "obs_dict": {"actor": ["x", "y"], "critic": ["x", "y"]}}}
    target = {"obs": {"terms": {"b": 1, "a": 1}, "obs_dict": {"actor": ["y", "x"], "critic": ["x", "z"]}}}
    assert [dotted(each.key) for each in compare(source, target, contract)] == ["obs.terms", "obs.obs_dict.critic"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('denny = ["a"]', "Did you mean 'deny'"),
        ('deny = "a"', "Expected `list`, got `str` - at `deny`"),
        ('deny = ["a..b"]', "not a key pattern"),
        ('deny = ["a"', "not valid TOML"),
        ('[renamed]\nenv.a = "b"', "in quotes"),
        ('[layers]\ngroup = "x"', "double brackets"),
        ('[[layers]]\ngroup = "x"\nbackend = []', "Did you mean 'backends'"),
        ("[[layers]]", "needs a config group"),
    ],
)
def test_a_bad_layering_toml_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "layering.toml").write_text(text)
    with pytest.raises(Sim2SimError, match=f"layering.toml.*{cause}"):
        load_contract(tmp_path / "layering.toml")


@pytest.mark.parametrize("name", ["actionScale", "ACTION_SCALE", "Action_Scale", "hipActionScale"])
def test_built_in_names_match_in_any_spelling(name):
    assert Contract().level(("task", name)) == KeyLevel.DENY


def test_one_pattern_may_be_given_without_a_list():
    assert Contract().extended(deny="gain").level(("gain",)) == KeyLevel.DENY


def test_a_users_names_match_as_written():
    contract = Contract().extended(deny=["my_gain"])
    assert (contract.level(("my_gain",)), contract.level(("myGain",))) == (KeyLevel.DENY, KeyLevel.UNLISTED)


def test_watch_and_free_never_weaken_a_list(tmp_path):
    (tmp_path / "layering.toml").write_text('watch = ["rig", "env.scene.cart"]\nfree = ["**.label"]')
    contract = load_contract(tmp_path / "layering.toml")
    levels = {
        "rig.mass": KeyLevel.WATCH,
        "rig.action_scale": KeyLevel.DENY,
        "rig.label": KeyLevel.ALLOW,
        "rig.observations.a.label": KeyLevel.DENY,
        "env.scene.cart.mass": KeyLevel.WATCH,
    }
    assert {key: contract.level(parse_key(key)) for key in levels} == levels


def test_recorded_levels_stand_in_for_the_contract_that_gave_them():
    config = {"kp": 35, "env": {"scene": {"a": 1}, "observations": {"a": {"noise": 1}, "b": {"noise": 1}}}}
    trained = Contract().extended(deny=["kp", "env.observations.a"], warn=["env.scene"])
    recorded = Contract(recorded=trained.levels(config))
    keys = [key for key, _ in walk(config)]
    assert [recorded.level(key) for key in keys] == [trained.level(key) for key in keys]
    assert recorded.extended(allow=["kp"]).level(("kp",)) == KeyLevel.ALLOW


def test_an_absent_key_equals_its_default():
    old, new, other = ({"observations": {"a": {"x": TERM, "concatenate_dim": dim}}} for dim in (None, -1, 0))
    assert (len(differences(old, new)), len(differences(old, other))) == (0, 1)
