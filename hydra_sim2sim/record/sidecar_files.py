"""Put a sidecar on disk, whole or not at all, and only if it can be read back."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.values.documents import MAX_BYTES
from hydra_sim2sim.values.keys import Value

_BETWEEN_POLICIES = ",\n      "
_END = "\n    ]\n  }\n}\n"
"""How a sidecar with policy probes ends. They come last, one on each line, so that another can be appended."""


def write(file: Path, document: dict[str, Value]) -> None:
    with _staged(file) as staged:
        try:
            text = _dumps(document).encode()
        except RecursionError:
            raise Sim2SimError(f"Not recorded in {file}: a value is nested too deeply.") from None
        _require_room(file, len(text))
        staged.write_bytes(text)
        try:
            sidecar.read(staged)
        except Sim2SimError as error:
            cause = str(error).partition(": ")[2].partition(". ")[0].rstrip(".")
            raise Sim2SimError(f"Not recorded in {file}, which could then not be read: {cause}.") from None


def append_policy(file: Path, record_id: str, policy: dict[str, Value]) -> bool:
    """Add a policy probe without parsing the file. False if it is not this record's, or does not end in one."""
    try:
        with file.open("rb") as stream:
            start = stream.read(200)
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(size - len(_END) - 3, 0))
            if record_id.encode() not in start or stream.read() != f"]]}}{_END}".encode():
                return False
    except FileNotFoundError:
        return False
    line = f"{_BETWEEN_POLICIES}{json.dumps(policy)}".encode()
    _require_room(file, size + len(line))
    with _staged(file) as staged:
        shutil.copyfile(file, staged)
        with staged.open("r+b") as copy:
            copy.seek(-len(_END), os.SEEK_END)
            copy.write(line + _END.encode())
    return True


def _dumps(document: dict[str, Value]) -> str:
    content = sidecar.encoded(document)
    probes = content.pop("probes", {})
    policies = probes.pop("policies", None)
    if not policies:
        return json.dumps({**content, "probes": probes} if probes else content, indent=2) + "\n"
    head = json.dumps({**content, "probes": {**probes, "policies": [0]}}, indent=2) + "\n"
    return head.removesuffix(f"0{_END}") + _BETWEEN_POLICIES.join(map(json.dumps, policies)) + _END


def _require_room(file: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise Sim2SimError(
            f"Not recorded in {file}, which would outgrow the limit of {MAX_BYTES // 1_000_000} MB. "
            "Record fewer probe states, or leave images out of their observations."
        )


@contextlib.contextmanager
def _staged(file: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `file` if the block succeeds."""
    staged = file.with_name(f".run_config.{uuid.uuid4().hex}.json")
    try:
        yield staged
        staged.replace(file)
    finally:
        staged.unlink(missing_ok=True)
