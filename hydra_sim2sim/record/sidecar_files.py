"""Put a sidecar on disk so that it can be read at every moment."""

import contextlib
import json
import os
import uuid
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.values.documents import MAX_BYTES
from hydra_sim2sim.values.keys import Value

_BETWEEN_POLICIES = ",\n      "


def write(file: Path, document: dict[str, Value]) -> None:
    """Replace the file in one step, unless the reader would refuse it."""
    staged = file.with_name(f".run_config.{uuid.uuid4().hex}.json")
    try:
        text = _dumps(document).encode()
        _require_room(file, len(text))
        staged.write_bytes(text)
        _require_readable(staged, file)
        staged.replace(file)
    except RecursionError:
        raise Sim2SimError(f"Not recorded in {file}: a value is nested too deeply.") from None
    finally:
        staged.unlink(missing_ok=True)


def append_policy(file: Path, record_id: str, policy: dict[str, Value]) -> bool:
    """Add a policy probe in place, at a cost that does not grow. False if the file needs to be written whole."""
    line, ending = f"{_BETWEEN_POLICIES}{json.dumps(policy)}".encode(), (sidecar.POLICY_END + sidecar.END).encode()
    with contextlib.suppress(FileNotFoundError), file.open("r+b") as stream:
        start, size = stream.read(200), stream.seek(0, os.SEEK_END)
        stream.seek(max(size - len(ending), 0))
        if record_id.encode() in start and stream.read() == ending:
            _require_room(file, size + len(line))
            stream.seek(size - len(sidecar.END))
            stream.write(line + sidecar.END.encode())
            return True
    return False


def _dumps(document: dict[str, Value]) -> str:
    content = sidecar.encoded(document)
    probes = content.pop("probes", {})
    policies = probes.pop("policies", None)
    if not policies:
        return json.dumps({**content, "probes": probes} if probes else content, indent=2) + "\n"
    head = json.dumps({**content, "probes": {**probes, "policies": [0]}}, indent=2) + "\n"
    return head.removesuffix(f"0{sidecar.END}") + _BETWEEN_POLICIES.join(map(json.dumps, policies)) + sidecar.END


def _require_room(file: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise Sim2SimError(
            f"Not recorded in {file}, which would outgrow the limit of {MAX_BYTES // 1_000_000} MB. "
            "Record fewer probe states, or leave images out of their observations."
        )


def _require_readable(staged: Path, file: Path) -> None:
    try:
        sidecar.read(staged)
    except Sim2SimError as error:
        cause = str(error).partition(": ")[2].partition(". ")[0].rstrip(".")
        raise Sim2SimError(f"Not recorded in {file}, which could then not be read: {cause}.") from None
