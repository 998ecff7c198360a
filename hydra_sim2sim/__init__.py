"""Play a policy with the config that it was trained on, or be told why not."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydra_sim2sim.checks.interface import check_dimensions, check_interface
    from hydra_sim2sim.checks.mujoco_model import mujoco_interface
    from hydra_sim2sim.checks.probes import check_probes
    from hydra_sim2sim.contract.lists import ALLOWLIST, DENYLIST, WARNING_LIST
    from hydra_sim2sim.contract.rules import Contract
    from hydra_sim2sim.envs.check import check_env
    from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
    from hydra_sim2sim.job.options import source_run
    from hydra_sim2sim.policy.spec import PolicySpec
    from hydra_sim2sim.record.snapshot import extract_contract_snapshot
    from hydra_sim2sim.record.tracker import ExperimentTracker
    from hydra_sim2sim.report import Finding, Report
    from hydra_sim2sim.restore.resolver import Sim2SimConfigResolver, resolve_sim2sim_config
    from hydra_sim2sim.tree.layering_toml import load_contract

__all__ = [
    "ALLOWLIST",
    "DENYLIST",
    "WARNING_LIST",
    "Contract",
    "CrossBackendIncompatibleError",
    "ExperimentTracker",
    "Finding",
    "PolicySpec",
    "Report",
    "Sim2SimConfigResolver",
    "Sim2SimError",
    "check_dimensions",
    "check_env",
    "check_interface",
    "check_probes",
    "extract_contract_snapshot",
    "load_contract",
    "mujoco_interface",
    "resolve_sim2sim_config",
    "source_run",
]

_MODULES = {
    "checks.interface": ("check_dimensions", "check_interface"),
    "checks.mujoco_model": ("mujoco_interface",),
    "checks.probes": ("check_probes",),
    "contract.lists": ("ALLOWLIST", "DENYLIST", "WARNING_LIST"),
    "contract.rules": ("Contract",),
    "envs.check": ("check_env",),
    "errors": ("CrossBackendIncompatibleError", "Sim2SimError"),
    "job.options": ("source_run",),
    "policy.spec": ("PolicySpec",),
    "record.snapshot": ("extract_contract_snapshot",),
    "record.tracker": ("ExperimentTracker",),
    "report": ("Finding", "Report"),
    "restore.resolver": ("Sim2SimConfigResolver", "resolve_sim2sim_config"),
    "tree.layering_toml": ("load_contract",),
}


def __getattr__(name: str) -> Any:
    # Every Hydra app on the machine imports this package through the plugin, so names load on first use.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
