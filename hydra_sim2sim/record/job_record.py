"""One job's sidecar, from the job's start to its end. What another job recorded is never changed."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from hydra_sim2sim.record import locks, sidecar_files
from hydra_sim2sim.record.run_folder import RunFolder
from hydra_sim2sim.runs import checkpoints
from hydra_sim2sim.runs.checkpoint_names import is_checkpoint
from hydra_sim2sim.runs.job import Job
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.values.keys import Value, get

Document = dict[str, Value]

_MAX_OTHER_FILES = 200
"""How many files that are not named like checkpoints a job notes. It may have written a whole dataset."""


class JobRecord:
    """Jobs with the same config share a sidecar, as the ranks of one training do. Any other gets its own.

    Args:
        automatic: The plugin records for the job, and the app's own tracker may take the sidecar over.
        plays_here: The job's source run is this folder.
        since: When the job began, in ns, if that is known and was earlier. Newer checkpoints are its own.
    """

    def __init__(
        self, log_dir: Path, document: Document, *, automatic: bool, plays_here: bool, since: int | None = None
    ) -> None:
        self.file = log_dir / sidecar.name(0)
        self._folder = RunFolder(log_dir)
        self._document = document
        """All that this job has recorded, for when it needs a sidecar of its own after all."""
        self._automatic, self._plays_here = automatic, plays_here
        self._may_adopt = not (automatic or plays_here or since)
        self._tracker_id = self._record_id = _new_id()
        self._lock: FileLock | None = None
        self._is_creator = self._was_ended = False
        stamps = checkpoints.stamps(self._folder.path)
        self._before = {name: stamp for name, stamp in stamps.items() if not since or stamp[0] < since}
        self._found = checkpoints.fingerprints(self._folder.path, checkpoints.among(self._before))

    def open(self) -> None:
        """Write or join a sidecar. A job that plays a run in its folder while it is still training gets none."""
        self._folder.log_dir.mkdir(parents=True, exist_ok=True)
        with locks.exclusive(self._folder.path):
            jobs, writers = self._folder.jobs(), locks.running(self._folder.path)
            here = [writer.tracker_id for writer in writers if writer.is_here]
            taken = next((job for job in jobs if get(job.document, ("run", "automatic")) in here), None)
            if taken and not self._automatic:  # The app may have changed its config since the job began.
                jobs.remove(taken)
                taken.file.unlink()
                self._record_id, self._found, self._may_adopt = taken.id, taken.found, False
            if jobs and jobs[-1].lists_checkpoints and _same_config(jobs[-1].document, self._document):
                self._join(jobs[-1])
            elif not (self._automatic and self._plays_here and len(here) < len(writers)):
                self._create(self._record_id)

    def update(self, section: str, entries: Document) -> None:
        with locks.exclusive(self._folder.path):
            self._update(section, entries)

    def offer(self, section: str, name: str, value: Value) -> Value:
        """Record an entry, unless another job with the same contract has it. Then return that job's instead."""
        with locks.exclusive(self._folder.path):
            if get(self._document, (section, name)) is None:
                for job in reversed(self._folder.jobs()):
                    theirs = get(job.document, (section, name))
                    if theirs is not None and _snapshot(job.document) == _snapshot(self._document):
                        return theirs
            self._update(section, {name: value})
        return None

    def recorded(self, section: str, name: str) -> Value:
        """An entry that this job recorded, or else that its sidecar has; None if there is none."""
        if (own := get(self._document, (section, name))) is not None:
            return own
        job = self._stored()
        if job and (shared := get(job.document, (section, name))) is not None:
            self._document = _with(self._document, section, {name: shared})
        return get(self._document, (section, name))

    def add_policy(self, policy: Document) -> None:
        with locks.exclusive(self._folder.path):
            if not sidecar_files.append_policy(self.file, self._record_id, policy):
                document = job.document if (job := self._stored()) else self._create(_new_id())
                policies = [*get(document, ("probes", "policies"), []), policy]
                sidecar_files.write(self.file, _with(document, "probes", {"policies": policies}))

    def close(self, failed: bool = False) -> None:
        """Note the checkpoints that the job wrote. If there are none, remove a sidecar that describes nothing."""
        if self._lock is None or not self._folder.path.is_dir():
            return
        with locks.exclusive(self._folder.path):
            job = self._stored()
            if job is None and not self._automatic and self.file.exists():  # UniLab wrote its file over ours.
                self._create(_new_id())
                job = self._stored()
            is_last = self._leave()
            if job is None:
                return
            written, also_written = self._written(job)
            has_probes = get(job.document, ("probes", "policies"))
            is_idle = not (written or has_probes or self._may_be_weights(job, also_written))
            if is_idle and is_last and self._is_creator and self._is_needless(job, failed):
                job.file.unlink()
            else:
                self._save_state(job, written=written, also_written=also_written, ended=is_last)

    def _written(self, job: Job) -> tuple[dict[str, str], dict[str, str]]:
        """The fingerprints of the job's checkpoints, and of its other files that could hold weights."""
        folder = self._folder.path
        stamps = checkpoints.stamps(folder)
        names = checkpoints.among(stamps)
        changed = {name for name, stamp in stamps.items() if self._before.get(name) != stamp}
        is_resumed = self._was_ended or job.ended
        marks = checkpoints.fingerprints(folder, [name for name in names if name in changed or not is_resumed])
        written = {name: mark for name, mark in marks.items() if name in changed or job.wrote(name, mark)}
        others = list(changed.difference(names))
        others.sort(key=lambda name: (name in self._before, is_checkpoint(Path(name)), stamps[name], name))
        return job.written | written, job.also_written | checkpoints.fingerprints(folder, others[-_MAX_OTHER_FILES:])

    def _may_be_weights(self, job: Job, names: Iterable[str]) -> bool:
        """Whether the job overwrote one of its other files or named it like weights. A play job's exports are none."""
        files = [Path(name) for name in names if name in self._before or is_checkpoint(Path(name))]
        if not all(checkpoints.is_export(file, map(Path, self._before)) for file in files):
            return True
        if not files:
            return False
        runs = [self._folder.unrecorded(), *(each.run for each in self._folder.jobs() if each.file != job.file)]
        return any(runs) and not any(job.could_play(run) for run in runs if run)

    def _update(self, section: str, entries: Document) -> None:
        job, document = self._stored(), _with(self._document, section, entries)
        stored = (job.document.get(section) or {}) if job else {}
        changed = [name for name, value in entries.items() if repr(stored.get(name, value)) != repr(value)]
        if job and all(self._is_creator and get(self._document, (section, name)) is not None for name in changed):
            outdated: Document = {"policies": []} if section == "probes" and "observations" in changed else {}
            sidecar_files.write(self.file, _with(job.document, section, entries | outdated))
        else:
            reopened = self._was_ended
            self._create(_new_id(), document)
            if job and reopened:
                self._save_state(job, ended=True)
        self._document = document

    def _stored(self) -> Job | None:
        job = self._folder.job(self.file)
        return job if job and job.id == self._record_id else None

    def _join(self, job: Job) -> None:
        if job.ended or not self._automatic:
            self._save_state(job, ended=False)
        self._was_ended = job.ended
        self._announce(job.file, job.id)

    def _create(self, record_id: str, document: Document | None = None) -> Document:
        """Write a sidecar for this job alone."""
        document = document or self._document
        run, jobs, earlier = sidecar.as_run(document, self.file), self._folder.jobs(), self._folder.unrecorded()
        twins = self._folder.agreeing(run, [job for job in jobs if not job.lists_checkpoints])
        # A tracker may be started after its training has saved. Checkpoints that nothing else describes are its own.
        adopts = self._may_adopt and len(twins) == len(jobs) and not (earlier and run.differences(earlier))
        is_foreign = earlier is not None or any(not job.run.format for job in jobs)
        running = {writer.record_id for writer in locks.running(self._folder.path) if not writer.is_here}
        same_job = [job for job in twins if adopts or not (job.run.format or self._automatic or self._plays_here)]
        notes = {
            "ended": False,
            "guest": self._plays_here or (self._automatic and is_foreign),
            "beside": [job.file.name for job in jobs if job.id in running or job in same_job],
            "found": {} if adopts else self._found,
            "written": {},
            "also_written": {},
        }
        about = {"id": record_id, **document["run"], **({"automatic": self._tracker_id} if self._automatic else {})}
        document = {**document, "run": about, "checkpoints": notes}
        file = self._folder.next_file(is_first_job=not (notes["found"] and (earlier or self._plays_here)))
        sidecar_files.write(file, document)
        self._is_creator, self._was_ended = True, False
        self._announce(file, record_id)
        return document

    def _is_needless(self, job: Job, failed: bool) -> bool:
        if job.found or job.guest:  # Without any record, this job's `.hydra/` would pass for the run's.
            return len(self._folder.jobs()) > 1 or self._folder.has_another_config()
        return failed

    def _save_state(self, job: Job, **notes: Value) -> None:
        job.document["run"].pop("automatic", None)
        sidecar_files.write(job.file, _with(job.document, "checkpoints", notes))

    def _announce(self, file: Path, record_id: str) -> None:
        self._leave()
        self.file, self._record_id = file, record_id
        self._lock = locks.announce(self._folder.path, locks.Writer(record_id, locks.this_process(), self._tracker_id))

    def _leave(self) -> bool:
        """Stop being a writer of the sidecar, and tell whether no other process is one."""
        if self._lock is not None:
            self._lock.release()
            self._lock = None
        return all(each.is_here for each in locks.running(self._folder.path) if each.record_id == self._record_id)


def _new_id() -> str:
    return uuid.uuid4().hex[:16]


def _same_config(a: Document, b: Document) -> bool:
    parts = (("config",), ("levels",), ("run", "choices"), ("run", "ordered"))
    return all(repr(get(a, part)) == repr(get(b, part)) for part in parts) and _snapshot(a) == _snapshot(b)


def _snapshot(document: Document) -> str:
    """As text, so that the order counts and NaN equals NaN."""
    entries = document.get("contract_snapshot") or {}
    return repr({path: value for path, value in entries.items() if path not in sidecar.DIMENSIONS})


def _with(document: Document, section: str, entries: Document) -> Document:
    return {**document, section: {**(document.get(section) or {}), **entries}}
