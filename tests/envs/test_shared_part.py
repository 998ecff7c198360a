"""What the frameworks share, on a small manager-based env of our own. tests/frameworks/ has the real ones."""

import copy
import dataclasses
import enum
import random
import sys
from types import SimpleNamespace

import pytest
import yaml

from hydra_sim2sim import (
    Contract,
    CrossBackendIncompatibleError,
    ExperimentTracker,
    Sim2SimError,
    check_env,
    resolve_sim2sim_config,
)
from hydra_sim2sim.envs import check
from hydra_sim2sim.envs.probing import ProbeableEnv
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.plugin import unilab
from hydra_sim2sim.runs import open_run

torch = pytest.importorskip("torch")
JOINTS = ["hip", "knee", "ankle"]
POSE = [0.1, -1.0, 0.5]


def base_ang_vel(env):
    return env.velocity[:, 3:] * env.code.gyro_sign


def joint_pos_rel(env):
    return (env.angles - env.pose)[:, env.code.order]


def command(env):
    return env.command


class JointPositionAction:
    def __init__(self, env):
        self.cfg, self._entity, self._target_names = SimpleNamespace(clip=None), env.robot, JOINTS
        self._scale, self._offset = env.cfg["actions"]["joint_pos"]["scale"], env.pose


class Env:
    """It is its own managers. `code` is what no config shows."""

    step_dt, total_action_dim = 0.02, 3

    def __init__(self, scale=0.25, history=0, poses=(POSE,), **code):
        print("An env talks, and draws random numbers.", random.random(), torch.rand(1))
        self.arguments = {"scale": scale, "history": history, "poses": poses[:1], **code}
        self.code = SimpleNamespace(**{"gyro_sign": 1, "order": [0, 1, 2], "delay": 0, "builds": True, **code})
        options = {"scale": 2.0, "clip": None, "history_length": history}
        terms = {each.__name__: {"func": each, **options} for each in (base_ang_vel, joint_pos_rel, command)}
        action = {"actuator_names": [".*"], "scale": scale, "use_default_offset": True}
        self.cfg = {"observations": {"actor": {"terms": terms}}, "actions": {"joint_pos": action}}
        self.cfg |= {"decimation": 4, "sim": {"mujoco": {"timestep": 0.005}}}
        self.robot, self.pose, self.action = SimpleNamespace(joint_names=JOINTS), torch.tensor(poses), torch.zeros(1, 3)
        self.observation_manager = ObservationManager(terms, max(history, 1))
        self.action_manager, self.active_terms, self.is_closed = self, ["joint_pos"], False

    def get_term(self, name):
        return JointPositionAction(self)

    def reset(self):
        self.command, self.queue = torch.rand(1, 3), [self.action] * self.code.delay

    def process_action(self, action):
        self.queue.append(action)

    def apply_action(self):
        self.targets = self.pose + self.cfg["actions"]["joint_pos"]["scale"] * self.queue.pop(0)

    def step(self, action):
        self.process_action(action)
        self.apply_action()

    def close(self):
        self.is_closed = True


class ObservationManager:
    __module__ = "toy.managers"

    def __init__(self, terms, frames):
        self.terms, self.frames = terms, frames
        self.active_terms, self.group_obs_term_dim = {"actor": list(terms)}, {"actor": [(3 * frames,)] * 3}

    def get_term_cfg(self, group, name):
        return SimpleNamespace(**self.terms[name])


class ToyEnv(ProbeableEnv):
    def default_pose(self):
        return self.env.pose

    def model_interface(self, joints):
        return {"kp": 20}

    def spare(self):
        if not self.env.code.builds:
            raise MemoryError("no room")
        return ToyEnv(Env(**self.env.arguments))

    def observe(self, root, velocity, angles, speeds):
        self.env.velocity, self.env.angles, manager = velocity, angles, self.env.observation_manager
        return [[term["scale"] * term["func"](self.env)] * manager.frames for term in manager.terms.values()]

    def targets(self):
        return dict(zip(JOINTS, self.env.targets[0].tolist(), strict=True))


@pytest.fixture(autouse=True)
def toy_framework(monkeypatch):
    monkeypatch.setitem(check.FRAMEWORKS, "toy", ToyEnv)
    monkeypatch.setattr(torch.compiler, "set_stance", lambda _: torch.no_grad())  # The real one imports for a second.


def recorded(folder, env):
    with ExperimentTracker(folder, {"env": env.cfg}) as tracker:
        tracker.record_env(env)
    return folder


