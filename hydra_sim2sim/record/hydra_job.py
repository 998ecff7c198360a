"""Whether a Hydra job is recorded, and where."""

import logging
from pathlib import Path

from omegaconf import DictConfig

from hydra_sim2sim.job.options import Options
from hydra_sim2sim.record.job_record import JobRecord
from hydra_sim2sim.record.run_folder import RunFolder
from hydra_sim2sim.record.snapshot import new_document
from hydra_sim2sim.runs.readers import hydra_folder, isaac_lab, sidecar

log = logging.getLogger("hydra_sim2sim")


class HydraJob:
    def __init__(self, config: DictConfig, is_layered: bool) -> None:
        self.config, self._options = config, Options.of(config)
        self._folder = folder = RunFolder(Path(config.hydra.runtime.output_dir).resolve())
        self._plays_here = folder.is_source(self._options.source_run)
        self._is_started_here = folder.log_dir == Path(config.hydra.runtime.cwd).resolve()
        was_recorded = hydra_folder.has_original(folder.path) or any(job.run.format for job in folder.jobs())
        by_default = is_layered or was_recorded or self._plays_here
        self._is_wanted = by_default if self._options.record is None else self._options.record

    def keep_earlier_files(self) -> None:
        if self._is_wanted:
            self._folder.keep_hydra_files(always=self._plays_here)

    def start_record(self) -> JobRecord | None:
        if not self._is_wanted:
            return None
        declines_files = self.config.hydra.output_subdir is None and not self._options.record
        if (self._is_started_here or declines_files) and not self._is_in_a_run():
            if self._options.record:
                log.warning(
                    "sim2sim: nothing recorded, since this job has no output folder of its own. "
                    "Pass hydra.run.dir=DIR, or call ExperimentTracker."
                )
            return None
        document = new_document(self.config, None)
        record = JobRecord(self._folder.log_dir, document, automatic=True, plays_here=self._plays_here)
        record.open()
        return record

    def _is_in_a_run(self) -> bool:
        path = self._folder.path
        return bool(sidecar.find(path) or isaac_lab.find(path / "params") or hydra_folder.has_original(path))
