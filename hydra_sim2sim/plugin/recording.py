"""Write a record for each job of an app that uses us, with no change to the app."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import NODE, job_config
from hydra_sim2sim.plugin.rerun import noticed_in_reruns
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import is_layered

if TYPE_CHECKING:
    from hydra_sim2sim.record.hydra_job import HydraJob

log = logging.getLogger("hydra_sim2sim")

_TRACES = ("run_config.json", "run_config.1.json", ".hydra/original")
"""A folder with one of these may be a run that we recorded. New checkpoints in it must not pass for that run's."""


def before_hydra_saves() -> None:
    """Keep an earlier job's `.hydra/` files, which Hydra is about to replace."""
    with _warning("the earlier job's .hydra/ was not kept"):
        if job := _job():
            job.keep_earlier_files()


@contextlib.contextmanager
def recording() -> Iterator[None]:
    """Record the job whose task function runs in this block. Failing to record never stops a job."""
    job = None
    with _warning("this job's contract was not recorded"):
        if job := _job():
            job.start()
    try:
        with noticed_in_reruns(job.config) if job else contextlib.nullcontext():
            yield
    finally:
        with _warning("this job's checkpoints were not noted"):
            if job:
                job.end()


def _job() -> "HydraJob | None":
    """The running job; None, without importing the rest, if its app has nothing to do with us."""
    if (config := job_config()) is None:
        return None
    hydra = HydraConfig.get()
    layered, output_dir = is_layered(Tree.of_job(hydra)), Path(hydra.runtime.output_dir)
    has_options = any(NODE in node.keys() for node in (config, cast(DictConfig, hydra)))  # noqa: SIM118 (`in node` would resolve it)
    if not (layered or has_options or any((output_dir / name).exists() for name in _TRACES)):
        return None

    from hydra_sim2sim.record.hydra_job import HydraJob

    return HydraJob(config, layered)


@contextlib.contextmanager
def _warning(consequence: str) -> Iterator[None]:
    try:
        yield
    except (OSError, Sim2SimError) as error:
        log.warning("sim2sim: %s: %s", consequence, error)
