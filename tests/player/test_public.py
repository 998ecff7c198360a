"""Other people's policies, played from their files as a user would."""

import shutil
from pathlib import Path

import pytest
import yaml

from sim2sim_player import play

PUBLIC = Path(__file__).parent / "public"
INDEX = yaml.safe_load((PUBLIC / "index.yaml").read_text())
SHORT = {"episodes": 4, "seconds": 5}

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", INDEX)
def test_a_public_policy_walks_as_it_does_in_another_player(shared, tmp_path, name):
    bundle = folder = shared / "policies" / name
    if (own := PUBLIC / f"{name}.yaml").exists():
        assert len(own.read_text().splitlines()) <= 25
        bundle = shutil.copy(own, shutil.copytree(folder, tmp_path / name) / "policy.yaml")

    result = play(bundle, folder / "robot.xml", overrides=INDEX[name].get("set"), **SHORT)

    assert (result.falls, result.exit_code) == (0, 0)
    assert result.session.network.is_batched
    if "speed" in INDEX[name]:
        assert result.speed == pytest.approx(INDEX[name]["speed"], abs=0.1)
    else:
        assert result.trace.error < 0.1


@pytest.mark.parametrize(
    ("name", "overrides"),
    [("unitree-rl-lab-g1", {}), ("mjlab-g1-waist-mismatch", {"action_scale.waist_yaw_joint": 0.548})],
)
@pytest.mark.parametrize("model", ["unitree-mujoco/g1_29dof.xml", "unitree-rl-gym/g1_29dof_rev_1_0.urdf"])
def test_unitrees_g1_policies_walk_on_models_without_their_meshes(shared, name, overrides, model):
    result = play(shared / "deploy" / name, shared / "models" / model, overrides=overrides, **SHORT)

    assert result.falls == 0
    assert result.speed == pytest.approx(0.46, abs=0.1)


def test_a_policy_that_leans_on_its_force_limits_walks_in_motrix(shared, tmp_path):
    pytest.importorskip("motrixsim")
    folder = shutil.copytree(shared / "policies/bhl-biped", tmp_path / "bhl")

    result = play(shutil.copy(PUBLIC / "bhl-biped.yaml", folder), folder / "robot.xml", engine="motrix", **SHORT)

    assert result.exit_code == 0


def test_a_fall_that_a_coarse_timestep_causes_is_put_right(shared):
    folder = shared / "policies/rllab-g1_23dof"

    result = play(folder, folder / "robot.xml", overrides={"timestep": 0.02}, **SHORT)

    assert (result.exit_code, result.trace.timestep) == (0, 0.005)
    assert "at a timestep of 0.02 s" in " ".join(result.notes)