def stock(folder, env):
    (folder / "params").mkdir(parents=True)
    (folder / "params/env.yaml").write_text(yaml.dump(env.cfg, sort_keys=False))
    return folder


@pytest.fixture
def source(tmp_path):
    return recorded(tmp_path, Env())


@pytest.mark.parametrize("history", [0, 2])
def test_the_same_env_passes_wrapped_or_not(tmp_path, history):
    run, env = recorded(tmp_path, Env(history=history)), Env(history=history)
    for given in (env, SimpleNamespace(unwrapped=env), SimpleNamespace(env=SimpleNamespace(env=env))):
        report = check_env(run, given)
        assert {"probes.observations", "probes.actions", "joints", "action_scale", "kp"} <= set(report.checked)
        assert set(report.unchecked) == {"terms.*.kind", "body", "kd"}
    assert open_run(run).interface["terms"]["joint_pos_rel"]["joints"] == JOINTS


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"order": [1, 0, 2]}, "terms.*.joints"),
        ({"gyro_sign": -1}, "probes.observations.actor.base_ang_vel"),
        ({"delay": 1}, "probes.actions"),
        ({"scale": 0.5}, "action_scale"),
        ({"poses": [[0.1, -1.2, 0.5]]}, "default_pose"),
    ],
)
def test_one_cause_is_refused_under_one_key_which_allows_it(source, change, key):
    with pytest.raises(CrossBackendIncompatibleError) as error:
        check_env(source, Env(**change))
    assert str(error.value).endswith(f"allow [{key}].")
    assert len(check_env(source, Env(**change), allow=[key]).labelled("allowed")) == 1


def test_a_stock_run_is_checked_as_far_as_its_config_states(tmp_path):
    report = check_env(stock(tmp_path, Env()), Env(gyro_sign=-1))
    assert {"observations", "action_scale", "control_period"} <= set(report.checked)
    assert {"probes.observations", "probes.actions", "joints"} <= set(report.unchecked)
    with pytest.raises(CrossBackendIncompatibleError, match="history"):
        check_env(tmp_path, Env(history=2))


def test_the_trainers_clip_counts_only_where_a_wrapper_shows_one(tmp_path):
    env = Env(poses=[[0.0] * 3])
    env.cfg["actions"]["joint_pos"] |= {"use_default_offset": False, "offset": 0.0}
    (stock(tmp_path, env) / "params/agent.yaml").write_text("clip_actions: 2.0\nobs_normalization: true\n")
    assert "normalizer" not in check_env(tmp_path, env).unchecked
    assert "action_clip" in check_env(tmp_path, SimpleNamespace(env=env, clip_actions=2.0)).checked
    with pytest.raises(CrossBackendIncompatibleError, match="action_clip"):
        check_env(tmp_path, SimpleNamespace(env=env, clip_actions=1.0))


def test_a_cameras_group_is_unchecked(tmp_path):
    env = Env()
    env.cfg["observations"]["camera"] = {"terms": {"depth": {"func": "tasks.camera_depth"}}}
    env.observation_manager.active_terms["camera"] = ["depth"]
    agent = {"obs_groups": {"actor": ["actor", "camera"]}, "actor": {"cnn_cfg": {"output_channels": [8]}}}
    (stock(tmp_path, env) / "params/agent.yaml").write_text(yaml.dump(agent))
    assert "observations.camera" in check_env(tmp_path, env).unchecked


def test_a_randomized_pose_is_unchecked_and_no_difference(source):
    report = check_env(source, Env(poses=[POSE, [0.1, -1.05, 0.5]]))
    assert ("default_pose", ("knee",)) in [(each.key, each.subjects) for each in report.labelled("unchecked")]


def test_a_spare_that_cannot_be_built_leaves_the_rest_checked(source):
    assert "a copy of the env could not be probed: no room" in str(check_env(source, Env(builds=False)))
    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        check_env(source, Env(builds=False, scale=0.5))


def test_probes_of_the_users_own_are_left_to_check_probes(tmp_path):
    with ExperimentTracker(tmp_path, {"env": Env().cfg}) as tracker:
        tracker.record_probes([0.5], lambda state: {"actor": [state]})
        tracker.record_action_probes(3, lambda actions: actions)
    assert {"probes.observations", "probes.actions"} <= set(check_env(tmp_path, Env()).unchecked)


