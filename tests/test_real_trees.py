"""The plugin on config trees and runs that other people wrote."""

import json
import os
import random
import re
import shutil
from itertools import permutations

import hydra
import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker
from hydra_sim2sim.diff.cli import main as diff
from hydra_sim2sim.values.keys import walk

pytestmark = pytest.mark.skipif(
    not hydra.__version__.startswith("1.3"), reason="stock Hydra 1.4 cannot override these trees' `task: a/b` default"
)

BASE, MUJOCO = "task/g1_walk_flat/base.yaml", "task/g1_walk_flat/mujoco.yaml"
MODES = ("guard", "restore", "finetune")
TERMS = "env.observations.policy.terms"


@pytest.fixture
def unilab(project, shared):
    shutil.rmtree(project.conf)
    shutil.copytree(shared / "trees/unilab_1_5_2/conf/ppo", project.conf, copy_function=shutil.copyfile)
    shutil.copytree(shared / "runs/unilab_1_5_2_ppo", project.folder / "run", copy_function=shutil.copyfile)
    return project


def play(project, backend, *overrides):
    return project.compose(f"task=g1_walk_flat/{backend}", "+sim2sim.source_run=run", *overrides)


@pytest.mark.parametrize("backend", ["mujoco", "genesis"])
def test_backends_that_agree_pass(unilab, capsys, backend):
    play(unilab, backend)
    assert not re.search("restored|warning|unchecked", capsys.readouterr().err)


def test_backend_that_drops_the_gains_is_named(unilab, capsys):
    play(unilab, "mjwarp")
    report = capsys.readouterr().err
    assert "checked: 1 warning, " in report
    assert "warning: env.events.pd_gains: " in report


def test_motrix_is_refused_or_restored(unilab, edit_sidecar, capsys):
    with pytest.raises(
        CrossBackendIncompatibleError,
        match=r"joint_pos\.scale: source 0.25, target 0.5 \(task/g1_walk_flat/motrix.yaml:32",
    ):
        play(unilab, "motrix")
    cfg = play(unilab, "motrix", "+sim2sim.mode=restore")
    assert (cfg.env.actions.joint_pos.scale, cfg.algo.obs_groups) == (0.25, {"actor": ["actor"]})
    edit_sidecar(unilab.folder / "run", lambda document: document.pop("contract_snapshot"))
    assert play(unilab, "motrix").env.actions.joint_pos.scale == 0.25
    assert "old run" in capsys.readouterr().err


EDITS = {
    "env.scene.entities.robot.joint_names": (BASE, None),
    "algo.actor.activation": ("config.yaml", "tanh"),
    "algo.actor.hidden_dims": ("config.yaml", None),
    "env.commands.twist.ranges.lin_vel_x": (BASE, [0, 2]),
    "reward.pose.weight": (BASE, -9),
}


@pytest.mark.slow
@pytest.mark.parametrize("key", EDITS)
def test_an_edit_is_restored_from_shared_files_and_refused_from_elsewhere(unilab, key):
    trained = OmegaConf.select(play(unilab, "mujoco"), key)
    file, value = EDITS[key]
    value = list(trained)[::-1] if key.endswith("names") else value

    def edit(name):
        cfg = OmegaConf.load(unilab.conf / name)
        OmegaConf.update(cfg, key, value)
        unilab.write(name, "# @package _global_\n" + OmegaConf.to_yaml(cfg))

    edit(file)
    assert OmegaConf.select(play(unilab, "mujoco"), key) == trained
    with pytest.raises(CrossBackendIncompatibleError, match=f"(?s){key}.*command line"):
        play(unilab, "mujoco", f"{key}={json.dumps(value)}")
    edit(MUJOCO)
    with pytest.raises(CrossBackendIncompatibleError, match=f"(?s){key}.*mujoco.yaml"):
        play(unilab, "mujoco")


def test_swapped_terms(unilab):
    trained = play(unilab, "mujoco").env.observations.policy.terms
    command = "{func:unilab.envs.mdp.generated_commands,params:{command_name:twist}}"
    with pytest.raises(CrossBackendIncompatibleError, match=r"(?s)different order.*command line"):
        play(unilab, "mujoco", f"~{TERMS}.command", f"+{TERMS}.command={command}")

    base = OmegaConf.load(unilab.conf / BASE)
    terms = base.env.observations.policy.terms
    terms.command = terms.pop("command")
    unilab.write(BASE, "# @package _global_\n" + OmegaConf.to_yaml(base))
    assert list(play(unilab, "mujoco").env.observations.policy.terms) == list(trained)

    backend = OmegaConf.load(unilab.conf / MUJOCO)
    OmegaConf.update(backend, f"{TERMS}.command", terms.pop("command"))
    for name, cfg in {BASE: base, MUJOCO: backend}.items():
        unilab.write(name, "# @package _global_\n" + OmegaConf.to_yaml(cfg))
    with pytest.raises(CrossBackendIncompatibleError, match=r"(?s)different order.*mujoco.yaml"):
        play(unilab, "mujoco")


def test_harmless_changes_pass(unilab, capsys):
    noise = [f"{TERMS}.joint_pos.noise.n_max=0.5", "env.observations.policy.enable_corruption=false"]
    play(unilab, "mujoco", *noise, f"+{TERMS}.joint_pos.scale=null", "training.wandb_project=x", "algo.save_interval=1")
    assert not re.search("restored|warning|unchecked", capsys.readouterr().err)


