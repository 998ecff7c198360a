"""Whether a Hydra job is recorded, where, and what it keeps of the earlier jobs in that folder."""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import job_config
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.record.job_record import Document, JobRecord
from hydra_sim2sim.record.snapshot import new_document
from hydra_sim2sim.runs import Run, checkpoint_files, open_run
from hydra_sim2sim.runs.readers import hydra_folder, isaac_lab, sidecar

log = logging.getLogger("hydra_sim2sim")

_running: list["HydraJob"] = []
"""The recorded job that this process is running, if any. An app's tracker has no other way to find it."""


class HydraJob:
    """Record one Hydra job: if its tree is layered, if it asks, or if it writes into a recorded run or its source."""

    def __init__(self, config: DictConfig, is_layered: bool) -> None:
        self.config, options = config, Options.of(config)
        self._log_dir = Path(config.hydra.runtime.output_dir).resolve()
        self._folder = folder = hydra_folder.run_folder(self._log_dir)
        self._plays_here, self._asks = _is_source(folder, options.source_run), options.record
        by_default = is_layered or self._plays_here or hydra_folder.has_original(folder)
        self._is_wanted = (by_default or any(records(folder))) if self._asks is None else self._asks
        self.record: JobRecord | None = None
        self.trackers: list[JobRecord] = []

    def keep_earlier_files(self) -> None:
        """Keep the `.hydra/` files of an earlier job, if they are all that describes its checkpoints."""
        if self._is_wanted:
            _keep_hydra_files(self._log_dir, always=self._plays_here)

    def start(self) -> None:
        """Write the job's record, unless it has no folder of its own."""
        hydra, folder = self.config.hydra, self._folder
        has_folder = self._log_dir != Path(hydra.runtime.cwd).resolve() and (hydra.output_subdir or self._asks)
        is_in_a_run = sidecar.find(folder) or isaac_lab.find(folder / "params") or hydra_folder.has_original(folder)
        if self._is_wanted and (has_folder or is_in_a_run):
            self.record = JobRecord(self._log_dir, new_document(self.config, None), from_job_start=True)
            _running[:] = [self]
        elif self._asks:
            log.warning(
                "sim2sim: nothing recorded, since this job has no output folder of its own. "
                "Pass hydra.run.dir=DIR, or call ExperimentTracker."
            )

    def end(self) -> None:
        """Close the job's record, and those of the trackers that its app left open."""
        _running.clear()
        for record in self.trackers:
            if record.is_open and record is not self.record:
                record.close()
        if self.record:
            self.record.close()


def record_for_tracker(log_dir: Path, document: Document) -> JobRecord:
    """Start the record of an app's tracker. In a recorded job's own folder, that is the job's record."""
    job, folder = _running[0] if _running else None, hydra_folder.run_folder(log_dir)
    if job and job.record and job.record.folder == folder and job.record not in job.trackers:
        record = job.record  # The app may have changed its config since the job began.
        record.replace(record.document | (document if document["config"] else {}))
    else:
        output_dir = None if (config := job_config()) is None else OmegaConf.select(config, "hydra.runtime.output_dir")
        if not output_dir or folder != hydra_folder.run_folder(Path(output_dir).resolve()):
            _keep_hydra_files(log_dir)  # They describe the checkpoints that are there already.
        record = JobRecord(log_dir, document, from_job_start=False)
        if job and job.record and job.record.folder == folder and not job.record.is_open:
            job.record = record  # A second stage of the job. What follows is no longer the first stage's.
    if job:
        job.trackers.append(record)
    return record


def _is_source(folder: Path, source_run: str | None) -> bool:
    if not (source_run and Path(source_run).resolve().is_relative_to(folder)):
        return False
    with contextlib.suppress(Sim2SimError):
        return open_run(source_run).folder.resolve() == folder
    return True


def records(folder: Path) -> Iterator[Run]:
    """Read a run's records of ours, the latest first. A damaged one is passed over, so as not to stop a training."""
    for file in reversed(sidecar.find(folder)):
        with contextlib.suppress(Sim2SimError):
            if (run := sidecar.read(file)).format:
                yield run


def _keep_hydra_files(log_dir: Path, *, always: bool = False) -> None:
    """Copy the `.hydra/` files of a trained run that has no record of ours, before Hydra replaces them."""
    files, folder = log_dir / hydra_folder.NAME, hydra_folder.run_folder(log_dir)
    if not (files / "config.yaml").is_file() or hydra_folder.has_original(folder) or any(records(folder)):
        return
    if not hydra_folder.is_working_folder(folder) and (always or checkpoint_files(folder)):
        (files / hydra_folder.ORIGINAL).mkdir(exist_ok=True)
        for file in files.glob("*.yaml"):
            shutil.copy2(file, files / hydra_folder.ORIGINAL)
