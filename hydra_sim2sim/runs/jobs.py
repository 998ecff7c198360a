"""Which job wrote which checkpoint, in a folder that several jobs may have used."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import checkpoints, saved_config
from hydra_sim2sim.runs.combine import combine
from hydra_sim2sim.runs.job import Job
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import count


def read(folder: Path, part: Path | None) -> Run | None:
    """The run that the sidecars give for a folder, or for one checkpoint or subfolder; None if they hold no config."""
    jobs = _jobs(folder)
    if not jobs:
        return None
    if len(jobs) == 1 and not jobs[0].lists_checkpoints:
        return jobs[0].run
    marks, are_checkpoints = _asked_for(folder, part, jobs)
    writers: set[Job] = set()
    older: list[str] = []
    strangers: list[str] = []
    for name, own in (_writers(jobs, marks) if are_checkpoints else _possible_writers(jobs, marks)).items():
        writers.update(own)
        if not own:
            (older if jobs[0].had(marks[name]) else strangers).append(name)
    if not writers and not older:
        writers = {job for job in jobs if job.written} or _with_no_checkpoints(jobs)
    is_unsure = not are_checkpoints and (strangers or not all(job.ended for job in writers))
    earlier = unrecorded(folder) if older or not writers or (is_unsure and not jobs[0].began_the_run) else None
    if not writers:
        return earlier or Run(folder)
    run = _combined([job for job in jobs if job in writers], earlier, part)
    if strangers and any(job.written or strangers[-1] in job.also_written for job in jobs):
        more = f" and {count(len(strangers) - 1, 'other')}" if len(strangers) > 1 else ""
        doubt = (
            f"no recorded job wrote {strangers[-1]}{more}, so the run's config may not be the one it was trained with"
        )
        return replace(run, warnings=(doubt,))
    if not are_checkpoints and (export := _only_exported(marks, writers)):
        doubt = f"the job that wrote {export} saved no checkpoint, so it may have exported another job's weights"
        return replace(run, warnings=(doubt,))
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
    marks = _asked_for(run.folder, None, jobs)[0] if len(jobs) > 1 else {}
    writers = {name: [job.file for job in own] for name, own in _writers(jobs, marks).items()}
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


def _asked_for(folder: Path, part: Path | None, jobs: list[Job]) -> tuple[dict[str, str], bool]:
    """The fingerprints of the files that `part` means, and whether they count among the run's checkpoints.

    A named file means itself, whatever it is called. An export that no job claims means the run's checkpoints.
    """
    stamps = checkpoints.stamps(folder)
    every = checkpoints.among(stamps)
    names = [name for name in every if part and (folder / name).is_relative_to(part)]
    if part and not names:
        files = [file.relative_to(folder) for file in (checkpoints.checkpoint_files(part) if part.is_dir() else [part])]
        marks = checkpoints.fingerprints(folder, [file.as_posix() for file in files])
        is_claimed = any(job.noted(*each) for job in jobs for each in marks.items())
        is_claimed = is_claimed or any(not job.ended and not job.could_play(jobs[0].run) for job in jobs)
        if marks and (is_claimed or not all(checkpoints.is_export(file, map(Path, stamps)) for file in files)):
            return marks, False
    names = names or every
    if len(jobs) == 1 and jobs[0].began_the_run:  # There is no choice to make, so read the newest.
        names = sorted(names, key=stamps.__getitem__)[-1:]
    return checkpoints.fingerprints(folder, names), True


def _writers(jobs: list[Job], marks: dict[str, str]) -> dict[str, list[Job]]:
    """For each checkpoint, the latest job that claims it, and those that ran beside it and could have written it."""
    watched = cache(Job.only_watched)
    return {name: _latest([job for job in jobs if job.wrote(name, mark)], watched) for name, mark in marks.items()}


def _possible_writers(jobs: list[Job], marks: dict[str, str]) -> dict[str, list[Job]]:
    """The same for other files. A job notes those only at its end, so one that has not ended may have written any."""
    writers = {}
    for name, mark in marks.items():
        claiming = [job for job in jobs if job.noted(name, mark)]
        claiming = claiming or [job for job in jobs if mark in (*job.also_written.values(), *job.written.values())]
        writers[name] = _latest(claiming, Job.only_watched) or [job for job in jobs if not job.ended]
    return writers


def _latest(claiming: list[Job], watched: Callable[[Job, Job], bool]) -> list[Job]:
    if not claiming or not claiming[-1].lists_checkpoints:
        return claiming
    together = [job for job in claiming if job is claiming[-1] or job.file.name in claiming[-1].beside]
    return [job for job in together if not any(watched(job, host) for host in together)] or together


def _only_exported(names: Iterable[str], writers: set[Job]) -> str | None:
    """One of these files that is an export, if its writers found checkpoints and added none."""
    if any(job.written or not job.found for job in writers):
        return None
    found = [Path(name) for job in writers for name in job.found]
    return next((name for name in names if checkpoints.is_export(Path(name), found)), None)


def _with_no_checkpoints(jobs: list[Job]) -> set[Job]:
    """The jobs that began the run, and any that wrote over a file of theirs, which may be weights by another name."""
    first = {job for job in jobs if job.began_the_run}
    names = {name for job in first for name in job.also_written}
    return first | {job for job in jobs if not names.isdisjoint(job.also_written)}


def _combined(jobs: list[Job], earlier: Run | None, part: Path | None) -> Run:
    """The latest job speaks for the run, unless it started while another was training."""
    recorded = {job.file.name for job in jobs if job.lists_checkpoints}
    main = next((job for job in reversed(jobs) if recorded.isdisjoint(job.beside)), jobs[0])
    others = [*([earlier] if earlier else []), *(job.run for job in jobs if job is not main)]
    return combine(replace(main.run, checkpoint=part), others)