def terms(config, root):
    """The code and the set of parameters of each term. Noise is the target's own."""
    config = OmegaConf.to_container(config, resolve=False) if OmegaConf.is_config(config) else config
    found = {}
    for key, value in walk({root: config.get(root)}):
        if isinstance(value, dict) and (code := value.get("func") or value.get("_target_")) and "noise" not in key:
            params = value.get("params") or {}
            found[key] = code, {name for name in params if params[name] is not None}
    return found


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "appo", "sac", "flashsac"])
def test_no_pair_of_stock_backends_composes_a_term_that_neither_had(shared, project, capsys, algo):
    """A seeded sample. With ALL_PAIRS=1, all 110 ordered pairs, which takes about 90 s."""
    project.conf = shared / "trees/unilab_1_5_2/conf" / algo
    played = 0
    for folder in (project.conf / "task").iterdir():
        tasks = [f"task={folder.name}/{file.stem}" for file in folder.glob("*.yaml") if file.stem != "base"]
        configs = {task: project.compose(task) for task in tasks}
        runs = {task: project.folder / task for task in tasks}
        for task in tasks:
            ExperimentTracker(runs[task], configs[task]).start().close()
        pairs = list(permutations(sorted(tasks), 2))
        random.Random(0).shuffle(pairs)
        pairs = pairs if os.environ.get("ALL_PAIRS") else pairs[:3]
        for source, target, mode in ((*pair, mode) for pair in pairs for mode in MODES):
            try:
                cfg = project.compose(target, f"+sim2sim.source_run='{runs[source]}'", f"+sim2sim.mode={mode}")
            except CrossBackendIncompatibleError as error:
                assert "another task" not in str(error)
                continue
            played += 1
            for root in ("env", "reward"):
                sides = [terms(configs[task], root) for task in (source, target)]
                new = [key for key, term in terms(cfg, root).items() if all(term != side.get(key) for side in sides)]
                assert not new, (source, target, mode)
    assert played


def task_cases(conf):
    files = (file for file in sorted(conf.glob("*/task/**/*.yaml")) if file.stem != "base")
    parts = (file.relative_to(conf).with_suffix("").parts for file in files)
    return [(conf / root, "config", [f"task={'/'.join(task)}"]) for root, _, *task in parts]


def compose_all(cases):
    results = []
    for root, name, overrides in cases:
        with hydra.initialize_config_dir(str(root), job_name="app", version_base="1.3"):
            results.append(OmegaConf.to_yaml(hydra.compose(name, overrides, return_hydra_config=True)))
    return results


@pytest.mark.slow
def test_hand_written_base_entries_are_not_needed(shared, tmp_path, monkeypatch, compose_stock):
    monkeypatch.chdir(tmp_path)
    stock = compose_stock(task_cases(shared / "trees/unilab_1_5_2/conf"))
    conf = shutil.copytree(shared / "trees/unilab_1_5_2/conf", tmp_path / "conf", copy_function=shutil.copyfile)
    for file in conf.rglob("*.yaml"):
        file.write_text(re.sub(r"  - /task/\w+/base\n", "", file.read_text()))
    assert len(stock) == 35
    assert compose_all(task_cases(conf)) == [
        text.replace(str(shared / "trees/unilab_1_5_2/conf"), str(conf)) for text in stock
    ]


@pytest.mark.slow
def test_other_trees_compose_as_without_the_plugin(shared, tmp_path, monkeypatch, compose_stock):
    monkeypatch.chdir(tmp_path)
    pytest.importorskip("hydra_plugins.hydra_colorlog")
    humanoid = """+simulator=genesis +exp=locomotion +robot=h1/h1_10dof +rewards=loco/reward_h1_locomotion
        +obs=loco/leggedloco_obs_singlestep_withlinvel +domain_rand=NO_domain_rand +terrain=terrain_locomotion_plane"""
    cases = task_cases(shared / "trees/unilab_2026_05/conf")
    cases += [(shared / "trees/humanoidverse/conf", "base", humanoid.split())]
    cases += [(shared / "trees/lightning_template/conf", name, []) for name in ("train", "eval")]
    assert len(cases) == 77
    assert compose_all(cases) == compose_stock(cases)


def test_every_run_opens_and_equals_itself(shared):
    runs = sorted((shared / "runs").iterdir())
    assert [(diff([str(run)]), diff([str(run), str(run)])) for run in runs] == [(0, 0)] * len(runs)
    assert diff([str(shared / "runs/hydra_wandb_vpocc/wandb")] * 2) == 2


@pytest.mark.parametrize("change", ["scale", "swap"])
@pytest.mark.parametrize("name", ["unilab_1_5_2_ppo", "unilab_cricket_g1", "isaaclab_kinova_reach"])
def test_one_change_to_a_robot_run_is_found(shared, tmp_path, capsys, name, change):
    run = shutil.copytree(shared / "runs" / name, tmp_path / name, copy_function=shutil.copyfile)
    if name.startswith("unilab"):
        document = json.loads((run / "run_config.json").read_text())
        snapshot = document["contract_snapshot"]
        terms = snapshot["env.observations"]["policy"]["terms"]
        if change == "scale":
            snapshot["env.actions"]["joint_pos"]["scale"] = 0.75
        else:
            terms["joint_pos"] = terms.pop("joint_pos")
        (run / "run_config.json").write_text(json.dumps(document))
    else:
        text = (run / "params/env.yaml").read_text()
        swap = r"(    joint_pos:\n      func.*\n(?:      .*\n)+)(    joint_vel:\n(?:      .*\n)+)"
        changed = (
            text.replace("    scale: 0.5\n", "    scale: 0.75\n") if change == "scale" else re.sub(swap, r"\2\1", text)
        )
        (run / "params/env.yaml").write_text(changed)
    assert diff([str(shared / "runs" / name), str(run)]) == 1
    output = capsys.readouterr().out
    assert "1 error" in output
    assert ("B 0.75" if change == "scale" else "different order") in output
