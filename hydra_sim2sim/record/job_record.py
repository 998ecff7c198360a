"""One job's record, from the job's start to its end. No other job's file is ever changed, so none needs a lock."""

import atexit
import contextlib
import json
import os
import uuid
from itertools import count
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import files
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.values.documents import MAX_BYTES, parse_mapping
from hydra_sim2sim.values.keys import Value

Document = dict[str, Value]


class JobRecord:
    """Write a job's record into `log_dir`, and keep it up to date.

    Args:
        log_dir: The job's output folder.
        document: What `new_document` says of its config.
        from_job_start: Whether the app's own code has yet to run, so that it wrote none of the files that are there.
    """

    def __init__(self, log_dir: Path, document: Document, *, from_job_start: bool) -> None:
        log_dir.mkdir(parents=True, exist_ok=True)
        self.file, self.folder = log_dir / sidecar.name(0), hydra_folder.run_folder(log_dir)
        self.is_open, self._token = True, uuid.uuid4().hex[:16]
        self._policies: list[str] = []
        before = files.hashes(self.folder)
        # Other programs take `run_config.json` for the record of the checkpoints that lie beside it.
        self._first_number = int(from_job_start and any(map(files.has_suffix, before)))
        self.replace({**document, "files": {"from_job_start": from_job_start, "ended": False, "before": before}})
        atexit.register(self._close_at_exit)

    def replace(self, document: Document, policies: list[str] | None = None) -> None:
        """Write the record anew. If the reader would refuse it, raise and change nothing."""
        policies = self._policies if policies is None else policies
        content = sidecar.encoded(document)
        if "probes" in content:  # Policies come last, one a line, so that each is encoded only once.
            content["probes"] = {**content.pop("probes"), "policies": []}
        text = json.dumps(content, indent=2)
        parse_mapping(text, self.file, "That was not recorded.")
        self._write(text, policies)
        self.document, self._text, self._policies = document, text, policies

    def update(self, section: str, entries: Document) -> None:
        """Add entries to a section. New observation probes outdate the policies' answers to the old ones."""
        outdated = section == "probes" and "observations" in entries
        self.replace(
            {**self.document, section: {**self.document.get(section, {}), **entries}}, [] if outdated else None
        )

    def add_policy(self, policy: Document) -> None:
        """Add one checkpoint's answers to the observation probes."""
        policies = [*self._policies, f"\n      {json.dumps(policy)}"]
        self._write(self._text, policies)
        self._policies = policies

    def close(self, failed: bool = False) -> None:
        """List the files that the job wrote. If it `failed` before it saved anything, remove the record instead."""
        self.is_open = False
        atexit.unregister(self._close_at_exit)
        if not self.file.exists():
            return
        old = set(self.document["files"]["before"].values())
        written = {name: digest for name, digest in files.hashes(self.folder).items() if digest not in old}
        if failed and not self._policies and all(map(files.DOCUMENT.search, written)) and self._owns_file():
            self.file.unlink()
        else:
            self.update("files", {"ended": True, "written": written})

    def _close_at_exit(self) -> None:
        with contextlib.suppress(OSError, Sim2SimError):  # The record then has no end, and vouches for nothing.
            self.close()

    @property
    def _head(self) -> bytes:
        """How this record's file begins. A forked process has another, and so writes a file of its own."""
        return f'{{\n  "id": "{self._token}-{os.getpid()}",'.encode()

    def _owns_file(self) -> bool:
        with contextlib.suppress(FileNotFoundError), self.file.open("rb") as stream:
            return stream.read(len(self._head)) == self._head
        return False

    def _write(self, text: str, policies: list[str]) -> None:
        start, _, end = text.rpartition("[]")
        content = self._head + (f"{start}[{','.join(policies)}\n    ]{end}" if policies else text)[1:].encode() + b"\n"
        if len(content) > MAX_BYTES:
            raise Sim2SimError(
                f"Not recorded in {self.file}, which would outgrow the limit of {MAX_BYTES // 1_000_000} MB. "
                "Record fewer probe states, or leave images out of their observations."
            )
        staged = self.file.with_name(f".run_config.{uuid.uuid4().hex}.json")
        try:
            staged.write_bytes(content)
            if not self._owns_file():  # It is new, or UniLab has written its own file over it.
                self.file = self._new_file()
            staged.replace(self.file)
        finally:
            staged.unlink(missing_ok=True)

    def _new_file(self) -> Path:
        taken = (sidecar.number(file) + 1 for file in sidecar.find(self.folder))
        numbers = count(max(taken, default=self._first_number))
        while True:
            with contextlib.suppress(FileExistsError):  # Another process was faster.
                (file := self.file.with_name(sidecar.name(next(numbers)))).touch(exist_ok=False)
                return file