def test_the_env_the_random_streams_and_the_terminal_are_left_alone(source, capsys):
    env = Env()
    before, states, _ = copy.copy(vars(env)), (random.getstate(), torch.get_rng_state().tolist()), capsys.readouterr()
    check_env(source, env)
    assert all(value is before.get(name) for name, value in vars(env).items())
    assert (states, capsys.readouterr().out) == ((random.getstate(), torch.get_rng_state().tolist()), "")


def test_another_kind_of_env_is_sent_to_check_interface(source):
    with pytest.raises(Sim2SimError, match=r"SimpleNamespace is no manager-based env.*check_interface"):
        check_env(source, SimpleNamespace())


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setitem(sys.modules, "unilab.base.registry", module := SimpleNamespace(make=lambda env: env))
    return module


def watch(run, options):
    assert unilab.check_the_next_env(run, options, options.adjust(Contract()))


def test_the_flag_checks_the_first_env_and_then_unwraps_the_function(source, registry, capsys):
    make, env = registry.make, Env(scale=0.5)
    for _ in range(2):  # The first job makes no env.
        watch(open_run(source), Options())
    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        registry.make(env)
    assert (registry.make, env.is_closed) == (make, True)

    watch(open_run(source), Options(allow=("action_scale",)))
    assert registry.make(env) is env
    assert "allowed: action_scale" in capsys.readouterr().err


def test_under_the_flag_an_env_that_cannot_be_read_plays_unchecked(source, registry, capsys):
    watch(open_run(source), Options())
    assert registry.make("a direct env") == "a direct env"
    assert "unchecked: env" in capsys.readouterr().err


def test_under_the_flag_an_old_run_warns_and_plays_unless_a_mode_is_typed(source, registry, capsys):
    old = dataclasses.replace(open_run(source), snapshot=None)
    watch(old, Options())
    registry.make(Env(scale=0.5))
    assert "warning: action_scale" in capsys.readouterr().err
    watch(old, Options(mode="guard"))
    with pytest.raises(CrossBackendIncompatibleError):
        registry.make(Env(scale=0.5))


def test_the_flag_says_that_the_env_is_still_to_come_and_obeys_layering_toml(project, run, registry, source, capsys):
    project.play(run, "task=walk/mujoco")
    *_, verdict, last = capsys.readouterr().err.splitlines()
    assert (verdict.startswith("Compatible"), last) == (True, unilab.NOT_YET_CHECKED)

    (file := project.folder / "outside.toml").write_text('allow = ["action_scale"]')
    unilab.check_the_next_env(open_run(source), Options(), Options(contract=str(file)).adjust(Contract()))
    registry.make(Env(scale=0.5))
    assert "allowed: action_scale" in capsys.readouterr().err


class Transmission(enum.Enum):
    JOINT = "joint"


@dataclasses.dataclass
class TermCfg:
    func: object = joint_pos_rel
    ids: slice = dataclasses.field(default_factory=lambda: slice(None))
    kind: Transmission = Transmission.JOINT
    clip: tuple = (-1.0, 1.0)
    action_scale: float = 0.5


def test_live_config_objects_read_as_their_dump_does(tmp_path):
    run = stock(tmp_path, SimpleNamespace(cfg=dataclasses.asdict(TermCfg())))
    assert as_saved(TermCfg()) == open_run(run).config["env"]
    assert resolve_sim2sim_config(run, {"env": TermCfg()}, mode="strict")
    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        resolve_sim2sim_config(run, {"env": TermCfg(action_scale=1.0)}, mode="strict")


def test_a_lag_in_an_observation_warns_whichever_side_has_it(source, tmp_path):
    lagging = Env()
    lagging.observation_manager.terms["joint_pos_rel"] |= {"delay_min_lag": 5, "delay_max_lag": 5}
    (warning,) = check_env(source, lagging).warnings
    assert warning.startswith("terms.joint_pos_rel.delay: source [0, 0], target [5, 5]")

    run = stock(tmp_path / "lagging", lagging)
    assert not check_env(run, lagging).warnings
    with pytest.raises(CrossBackendIncompatibleError, match="delay"):
        check_env(run, Env(), mode="strict")


def test_a_live_refusal_under_the_flag_gives_the_override_that_allows_it(source, registry):
    watch(open_run(source), Options(source_run=str(source)))
    with pytest.raises(CrossBackendIncompatibleError, match=r"pass \+sim2sim.allow=\[action_scale"):
        registry.make(Env(scale=0.5))
