"""One job's sidecar, and the files that it claims.

A job's sidecar lists the checkpoints that it found at its start, and once it has ended, those that it wrote. A job that
is still running, or was killed, is taken to have written all that it did not find.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hydra_sim2sim.contract.rules import Level
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.runs.run import Run
from hydra_sim2sim.runs.same_task import other_task
from hydra_sim2sim.values.keys import Value, get


@dataclass(frozen=True, eq=False)
class Job:
    """A sidecar, with its `checkpoints` section. Format 1 and UniLab have none, and so claim every checkpoint."""

    file: Path
    document: dict[str, Value]
    found: dict[str, str]
    written: dict[str, str]
    also_written: dict[str, str]
    """Each maps a path inside the run to the file's fingerprint. These last are not named like checkpoints."""
    ended: bool
    guest: bool
    """Whether the folder was another job's run already, checkpoints or not."""
    beside: list[str]
    """The sidecars of jobs that ran at the same time, and UniLab's own for this job."""

    @classmethod
    def load(cls, file: Path) -> "Job":
        document = sidecar.load(file)
        notes = document.get("checkpoints") or {}
        maps, beside = [notes.get(name, {}) for name in ("found", "written", "also_written")], notes.get("beside", [])
        lists = [beside, *(list(each.values()) if isinstance(each, dict) else None for each in maps)]
        if not all(isinstance(each, list) and all(isinstance(text, str) for text in each) for each in lists):
            raise sidecar.damaged(file, "its lists of checkpoints are malformed")
        found, written, also = maps
        return cls(file, document, found, written, also, bool(notes.get("ended")), bool(notes.get("guest")), beside)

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

    def noted(self, name: str, mark: str) -> bool:
        """Whether this job listed a file as its own, as a checkpoint or not."""
        return mark in (self.written.get(name), self.also_written.get(name))

    def had(self, mark: str) -> bool:
        """Whether a checkpoint was there before this job."""
        return mark in self._found_marks

    @property
    def began_the_run(self) -> bool:
        return not self.found and not self.guest

    def only_watched(self, host: "Job") -> bool:
        """Whether this job started while `host` was training, could have been evaluating it, and recorded no env."""
        if host.file.name not in self.beside or not host.lists_checkpoints:
            return False
        if not host.began_the_run and not any(host.wrote(name, mark) for name, mark in self.found.items()):
            return False
        return not (self.run.interface or self.run.probes or self.run.dimensions) and self.could_play(host.run)

    def could_play(self, run: Run) -> bool:
        """Whether this job's config fits a run's policy: its task, inputs, outputs and network."""
        contract = run.recorded_contract
        if other_task(run, self.run.config, self.run.choices, contract):
            return False
        differences = run.differences(self.run, contract)
        return all(each.level < Level.DENY or contract.is_objective(each.key) for each in differences)

    @cached_property
    def _found_marks(self) -> set[str]:
        return set(self.found.values())

    @cached_property
    def _written_marks(self) -> set[str]:
        return set(self.written.values())
