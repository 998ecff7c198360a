"""Break a trained Go2 run in ways that no config shows. Each is caught before the rollout, by name."""

import shutil
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import torch

from sim2sim_lab.checkpoints import list_checkpoints
from sim2sim_lab.env.spec import TERMS
from sim2sim_lab.robots import find_model
from sim2sim_lab.trainers import TRAINERS, trainer_class
from sim2sim_player.control.actions import Actuation
from sim2sim_player.control.terms import BUILT_IN
from sim2sim_player.engines import ENGINES, motrix_engine

pytestmark = pytest.mark.slow

MOTRIX = "task=go2_joystick_flat/motrix"
on_both_engines = pytest.mark.parametrize("task", [f"task=go2_joystick_flat/{name}" for name in ENGINES])


@pytest.fixture(scope="module")
def own_model_run(trained, tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "go2.xml"
    shutil.copy(find_model("go2"), model)
    return trained("ppo", "go2_joystick_flat/mujoco", f"env.scene.model_file={model}"), model


@pytest.fixture
def play_edited(own_model_run, play):
    """Edit the very file that the run was trained on, so that the two configs are equal."""
    run, model = own_model_run

    def play_edited(edit, task):
        spec = mujoco.MjSpec.from_file(str(find_model("go2")))
        edit(spec)
        model.write_text(spec.to_xml())
        return play(run, task, f"env.scene.model_file={model}")

    return play_edited


def warnings(outcome):
    assert outcome.code == 0, outcome.err
    return outcome.err.partition("WARNING")[2]


@on_both_engines
def test_model_saved_again_without_a_change_raises_no_alarm(play_edited, task):
    assert not warnings(play_edited(lambda spec: None, task))


@on_both_engines
def test_swapped_actuators_are_an_error_naming_both_joints(play_edited, task):
    def swap(spec):
        spec.actuator("FR_thigh").target, spec.actuator("RL_thigh").target = "RL_thigh", "FR_thigh"

    message = play_edited(swap, task).refusal

    assert "CrossBackendIncompatibleError" in message
    assert "FR_thigh" in message
    assert "RL_thigh" in message


@on_both_engines
def test_edited_keyframe_is_an_error_naming_the_joint(play_edited, task):
    def bend(spec):
        spec.key("home").qpos[spec.compile().joint("RL_calf").qposadr[0]] -= 0.3

    message = play_edited(bend, task).refusal

    assert "RL_calf" in message
    assert "RR_calf" not in message


@on_both_engines
def test_halved_force_limit_is_a_warning_naming_the_joint(play_edited, task):
    def weaken(spec):
        spec.actuator("FL_calf").forcerange /= 2

    message = warnings(play_edited(weaken, task))

    assert "FL_calf" in message
    assert "FR_calf" not in message


@on_both_engines
def test_another_joint_count_fails_on_dimensions_before_the_checkpoint_is_read(play_edited, monkeypatch, task):
    def weld_a_hip(spec):
        qpos = np.delete(spec.key("home").qpos, spec.compile().joint("FR_hip").qposadr[0])
        spec.delete(spec.actuator("FR_hip"))
        spec.delete(spec.joint("FR_hip"))
        spec.key("home").qpos = qpos

    loads = []
    monkeypatch.setattr(trainer_class("ppo"), "load", lambda *args: loads.append(args))

    message = play_edited(weld_a_hip, task).refusal

    assert "CrossBackendIncompatibleError" in message
    assert "action_dim" in message
    assert "obs_groups_spec" in message
    assert not loads


def on_joints(pattern, **values):
    def edit(spec):
        for joint in (joint for joint in spec.joints if pattern in joint.name and joint.name):
            for name, value in values.items():
                setattr(joint, name, value)

    return edit


def slippery_feet(spec):
    for geom in (geom for geom in spec.geoms if geom.classname.name == "sole"):
        geom.friction[0], geom.priority = 0.05, 1


def longer_thighs(spec):
    for body in (body for body in spec.bodies if body.name.endswith("calf")):
        body.pos *= 1.1


def twice_the_mass(spec):
    for body in spec.bodies[1:]:
        body.mass *= 2


@on_both_engines
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (on_joints("FL_hip", axis=[-1, 0, 0]), ("FL_hip", "flipped")),
        (on_joints("RR_thigh", axis=[0, -1, 0]), ("RR_thigh", "flipped")),
        (on_joints("FR_calf", axis=[0, -1, 0]), ("FR_calf", "flipped")),
        (on_joints("calf", ref=0.2), ("zero", "0.2 rad")),
    ],
)
def test_other_geometry_is_an_error_that_says_what_it_is(play_edited, task, edit, words):
    message = play_edited(edit, task).refusal

    assert all(word in message for word in words)


@on_both_engines
@pytest.mark.parametrize(
    ("edit", "word"),
    [
        (slippery_feet, "friction"),
        (longer_thighs, "moved by 21 mm"),
        (twice_the_mass, "mass"),
        (on_joints("_", armature=0.1), "armature"),
        (on_joints("_", damping=[2, 0, 0]), "damping"),
        (on_joints("_", frictionloss=2), "friction_loss"),
    ],
)
def test_other_dynamics_are_a_warning_that_says_what_they_are(play_edited, task, edit, word):
    assert word in warnings(play_edited(edit, task))


