"""Which job wrote a file.

A job may have written a file if that content was not there at its start, and was there at its end or the job has no
end. A saved config that no job of ours recorded counts as a job with no start and no end.
"""

import contextlib
from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import saved_config
from hydra_sim2sim.runs.combine import combine, disagreement
from hydra_sim2sim.runs.files import checkpoint_files, has_suffix
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.text import count, short


def recorded_jobs(folder: Path) -> list[Run]:
    """Read a folder's records, and any saved config that none of their jobs wrote. The best to quote comes last."""
    jobs = [job for job in map(sidecar.read, sidecar.find(folder)) if job.file]
    if jobs and all(job.files for job in jobs):
        with contextlib.suppress(Sim2SimError):  # Nothing shows that an unreadable file is a run's config.
            saved = saved_config.read_folder(folder, near=False, with_hydra=hydra_folder.has_original(folder))
            if saved and saved.file and not any(_saved(job, saved.file) for job in jobs if job.config):
                jobs.append(saved)
    return sorted(jobs, key=lambda job: (bool(job.config), job.files is not None))


def trace(jobs: list[Run], part: Path | None, loading: Loading | None) -> Run:
    """Find the jobs that may have written what a path stands for.

    Args:
        jobs: All the jobs of one folder.
        part: The file or the subfolder that was named; None for the whole folder.
        loading: As for `open_run`.

    Returns:
        The latest of them, with the rest as its `others`. They have yet to be combined.
    """
    weights = [part] if part and part.is_file() else _checkpoints(part or jobs[-1].folder, jobs[-1], loading)
    writers = {file: [job for job in jobs if _may_have_written(job, file)] for file in weights}
    records = {job.file for each in writers.values() for job in each}
    *others, run = (
        [job for job in jobs if job.file in records] or _possible_trainers(jobs, weights) or [Run(jobs[-1].folder)]
    )
    is_picked = len(weights) > 1 and loading and _table(run, loading).needs_file
    if is_picked and any(disagreement(run, other) for other in others):
        return trace(jobs, weights[-1], loading)
    unproven = [file for file, each in writers.items() if why_unproven(run, file.name, each)]
    if unproven:
        more = f" and {count(len(unproven) - 1, 'other file')}" if len(unproven) > 1 else ""
        run = replace(run, unchecked_origin=why_unproven(run, unproven[-1].name + more, writers[unproven[-1]]))
    return replace(run, checkpoint=part, others=tuple(others))


def why_unproven(run: Run, name: str, writers: list[Run]) -> str | None:
    """Say why a file with these possible writers is not proven to be of a run's config; None if it is."""
    ended = [job.files.ended for job in writers if job.files]
    if run.file is None or (ended and all(ended)):
        return None
    cause = (
        "a job that is still running, or was killed, may have written" if ended else "no record shows which job wrote"
    )
    return f"{cause} {name}. If you know that this is its config, name {short(run.file)} as the run"


def of_named_record(run: Run, loading: Loading | None) -> Run:
    """Take a record that the user named as the run. Beside other jobs' checkpoints, it comes with its own last."""
    try:
        jobs = [job for job in recorded_jobs(run.folder) if job.file != run.file]
    except Sim2SimError:  # Naming a record is the way around a damaged one beside it.
        jobs = []
    disagreeing = [job for job in jobs if disagreement(run, job)]
    weights = _checkpoints(run.folder, run, loading) if jobs else []
    own = [file for file in weights if _may_have_written(run, file)]
    # The ranks of a training, and our tracker beside UniLab's, each recorded a part of what is known.
    agreeing = [job for job in jobs if not disagreement(run, job) and all(_may_have_written(job, file) for file in own)]
    with contextlib.suppress(Sim2SimError):  # They may still disagree with each other.
        run = replace(combine(replace(run, others=tuple(agreeing if own or not weights else ()))), others=())
    claims = {file: [job for job in disagreeing if _may_have_written(job, file)] for file in weights}
    if not any(claims.values()):
        return replace(run, named=True)
    # A job with no end claims all that came later. One that has ended really saw the file appear.
    likely = [file for file in own if len(own) == 1 or not any(job.files and job.files.ended for job in claims[file])]
    if likely := [file for file in own if not claims[file]] or likely:
        return replace(run, named=True, checkpoint=likely[-1])
    reason = "jobs with other configs may have written each checkpoint beside this record. Give the app its checkpoint"
    return replace(run, named=True, unchecked_origin=reason)


def _may_have_written(job: Run, file: Path) -> bool:
    try:
        return job.files is None or job.files.may_have_written(file)
    except FileNotFoundError:  # A running job has just pruned it.
        return False


def _saved(job: Run, config: Path) -> bool:
    """Tell whether a job saved a config file. An app often does so in a new folder, just before its tracker starts."""
    is_first = job.files and not job.files.from_job_start and not any(map(has_suffix, job.files.before))
    return bool(is_first) or _may_have_written(job, config)


def _possible_trainers(jobs: list[Run], weights: list[Path]) -> list[Run]:
    """Give the jobs that could be meant when none wrote the weights: any that trained here and did not find them."""
    if weights:
        jobs = [job for job in jobs if not (job.files and job.files.from_job_start and job.files.found(weights[-1]))]
    return [job for job in jobs if job.files and any(map(has_suffix, job.files.written))] or jobs


def _checkpoints(folder: Path, run: Run, loading: Loading | None) -> list[Path]:
    return checkpoint_files(folder, _table(run, loading).files)


def _table(run: Run, loading: Loading | None) -> Loading:
    """The app's own `[checkpoint]` table, or else that of the run's framework."""
    return loading if loading and loading != Loading() else run.recorded_contract.setting("checkpoint") or Loading()
