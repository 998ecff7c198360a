"""The folder that a job records into, with what earlier jobs left there."""

import contextlib
import shutil
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import Run, checkpoint_files, open_run, saved_config
from hydra_sim2sim.runs.job import Job
from hydra_sim2sim.runs.jobs import unrecorded
from hydra_sim2sim.runs.readers import hydra_folder, sidecar


class RunFolder:
    """A file that cannot be read counts as absent here, since it must not stop a training. It is left as it is."""

    def __init__(self, log_dir: Path) -> None:
        self.log_dir = log_dir
        self.path = hydra_folder.run_folder(log_dir)

    def jobs(self) -> list[Job]:
        return [job for file in sidecar.find(self.path) if (job := self.job(file))]

    def job(self, file: Path) -> Job | None:
        with contextlib.suppress(Sim2SimError):
            job = Job.load(file)
            return job if job.run.file else None
        return None

    def unrecorded(self) -> Run | None:
        with contextlib.suppress(Sim2SimError):
            return unrecorded(self.path)
        return None

    def has_another_config(self) -> bool:
        """Whether the folder would read as it did before this job, if it had no sidecar."""
        with contextlib.suppress(Sim2SimError):
            before, now = unrecorded(self.path), saved_config.read_folder(self.path)
            return before is not None and now is not None and before.file == now.file
        return False

    def is_source(self, source_run: str | None) -> bool:
        """Whether a job's source run is the run in this folder."""
        if source_run and Path(source_run).resolve().is_relative_to(self.path):
            with contextlib.suppress(Sim2SimError):
                return open_run(source_run).folder.resolve() == self.path
            return True
        return False

    def next_file(self, is_first_job: bool) -> Path:
        """`run_config.json` is kept for a run's first job, since other programs take it for the run's record."""
        numbers = [sidecar.number(file) for file in sidecar.find(self.path)]
        return self.log_dir / sidecar.name(max(numbers, default=-1 if is_first_job else 0) + 1)

    def agreeing(self, run: Run, jobs: list[Job]) -> list[Job]:
        """The jobs whose config is `run`'s at every checked key."""
        return [job for job in jobs if not run.differences(job.run, run.recorded_contract)]

    def keep_hydra_files(self, always: bool = False) -> None:
        """Copy the `.hydra/` files of a trained run that has no sidecar of ours, before Hydra replaces them."""
        files = self.log_dir / hydra_folder.NAME
        if not (files / "config.yaml").is_file() or hydra_folder.has_original(self.path):
            return
        if any(job.run.format for job in self.jobs()) or hydra_folder.is_working_folder(self.path):
            return
        if always or checkpoint_files(self.path):
            (files / hydra_folder.ORIGINAL).mkdir(exist_ok=True)
            for file in files.glob("*.yaml"):
                shutil.copy2(file, files / hydra_folder.ORIGINAL)
