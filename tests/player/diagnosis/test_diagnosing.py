"""Mistakes that are planted in the example, and found by playing it."""

import json
import shlex
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from hydra_sim2sim.policy.spec import Rounded
from sim2sim_player import play
from sim2sim_player.cli import main
from sim2sim_player.control import terms
from sim2sim_player.control.situation import rotation_matrices
from sim2sim_player.session import prepare

SHORT = {"episodes": 2, "seconds": 4}


def test_the_command_names_a_mistake_with_its_line_and_a_set_that_cures_it(bundle, capsys):
    file = bundle.change({"terms.projected_gravity.scale": -1})
    line = 1 + ["projected_gravity" in each for each in file.read_text().splitlines()].index(True)
    arguments = [str(file), "--robot", str(bundle.robot.path), "--episodes", "2", "--seconds", "4"]

    assert main(arguments) == 1
    text = capsys.readouterr().out
    assert text.splitlines()[0].split() == ["told", "mujoco", "repaired"]
    assert "cause: The gravity has the wrong sign" in text
    assert f"policy.yaml:{line}: set terms.projected_gravity.scale to 1.0" in text
    assert main([*arguments, *shlex.split(text.rpartition("To try it first:")[2].splitlines()[0])]) == 0
    assert "take the exact values from training" in text


def test_a_timestep_that_a_deploy_file_states_is_kept_in_the_confirmation(bundle):
    spec = prepare(bundle.change({"terms.joint_vel.scale": 1}), bundle.robot).stated

    result = play(replace(spec, timestep=Rounded(0.004)), bundle.robot, **SHORT)

    assert [cause.key for cause in result.causes] == ["terms.joint_vel.scale"]
    assert result.repaired.timestep == 0.004


def test_nothing_is_searched_after_a_pass_or_if_nobody_asks(bundle):
    assert play(bundle.file, bundle.robot, **SHORT).diagnosis is None
    failed = play(bundle.change({"action_scale": 2}), bundle.robot, diagnose=False, **SHORT)
    assert (failed.exit_code, failed.diagnosis) == (1, None)


def test_a_correct_bundle_that_is_asked_too_much_gets_no_cause(bundle):
    result = play(bundle.file, bundle.robot, command=(4, 0, 0), **SHORT)

    assert (result.exit_code, result.causes) == (1, ())
    assert "beyond its training" in str(result)


@pytest.mark.slow
def test_two_mistakes_are_both_named_and_their_edits_make_it_walk(bundle):
    bundle.change({"action_scale": 1.0, "joints": lambda old: [*old[::3], *old[1::3], *old[2::3]]})

    result = play(bundle.file, bundle.robot, **SHORT)

    assert {cause["key"] for cause in json.loads(json.dumps(result.plain()))["causes"]} == {"action_scale", "joints"}
    bundle.apply(edit for cause in result.causes for edit in cause.edits)
    assert play(bundle.file, bundle.robot, **SHORT).session.spec == bundle.correct


@pytest.mark.slow
def test_a_joint_whose_axis_is_flipped_in_the_model_is_named(bundle, tmp_path):
    model = mujoco.MjSpec.from_file(str(bundle.robot.path))
    joint = model.joint("FL_thigh")
    joint.axis, joint.range = -joint.axis, -joint.range[::-1]
    (tmp_path / "flipped.xml").write_text(model.to_xml())

    result = play(bundle.file, tmp_path / "flipped.xml", **SHORT)

    assert ["sign of FL_thigh" in cause.message for cause in result.causes] == [True]
    assert play(bundle.file, tmp_path / "flipped.xml", overrides=result.diagnosis.overrides, **SHORT).exit_code == 0


@pytest.mark.slow
def test_a_registered_term_that_misreads_the_quaternion_is_named(bundle, monkeypatch):
    def gravity(now, term):
        return -rotation_matrices(np.roll(now.base.quaternion, 1, axis=1))[:, 2]

    monkeypatch.setitem(terms._REGISTERED, "projected_gravity", gravity)

    (cause,) = play(bundle.file, bundle.robot, **SHORT).causes

    assert cause.key == "terms.projected_gravity"
    assert "quaternion order" in cause.message


@pytest.mark.slow
def test_a_network_that_cannot_walk_gets_no_cause_but_what_was_tried(bundle):
    result = play(bundle.change({"kp": 5}), bundle.robot, network=lambda obs: 0 * obs[:, :12], **SHORT)

    assert result.causes == ()
    assert "No cause was found" in str(result)
    assert any("default pose cannot be held" in clue for clue in result.diagnosis.clues)
