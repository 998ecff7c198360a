"""Which job wrote which checkpoint, in a folder that several jobs may have used.

A job's sidecar lists the checkpoints that it found at its start, and once it has ended, those that it wrote. A job that
is still running, or was killed, is taken to have written all that it did not find.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import checkpoints, saved_config
from hydra_sim2sim.runs.combine import combine
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import count
from hydra_sim2sim.values.keys import Value, get


@dataclass(frozen=True, eq=False)
class Job:
    """A sidecar, with its `checkpoints` section. Format 1 and UniLab have none, and so claim every checkpoint."""

    file: Path
    document: dict[str, Value]
    found: dict[str, str]
    written: dict[str, str]
    """Each maps a path inside the run to the file's fingerprint."""
    ended: bool
    guest: bool
    """Whether the folder was another job's run already, checkpoints or not."""
    beside: list[str]
    """The sidecars of jobs that ran at the same time, and UniLab's own for this job."""

    @classmethod
    def load(cls, file: Path) -> "Job":
        document = sidecar.load(file)
        notes = document.get("checkpoints") or {}
        found, written, beside = notes.get("found", {}), notes.get("written", {}), notes.get("beside", [])
        is_intact = isinstance(found, dict) and isinstance(written, dict) and isinstance(beside, list)
        if not is_intact or not all(isinstance(each, str) for each in (*found.values(), *written.values(), *beside)):
            raise sidecar.damaged(file, "its lists of checkpoints are malformed")
        return cls(file, document, found, written, bool(notes.get("ended")), bool(notes.get("guest")), beside)

    @property
    def lists_checkpoints(self) -> bool:
        return "checkpoints" in self.document

    @property
    def id(self) -> str:
        return str(get(self.document, ("run", "id")))

    @cached_property
    def run(self) -> Run:
        return sidecar.as_run(self.document, self.file)

    def wrote(self, name: str, mark: str) -> bool:
        """Whether this job wrote a checkpoint, or the one that it is a renamed copy of."""
        if self.written.get(name) == mark:
            return True
        return not self.had(mark) and (not self.ended or mark in self._written_marks)

    def had(self, mark: str) -> bool:
        """Whether a checkpoint was there before this job."""
        return mark in self._found_marks

    @cached_property
    def _found_marks(self) -> set[str]:
        return set(self.found.values())

    @cached_property
    def _written_marks(self) -> set[str]:
        return set(self.written.values())


def read(folder: Path, part: Path | None) -> Run | None:
    """The run that the sidecars give for a folder, or for one checkpoint or subfolder; None if they hold no config."""
    jobs = _jobs(folder)
    if not jobs:
        return None
    if len(jobs) == 1 and not jobs[0].lists_checkpoints:
        return jobs[0].run
    writers: set[Job] = set()
    older, strangers = [], []
    for name, mark in _asked_for(folder, part, jobs).items():
        if own := _writers(jobs, name, mark):
            writers.update(own)
        elif jobs[0].had(mark):
            older.append(name)
        else:
            strangers.append(name)
    if not writers and not older:
        writers = {job for job in jobs if job.written} or {job for job in jobs if not job.found and not job.guest}
    earlier = unrecorded(folder) if older or not writers else None
    if not writers:
        return earlier or Run(folder)
    run = _combined([job for job in jobs if job in writers], earlier)
    if strangers and any(job.written for job in jobs):
        more = f" and {count(len(strangers) - 1, 'other')}" if len(strangers) > 1 else ""
        doubt = (
            f"no recorded job wrote {strangers[-1]}{more}, so the run's config may not be the one it was trained with"
        )
        run = replace(run, warnings=(doubt,))
    return run


def read_named(file: Path) -> Run:
    """The run in a sidecar that was named. Where several jobs wrote checkpoints, it comes with its own job's last."""
    run = Job.load(file).run
    if not run.file:
        return saved_config.read_folder(run.folder) or run
    try:
        jobs = _jobs(run.folder)
    except Sim2SimError:  # Naming a file is the way around a damaged one beside it.
        return run
    if not run.format:  # UniLab's file comes with what we recorded for the same job.
        run = next((job.run for job in jobs if file.name in job.beside and not job.run.differences(run)), run)
    marks = _asked_for(run.folder, None, jobs) if len(jobs) > 1 else {}
    writers = {name: [job.file for job in _writers(jobs, name, mark)] for name, mark in marks.items()}
    own = [name for name, files in writers.items() if run.file in files]
    if not any(files and run.file not in files for files in writers.values()):
        return run
    if own:
        return replace(run, checkpoint=run.folder / own[-1])
    return replace(run, warnings=(f"other jobs wrote the checkpoints beside {file.name}, each with its own config",))


def unrecorded(folder: Path) -> Run | None:
    """The run that a folder held before its first sidecar. Hydra has since replaced `.hydra/`, unless we kept it."""
    return saved_config.read_folder(folder, with_hydra=hydra_folder.has_original(folder))


def _jobs(folder: Path) -> list[Job]:
    return [job for job in map(Job.load, sidecar.find(folder)) if job.run.file]


def _asked_for(folder: Path, part: Path | None, jobs: list[Job]) -> dict[str, str]:
    """The fingerprints of the checkpoints in `part`; or of all, if it is an export or has none."""
    stamps = checkpoints.stamps(folder)
    names = [name for name in stamps if part and (folder / name).is_relative_to(part)] or list(stamps)
    if len(jobs) == 1 and not jobs[0].found and not jobs[0].guest:  # There is no choice to make, so read the newest.
        names = sorted(names, key=stamps.__getitem__)[-1:]
    return checkpoints.fingerprints(folder, names)


def _writers(jobs: list[Job], name: str, mark: str) -> list[Job]:
    """The latest job that claims a checkpoint, and those that ran beside it and could have written it too."""
    claiming = [job for job in jobs if job.wrote(name, mark)]
    if not claiming or not claiming[-1].lists_checkpoints:
        return claiming
    return [job for job in claiming if job is claiming[-1] or job.file.name in claiming[-1].beside]


def _combined(jobs: list[Job], earlier: Run | None) -> Run:
    """The latest job speaks for the run, unless it started while another was training."""
    recorded = {job.file.name for job in jobs if job.lists_checkpoints}
    main = next((job for job in reversed(jobs) if recorded.isdisjoint(job.beside)), jobs[0])
    return combine(main.run, [*([earlier] if earlier else []), *(job.run for job in jobs if job is not main)])
