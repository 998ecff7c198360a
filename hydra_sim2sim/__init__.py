"""Play a policy with the config that it was trained on, or be told why not."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydra_sim2sim.contract import ALLOWLIST, DENYLIST, WARNING_LIST, Contract
    from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
    from hydra_sim2sim.interface import check_dimensions, check_interface
    from hydra_sim2sim.mujoco_model import mujoco_interface
    from hydra_sim2sim.options import source_run
    from hydra_sim2sim.probes import check_probes
    from hydra_sim2sim.report import Report
    from hydra_sim2sim.resolver import Sim2SimConfigResolver, resolve_sim2sim_config
    from hydra_sim2sim.settings import load_contract
    from hydra_sim2sim.snapshot import extract_contract_snapshot
    from hydra_sim2sim.tracker import ExperimentTracker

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

_MODULES = "errors contract settings options report mujoco_model interface probes snapshot tracker resolver"


def __getattr__(name: str) -> Any:
    # Every Hydra app on the machine imports this package through the plugin, so names load on first use.
    if name in __all__:
        modules = (importlib.import_module(f"{__name__}.{module}") for module in _MODULES.split())
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
