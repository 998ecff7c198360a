"""The mode table: what happens to each kind of difference. docs/reference/contract.md has the same table."""

from typing import Literal

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.options import Mode
from hydra_sim2sim.runs import Run

Action = Literal["restore", "error", "warning", "unchecked", "note"]

OLD_RUN = "old run"
COLUMNS = ("guard", "restore", "strict", "finetune", OLD_RUN)

TABLE: dict[tuple[str, str], tuple[Action | None, ...]] = {
    # The key and its case:   guard, restore, strict, finetune, old run
    ("denied", "inherited"): ("restore", "restore", "error", "restore", "restore"),
    ("denied", "chosen"): ("error", "restore", "error", "restore", "restore"),
    ("denied", "typed"): ("error", "error", "error", "error", "error"),
    ("denied", "unsaved"): ("error", "unchecked", "error", "unchecked", "unchecked"),
    ("denied", "unknown"): ("unchecked", "unchecked", "error", "unchecked", "unchecked"),
    ("denied", "harmless"): ("note", "note", "error", "note", "note"),
    ("objective", "any"): (None, None, None, "note", None),  # None: as for any denied key.
    ("warned", "inherited"): ("restore", "restore", "error", "warning", "restore"),
    ("warned", "chosen"): ("warning", "restore", "error", "warning", "warning"),
    ("warned", "typed"): ("warning", "warning", "error", "warning", "warning"),
    ("warned", "unsaved"): ("warning", "unchecked", "error", "unchecked", "unchecked"),
    ("warned", "unknown"): ("unchecked", "unchecked", "error", "unchecked", "unchecked"),
    ("warned", "harmless"): ("note", "note", "note", "note", "note"),
}


def settle(mode: Mode | None, run: Run, contract: Contract) -> str:
    """Pick the table's column: the mode that the user gave, or else the one that the run calls for."""
    return mode or (OLD_RUN if is_old(run, contract) else "guard")


def is_old(run: Run, contract: Contract) -> bool:
    """Tell whether a run has no snapshot, and may therefore predate a key. Isaac Lab's runs are whole without one."""
    return run.lacks_snapshot and not (run.file and contract.setting("copies_values"))


def action(row: tuple[str, str], column: str) -> Action | None:
    """Look up a cell of the table."""
    return TABLE[row][COLUMNS.index(column)]
