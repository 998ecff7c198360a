"""Run the lab's commands as a shell would, and share the runs that they train."""

import copy
import io
import json
import logging
import re
import shutil
import sys
from contextlib import ExitStack, closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import hydra
import pytest

import sim2sim_lab.commands.export
import sim2sim_lab.commands.play
import sim2sim_lab.commands.train
from sim2sim_lab.env import Env
from sim2sim_lab.env.probes import Prober

SMALL = ("algo.max_iterations=10", "algo.save_interval=5", "algo.num_envs=16", "algo.num_steps_per_env=4")


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str
    folder: Path

    @property
    def result(self):
        assert self.code == 0, self.err
        return json.loads((self.folder / "play.json").read_text())

    @property
    def refusal(self):
        """The message of a command that failed cleanly, before any result."""
        assert self.code == 1, self.out
        assert "Traceback" not in self.err, self.err
        assert not list(self.folder.rglob("play.json"))
        # Hydra first repeats the command, in which a test would find any name that it had typed.
        return re.sub(r"(?m)^Error executing job with overrides: .*\n", "", self.err)


def run_command(main, folder, arguments):
    """Call a console script's entry point in this process, where a test can patch the code under it."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    flags = [str(argument) for argument in arguments if str(argument).startswith("--")]
    overrides = [str(argument) for argument in arguments if not str(argument).startswith("--")]
    folders = [f"hydra.run.dir='{folder}'", f"hydra.sweep.dir='{folder}'"]
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["sim2sim", *flags, *folders, *overrides])
        patch.delenv("HYDRA_FULL_ERROR", raising=False)
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        finally:  # Hydra takes over the root logger
            for handler in set(root.handlers) - set(handlers):
                handler.close()
            root.handlers[:] = handlers
            root.setLevel(level)
    return Outcome(code, out.getvalue(), err.getvalue(), folder)


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    def train(*arguments, folder=None):
        return run_command(
            sim2sim_lab.commands.train.main, folder or tmp_path_factory.mktemp("train"), [*SMALL, *arguments]
        )

    return train


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    def play(source, *arguments):
        flag = [] if source is None else [f"+sim2sim.source_run={source}"]
        arguments = [*flag, "play.episodes=4", "play.seconds=0.4", "play.diagnose=false", *arguments]
        return run_command(sim2sim_lab.commands.play.main, tmp_path_factory.mktemp("play"), arguments)

    return play


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    def export(run, *arguments, out=None):
        out, printed, err, code = out or tmp_path_factory.mktemp("bundle"), io.StringIO(), io.StringIO(), 0
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(printed), redirect_stderr(err):
            patch.setattr(sys, "argv", ["sim2sim-export", str(run), str(out), *arguments])
            patch.setattr(logging.getLogger(), "handlers", [])
            try:
                sim2sim_lab.commands.export.main()
            except SystemExit as stop:
                code = stop.code
        return Outcome(code, printed.getvalue(), err.getvalue(), out)

    return export


@pytest.fixture(scope="session")
def trained(train):
    """The folder of a ten-iteration run, trained once for all tests. Change only a copy of it."""

    @cache
    def folder(algo, task, overrides):
        outcome = train(f"algo={algo}", f"task={task}", *overrides)
        assert outcome.code == 0, outcome.err
        return outcome.folder

    return lambda algo="ppo", task="go2_joystick_flat/mujoco", *overrides: folder(algo, task, overrides)


@pytest.fixture
def copy_of(tmp_path):
    return lambda folder: shutil.copytree(folder, tmp_path / folder.name)


@pytest.fixture
def lab_conf(copy_of):
    """A copy of the lab's config tree, to edit and give to `--config-path`."""
    return copy_of(sim2sim_lab.CONF)


@pytest.fixture(scope="session")
def lab_config():
    """Compose the lab's real config for a task such as `go2_joystick_flat/mujoco`."""

    @cache
    def composed(task, overrides):
        with hydra.initialize_config_dir(str(sim2sim_lab.CONF), version_base="1.3"):
            return hydra.compose("config", [f"task={task}", *overrides])

    return lambda task, *overrides: copy.deepcopy(composed(task, overrides))


@pytest.fixture
def make_env(lab_config):
    with ExitStack() as stack:

        def make_env(task, *overrides, num_envs=4, seed=0, training=False):
            return stack.enter_context(closing(Env(lab_config(task, *overrides), num_envs, seed, training)))

        yield make_env


@pytest.fixture
def make_prober(lab_config):
    with ExitStack() as stack:
        yield lambda task, *overrides: stack.enter_context(closing(Prober(lab_config(task, *overrides))))
