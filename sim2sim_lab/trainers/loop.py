"""Run any trainer: record its env, show its progress, and save its checkpoints."""

import itertools
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from omegaconf import DictConfig

from hydra_sim2sim import ExperimentTracker
from sim2sim_lab.checkpoints import PARTIAL, find_checkpoint, iteration_of, reading
from sim2sim_lab.checks import checked_policy, on_lists, record_env
from sim2sim_lab.env import Env
from sim2sim_lab.errors import LabError
from sim2sim_lab.trainers import load_actor, trainer_class
from sim2sim_lab.trainers.base import Trainer
from sim2sim_lab.trainers.progress import training_progress

log = logging.getLogger(__name__)


class _InterruptedError(Exception):
    """Unwinds a library's training loop from inside its callback."""


def train(cfg: DictConfig, tracker: ExperimentTracker, source: Path | None) -> bool:
    """Train from random weights, or on from the checkpoint that `source` names.

    Returns False if Ctrl-C ended the run early. Either way, the last iteration is saved.
    """
    with closing(Env(cfg, num_envs=cfg.algo.num_envs, seed=cfg.seed)) as env:
        for note in (*env.robot.notes, *env.simulation.notes):
            log.warning("%s: %s", env.robot.path.name, note)
        try:
            trainer = trainer_class(cfg.algo.name)(cfg, env)
        except (TypeError, ValueError) as error:  # how the libraries refuse an argument
            raise LabError(f"algo={cfg.algo.name} does not accept its config: {error}") from error
        done = _resume(trainer, source, cfg, env) if source else 0
        record_env(tracker, cfg)
        return _learn(cfg.algo, trainer, tracker, done)


def _resume(trainer: Trainer, source: Path, cfg: DictConfig, env: Env) -> int:
    """Take up the checkpoint, after the same checks as before playing it. Returns its iteration."""
    checkpoint = find_checkpoint(source)

    checked_policy(source, cfg, env, lambda: load_actor(checkpoint, cfg.algo, env))
    with reading(checkpoint, cfg.algo.name):
        trainer.resume(checkpoint)
    log.info("Continuing from %s for %s more iterations", checkpoint, cfg.algo.max_iterations)
    return iteration_of(checkpoint)


def _learn(algo: DictConfig, trainer: Trainer, tracker: ExperimentTracker, done: int) -> bool:
    """Checkpoints are numbered on from the `done` iterations of an earlier run."""
    run_dir = tracker.log_dir
    iterations = itertools.count(1)

    def after_iteration(steps: int, scalars: dict[str, float]) -> None:
        iteration = next(iterations)
        show(iteration, steps, scalars)
        stopping = interrupted.is_set()
        if stopping or iteration == algo.max_iterations or iteration % algo.save_interval == 0:
            _save(trainer, tracker, run_dir / f"model_{done + iteration}{trainer.suffix}")
        if stopping:
            raise _InterruptedError(done + iteration)

    try:
        with _deferred_ctrl_c() as interrupted, training_progress(algo.name, algo.max_iterations, run_dir) as show:
            trainer.learn(after_iteration)
    except _InterruptedError as stop:
        log.warning("Interrupted. Saved a checkpoint at iteration %s.", stop)
        return False
    return True


def _save(trainer: Trainer, tracker: ExperimentTracker, path: Path) -> None:
    """The file gets its name last, so a run killed at any moment holds only whole, recorded checkpoints."""
    if path.exists():
        raise LabError(f"Another job has written {path}. Give each training its own hydra.run.dir.")
    partial = path.with_stem(PARTIAL)
    trainer.save(partial)
    tracker.record_policy(path.name, on_lists(trainer.act))
    partial.replace(path)


@contextmanager
def _deferred_ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, since weights caught in mid-update are no policy. The second one stops."""
    interrupted = threading.Event()

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