def test_engine_that_misreads_the_file_is_caught_by_the_foot_probes(trained, play, monkeypatch):
    run, load = trained(), motrix_engine.MotrixEngine.__init__

    def misread(engine, robot, scene, *arguments):
        scene.joint("RL_thigh").axis *= -1
        load(engine, robot, scene, *arguments)

    monkeypatch.setattr(motrix_engine.MotrixEngine, "__init__", misread)

    message = play(run, MOTRIX).refusal

    assert "RL_foot" in message
    assert "FL_foot" not in message


@pytest.mark.parametrize(
    ("change", "word"),
    [(lambda a: 2 * a, "scale"), (lambda a: a + 1, "offset"), (lambda a: a.clip(-1, 1), "clip"), (np.fliplr, "order")],
)
def test_action_code_that_changed_is_an_error_naming_how(trained, play, monkeypatch, change, word):
    run, targets = trained(), Actuation.control
    monkeypatch.setattr(Actuation, "control", lambda self, actions: targets(self, change(actions)))

    assert word in play(run, MOTRIX).refusal


def blamed_terms(message):
    assert "CrossBackendIncompatibleError" in message
    return {term for term in TERMS if term in message}


def test_angular_velocity_in_the_world_frame_is_an_error_naming_the_term(trained, play, monkeypatch):
    run = trained()
    monkeypatch.setitem(BUILT_IN, "base_ang_vel", BUILT_IN["world_ang_vel"])

    assert blamed_terms(play(run, MOTRIX).refusal) == {"base_ang_vel"}


def test_clock_that_no_longer_rests_is_an_error_naming_the_term(trained, play, monkeypatch):
    run, clock = trained(), BUILT_IN["gait_phase"]
    monkeypatch.setitem(BUILT_IN, "gait_phase", lambda now, term: clock(now, replace(term, rest_below=0)))

    assert blamed_terms(play(run, MOTRIX).refusal) == {"gait_clock"}


def test_quaternion_unconverted_both_ways_is_caught_by_the_foot_probes(trained, play, monkeypatch):
    run = trained()
    monkeypatch.setattr(motrix_engine, "_wxyz_order", lambda size, starts: np.arange(size))

    assert "probes.feet" in play(run, MOTRIX).refusal


@pytest.mark.parametrize("pair", [("base_ang_vel", "projected_gravity"), ("joint_pos", "joint_vel")])
def test_equal_width_terms_swapped_in_code_are_an_error_naming_both(trained, play, monkeypatch, pair):
    run = trained()
    for name, function in zip(pair, [BUILT_IN[TERMS[name]] for name in reversed(pair)], strict=True):
        monkeypatch.setitem(BUILT_IN, TERMS[name], function)

    assert blamed_terms(play(run, MOTRIX).refusal) == set(pair)


@pytest.mark.parametrize("algo", TRAINERS)
def test_normalizer_not_loaded_is_an_error_saying_that_the_policy_differs(trained, play, monkeypatch, algo):
    import mlx.nn

    def without_normalizer(entries):
        return {name: value for name, value in dict(entries).items() if not name.endswith(("mean", "var", "_std"))}

    run = trained(algo)
    for module, method, rebuild in [
        (torch.nn.Module, "load_state_dict", dict),
        (mlx.nn.Module, "load_weights", lambda entries: list(entries.items())),
    ]:

        def load_partly(self, entries, load=getattr(module, method), rebuild=rebuild):  # noqa: B008
            return load(self, rebuild(without_normalizer(entries)), strict=False)

        monkeypatch.setattr(module, method, load_partly)

    assert "policy differs" in play(run, MOTRIX).refusal


@pytest.mark.parametrize("algo", TRAINERS)
def test_another_runs_checkpoint_is_an_error_saying_that_the_policy_differs(trained, play, copy_of, algo):
    run = copy_of(trained(algo))
    shutil.copy(list_checkpoints(trained(algo, "go2_joystick_flat/mujoco", "seed=1"))[-1], run)

    assert "policy differs" in play(run, MOTRIX).refusal


def test_run_recorded_without_interface_and_probes_plays_with_them_unchecked(train, play, monkeypatch):
    from hydra_sim2sim import ExperimentTracker

    for method in ("record_interface", "record_probes", "record_action_probes", "record_foot_probes", "record_policy"):
        monkeypatch.setattr(ExperimentTracker, method, lambda *args, **kwargs: None)
    run = train("task=go2_joystick_flat/mujoco").folder

    outcome = play(run, MOTRIX)

    assert outcome.result["episodes"] == 4
    assert "Checked on the live env: dimensions\n" in outcome.err
    unchecked = outcome.err.partition("unchecked:")[2]
    assert all(check in unchecked for check in ("joints", "default_pose", "probes.observations", "probes.policy"))
