"""Backend files with a suffix, such as `mujoco_flat.yaml`, are compared within that suffix."""

import pytest


@pytest.mark.parametrize("other", ["motrix_flat", "motrix-flat", "mujoco_warp_flat"])
def test_suffixed_backends_are_compared(project, other):
    project.task(**{"mujoco_flat": "action_scale: 1", other: "action_scale: 2", "genesis_flat": "action_scale: 1"})

    assert project.brief() == [("backend-drift", f"{other}.yaml:2", "action_scale")]


def test_a_simulator_that_we_do_not_know_joins_the_variant_that_it_ends_in(project):
    project.task(mujoco="", mujoco_flat="action_scale: 1", ourSim_flat="action_scale: 2")

    assert project.brief() == [("backend-drift", "ourSim_flat.yaml:2", "action_scale")]


@pytest.mark.parametrize("base", [{}, {"base": "action_scale: 1"}])
def test_a_variant_is_held_neither_against_the_plain_backends_nor_against_their_base(project, base):
    project.task(**base, mujoco="", motrix="", mujoco_rough="action_scale: 2", motrix_rough="action_scale: 2")
    project.task(mujoco_hora="defaults: [/task/walk/mujoco, _self_]\naction_scale: 3")

    assert project.run("--strict") == 0
    assert project.out == "No findings in 5 backends of 1 task; no other backend to compare with mujoco_hora.\n"


def test_the_only_variant_of_a_folder_is_held_against_the_base(project):
    project.task(base="action_scale: 1", mujoco_flat="", motrix_flat="action_scale: 2")

    assert project.brief() == [("denied-override", "motrix_flat.yaml:2", "action_scale")]


@pytest.mark.parametrize("other", ["motrix_gpu", "mujoco_warp_gpu"])
def test_a_simulators_only_file_is_a_plain_backend_whatever_its_suffix(project, other):
    project.task(base="action_scale: 1", mujoco="", mujoco_hora="action_scale: 3", **{other: "action_scale: 2"})

    assert project.brief() == [("denied-override", f"{other}.yaml:2", "action_scale")]


def test_a_lone_variant_stays_apart_from_its_simulators_compared_file(project):
    project.task(base="action_scale: 1", mujoco_flat="", motrix_flat="", mujoco_rough="action_scale: 2")

    assert project.brief() == []


def test_a_simulator_with_two_words_is_no_variant_and_nor_is_a_declared_backend(project):
    project.task(mujoco="action_scale: 1", mujoco_warp="action_scale: 2", mujoco_gpu="action_scale: 3")
    assert [row[1] for row in project.brief()] == ["mujoco_warp.yaml:2"]

    project.write({"layering.toml": '[[layers]]\ngroup = "task"\nbackends = ["mujoco_gpu"]'})
    assert [row[1] for row in project.brief()] == ["mujoco_gpu.yaml:2", "mujoco_warp.yaml:2"]
