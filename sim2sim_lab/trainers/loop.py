"""Train with any trainer, and record what `play` will check."""

import itertools
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from omegaconf import DictConfig

from hydra_sim2sim import ExperimentTracker
from sim2sim_lab.checkpoints import checkpoint_name
from sim2sim_lab.env import Env
from sim2sim_lab.env.probes import Prober
from sim2sim_lab.errors import LabError
from sim2sim_lab.trainers.base import Trainer, on_lists
from sim2sim_lab.trainers.progress import training_progress

PROBES = 4

log = logging.getLogger(__name__)


class _InterruptedError(Exception):
    """Unwinds a library's training loop from inside its callback."""


def train(cfg: DictConfig, trainer_class: type[Trainer], tracker: ExperimentTracker) -> bool:
    """Return False if Ctrl-C ended the run early. Either way, the last iteration is saved."""
    with closing(Env(cfg, num_envs=cfg.algo.num_envs, seed=cfg.seed, training=True)) as env:
        tracker.record_dimensions(obs_groups_spec=env.obs_groups_spec, action_dim=env.action_dim)
        tracker.record_interface(**env.interface())
        with closing(Prober(cfg)) as prober:
            tracker.record_probes(prober.states(PROBES), prober.observe)
        return _learn(cfg.algo, trainer_class(cfg, env), tracker)


def _learn(algo: DictConfig, trainer: Trainer, tracker: ExperimentTracker) -> bool:
    run_dir = tracker.log_dir
    iterations = itertools.count(1)

    def after_iteration(steps: int, scalars: dict[str, float]) -> None:
        iteration = next(iterations)
        show(iteration, steps, scalars)
        stopping = interrupted.is_set()
        if stopping or iteration == algo.max_iterations or iteration % algo.save_interval == 0:
            _save(trainer, tracker, run_dir / checkpoint_name(iteration, trainer.suffix))
        if stopping:
            raise _InterruptedError(iteration)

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
    partial = path.with_name(f"partial{path.suffix}")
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
