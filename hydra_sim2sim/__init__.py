"""Play a policy with the config that it was trained on, or be told why not."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydra_sim2sim.checks.interface import check_dimensions, check_interface
    from hydra_sim2sim.checks.mujoco_model import mujoco_interface
    from hydra_sim2sim.checks.probes import check_probes
    from hydra_sim2sim.contract.lists import ALLOWLIST, DENYLIST, WARNING_LIST
    from hydra_sim2sim.contract.rules import Contract
    from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
    from hydra_sim2sim.job.options import source_run
    from hydra_sim2sim.record.snapshot import extract_contract_snapshot
    from hydra_sim2sim.record.tracker import ExperimentTracker
    from hydra_sim2sim.report import Report
    from hydra_sim2sim.restore.resolver import Sim2SimConfigResolver, resolve_sim2sim_config
    from hydra_sim2sim.tree.layering_toml import load_contract

__all__ = [
    "ALLOWLIST",
    "DENYLIST",
    "WARNING_LIST",
    "Contract",
    "CrossBackendIncompatibleError",
    "ExperimentTracker",
    "Report",
    "Sim2SimConfigResolver",
    "Sim2SimError",
    "check_dimensions",
    "check_interface",
    "check_probes",
    "extract_contract_snapshot",
    "load_contract",
    "mujoco_interface",
    "resolve_sim2sim_config",
    "source_run",
]

_MODULES = (
    "errors",
    "report",
    "contract.lists",
    "contract.rules",
    "checks.interface",
    "checks.mujoco_model",
    "job.options",
    "checks.probes",
    "restore.resolver",
    "tree.layering_toml",
    "record.snapshot",
    "record.tracker",
)


def __getattr__(name: str) -> Any:
    # Every Hydra app on the machine imports this package through the plugin, so names load on first use.
    if name in __all__:
        modules = (importlib.import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
