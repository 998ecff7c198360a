"""Configs rebuilt from public bug reports, each run by its own command. They are in ../shared."""

import re
import shlex
import shutil
import subprocess
import sys

import hydra
import pytest

from hydra_sim2sim import CrossBackendIncompatibleError

PLAY = "play.py +sim2sim.source_run="
DIFF = "-c 'from hydra_sim2sim.diff.cli import main; exit(main())' "
LINT = "-m layering_lint conf"

CASES = [
    ("isaac-lab-slices", PLAY + "run", 0, r"Compatible: .*'joint_ids': 'slice\(None,None,None\)'"),
    ("subfolder-compared-with-itself", DIFF + "run run/send_to_robot", 1, r"scale.*0.2.*0.9"),
    ("env-yaml-outside-params", DIFF + "run export/env.yaml", 0, "Compatible: "),
    ("env-yaml-outside-params", DIFF + "run export", 0, r"Compatible as far as checked: \d+ unchecked"),
    ("empty-folder-plays", PLAY + "run task=walk/motrix +sim2sim.mode=restore", 1, "nothing to (check|restore)"),
    ("ige-control-type", PLAY + "run/nn/last.pth task=FrankaCubeStack", 0, "controlType = joint_tor"),
    ("ige-task-not-followed", PLAY + "run/nn/last.pth", 0, "name = FrankaCubeStack.*controlType = joint_tor"),
    ("default-pose", DIFF + "a b", 1, "error:.*init_state.joint_pos"),
    ("other-motion-file", DIFF + "a b", 1, "error:.*motion_file"),
    ("playground-agent-keys", DIFF + "a b", 1, "error:.*history_len.*normalize_obs.*layer_sizes.*warning:"),
    ("playground-config-json", DIFF + "a b", 1, "error:.*action_scale"),
    ("rl-sar-keys", DIFF + "a b", 1, "error:.*history.*commands_scale.*dof_pos.*joint_mapping.*warning:.*kp.*kd"),
    ("control-period", DIFF + "hz50 hz100", 0, "50 Hz against 100 Hz"),
    ("control-period", DIFF + "hz50 hz50_finer", 0, "50 Hz on both sides"),
    ("reward-only", DIFF + "a b", 1, "only the objective"),
    ("zero-reward-absent", DIFF + "a b", 0, "Compatible: "),
    ("new-default-field", DIFF + "old new", 0, "Compatible: "),
    ("unilab-gyro-sensor", LINT, 1, r"env\.sensor\.gyro"),
    ("lint-fragments", LINT, 0, "No findings in 2 backends"),
    ("lint-variant-file", LINT, 0, "No findings"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("case", "command", "code", "says"), CASES, ids=[case[0] for case in CASES])
def test_case(shared, tmp_path, case, command, code, says):
    if "task=walk/" in command and not hydra.__version__.startswith("1.3"):
        pytest.skip("stock Hydra 1.4 cannot override this case's `task: a/b` default")
    folder = shutil.copytree(shared / "cases" / case, tmp_path / case, copy_function=shutil.copyfile)

    done = subprocess.run(
        [sys.executable, *shlex.split(command)], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )

    assert re.search(says, done.stdout, re.DOTALL), done.stdout
    assert done.returncode == code


def test_humanoidverse_recipe(shared, project, capsys):
    project.conf = shared / "trees/humanoidverse/conf"
    run = shutil.copytree(shared / "frameworks/humanoidverse_h1_history", project.folder / "run")
    (run / "model_100.pt").touch()
    command = ["+simulator=genesis", "+sim2sim.source_run=run"]

    cfg = project.compose("+checkpoint=run/model_100.pt", *command, config_name="base_eval")

    assert "robot" not in cfg
    assert "robot.control.action_scale" in capsys.readouterr().err.partition("unchecked:")[2]
    with pytest.raises(CrossBackendIncompatibleError, match="checkpoint=other"):
        project.compose("+checkpoint=other/model_100.pt", *command, config_name="base_eval")
