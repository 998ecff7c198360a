"""Put a sidecar on disk, whole or not at all, and never over another job's."""

import contextlib
import itertools
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.runs.same_task import other_task


def place(folder: Path, document: dict[str, Any], share_under: Contract | None) -> tuple[Path, bool]:
    """The folder's sidecar for this document, and whether it was written now.

    A sidecar that does not differ under the contract `share_under` serves as it is.
    Otherwise the first free name is taken.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with _staged(folder, document) as staged:
        for number in itertools.count():
            file = folder / sidecar.name(number)
            if _claim(staged, file):
                return file, True
            if share_under and _holds_same_contract(file, document, share_under):
                break
    return file, False


def rewrite(file: Path, document: dict[str, Any]) -> None:
    with _staged(file.parent, document) as staged:
        staged.replace(file)


@contextlib.contextmanager
def _staged(folder: Path, document: dict[str, Any]) -> Iterator[Path]:
    staged = folder / f".run_config.{uuid.uuid4().hex}.tmp"
    try:
        staged.write_text(sidecar.dumps(document), encoding="utf-8")
        yield staged
    finally:
        staged.unlink(missing_ok=True)


def _claim(staged: Path, file: Path) -> bool:
    try:
        try:
            os.link(staged, file)  # Appears whole, and fails if the name is taken.
        except FileExistsError:
            raise
        except OSError:  # Some network file systems have no hard links.
            file.touch(exist_ok=False)
            staged.replace(file)
    except FileExistsError:
        return False
    return True


def _holds_same_contract(file: Path, document: dict[str, Any], contract: Contract) -> bool:
    try:
        run = sidecar.read(file)
    except Sim2SimError:
        return False
    config, choices = document["config"], document["run"].get("choices", {})
    if run.is_old or other_task(run, config, choices, contract):
        return False
    return all(
        each.kind == "unchecked" and each.source == each.target for each in compare(run.config, config, contract)
    )
