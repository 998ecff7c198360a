"""Trees that other people wrote, with real Hydra as the judge."""

import json
import re

import pytest

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract
from layering_lint.compose.backend import BackendComposer
from layering_lint.compose.root import App, Root
from layering_lint.files.workspace import Workspace

HUMANOIDVERSE = """
[[layers]]
group = "simulator"
backends = ["isaacgym", "isaacsim", "genesis"]
config_name = "base"
overrides = [
    "+exp=locomotion", "+robot=h1/h1_10dof", "+rewards=loco/reward_h1_locomotion", "+domain_rand=NO_domain_rand",
    "+obs=loco/leggedloco_obs_singlestep_withlinvel", "+terrain=terrain_locomotion_plane",
]
"""


def backends(project):
    """The root and `task=` option of every config."""
    for path in sorted(project.root.glob("*/task/**/*.yaml")):
        root, _, *option = path.relative_to(project.root).with_suffix("").parts
        if path.stem != "base":
            yield project.root / root, "/".join(option)


@pytest.fixture
def hydra_configs(project, hydra_values):
    def configs():
        for primary in project.root.glob("*/config.yaml"):  # Hydra 1.4 cannot override a default of `task: a/b`.
            primary.write_text(re.sub(r"- task: [^$\s]+", "- task: ???", primary.read_text()))
        choices = {"offpolicy": lambda option: [f"algo={option.partition('/')[0]}"]}
        return {
            (root, option): hydra_values(root, f"task={option}", *choices.get(root.name, lambda _: [])(option))
            for root, option in backends(project)
        }

    return configs


def linter_configs(project):
    roots = {path: Root(path, Workspace()) for path in project.root.iterdir()}
    return {
        (path, option): BackendComposer(roots[path], App("config", "task"), f"task/{option}").of_backend().values
        for path, option in backends(project)
    }


@pytest.mark.slow
@pytest.mark.parametrize(("tree", "count"), [("unilab_2026_05", 74), ("unilab_1_5_2", 35)])
def test_the_values_compared_are_hydras_in_hydras_order(project, hydra_configs, tree, count):
    ours = linter_configs(project.copy_shared(tree))

    assert len(ours) == count
    assert json.dumps(list(ours.values())) == json.dumps(list(hydra_configs().values()))


def test_drift_is_found_in_a_tree_without_bases(project):
    errors = [row for row in project.copy_shared("unilab_2026_05").findings() if row["severity"] == "error"]

    assert {row["rule"] for row in errors} == {"backend-drift"}
    tasks = {row["path"].rpartition("/")[0] for row in errors}
    assert len(tasks) >= 13
    assert "ppo/task/go2_joystick_rough" not in tasks
    assert {row["key"] for row in errors if row["path"] == "ppo/task/g1_walk_flat/motrix.yaml"} >= {
        "env.control_config.action_scale",
        "algo.empirical_normalization",
        "algo.obs_groups.actor[0]",
        "reward.scales.base_height",
        "env.commands.vel_limit",
    }


def test_the_action_scale_that_fells_the_g1_is_found_at_its_line(project):
    motrix = "ppo/task/g1_walk_flat/motrix.yaml"
    rows = project.copy_shared("unilab_1_5_2").findings(motrix)

    (row,) = [row for row in rows if row["key"] == "env.actions.joint_pos.scale"]
    assert (row["rule"], row["path"]) == ("denied-override", motrix)
    assert project.read(motrix).splitlines()[row["line"] - 1][row["column"] - 1 :] == "scale: 0.5"


@pytest.mark.slow
def test_a_simulator_group_is_linted_once_it_is_declared(project):
    assert project.copy_shared("humanoidverse").run() == 2
    genesis = project.read("simulator/genesis.yaml").replace("control_decimation: 4", "control_decimation: 2")
    project.write({"layering.toml": HUMANOIDVERSE, "simulator/genesis.yaml": genesis})
    assert project.brief() == [("warned-override", "genesis.yaml:16", "simulator.config.sim.control_decimation")]

    project.write({"layering.toml": 'deny = ["simulator.config.sim.control_decimation"]' + HUMANOIDVERSE})
    assert project.brief() == [("backend-drift", "genesis.yaml:16", "simulator.config.sim.control_decimation")]


@pytest.mark.slow
@pytest.mark.parametrize("tree", ["unilab_2026_05", "unilab_1_5_2"])
def test_fix_keeps_every_config_and_comment_and_then_waivers_make_it_clean(project, hydra_configs, tree):
    def comments_and_length():
        texts = {path: content.decode() for path, content in project.contents().items()}
        comments = {(path.parent, found.strip()) for path, text in texts.items() for found in re.findall("#.*", text)}
        return comments, sum(text.count("\n") for text in texts.values())

    before = linter_configs(project.copy_shared(tree))  # The same as Hydra's, by the first test.
    comments, length = comments_and_length()

    project.run("--fix")

    assert "Left" not in project.err
    assert "The backends agree" not in project.out
    comments_after, length_after = comments_and_length()
    assert comments_after == comments
    assert length_after < length
    assert project.run("--diff") == 0
    assert project.run("--add-waivers", "--strict") == 0
    after = hydra_configs()
    assert after == before
    assert all(repr(after[name].get("env")) == repr(before[name].get("env")) for name in before)
    assert not any(compare(before[name], after[name], Contract()) for name in before)  # `==` ignores order.


def test_three_backends_that_agree_are_not_blamed_for_the_fourth(project):
    rows = project.copy_shared("unilab_1_5_2").findings("ppo/task/g1_walk_flat")

    assert [row["path"] for row in rows if "obs_groups.actor" in row["key"]] == ["ppo/task/g1_walk_flat/motrix.yaml"]
    project.run()
    assert project.out.endswith("read as UniLab.\n")


@pytest.mark.parametrize(
    ("case", "keys"), [("lint-fragments", []), ("lint-variant-file", []), ("unilab-gyro-sensor", ["env.sensor.gyro"])]
)
def test_the_cases_from_bug_reports(project, shared, case, keys):
    assert [row["key"] for row in project.findings(shared / "cases" / case / "conf")] == keys
