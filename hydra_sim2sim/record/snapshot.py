"""What a job writes down about its config."""

import re
from datetime import datetime, timezone
from typing import Any

from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim.contract.compare import digest
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, as_config, current_contract, job_resolver_calls, unresolved
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.values.keys import Unknown, dotted, get, put, walk

_READS_ENV = re.compile(r"\$\{\s*(oc\.)?env\s*:")
_NUMBER_OR_FLAG = re.compile(r"[-+]?\d{0,6}(\.\d*)?(e[-+]?\d+)?|true|false", re.IGNORECASE)


def extract_contract_snapshot(full_cfg: Any, *, contract: Contract | None = None) -> dict[str, Any]:
    """`{dotted path: value}` for the denied and the warned keys of a config."""
    snapshot: dict[str, Any] = new_document(full_cfg, contract)["contract_snapshot"]
    return snapshot


def new_document(cfg: Any, contract: Contract | None) -> dict[str, Any]:
    """A sidecar's content. It names no user and no host, and holds no text from the environment."""
    config = as_config(cfg)
    contract = contract or current_contract(config)
    live = LiveConfig(config, contract)
    _hide_secrets(live, contract)
    protected = dict(contract.protected(live.values))
    unknown = (key for root in protected for key, value in walk(protected[root], root) if isinstance(value, Unknown))
    about: dict[str, Any] = {"start_time_utc": datetime.now(timezone.utc).isoformat(timespec="seconds")}
    if HydraConfig.initialized():
        about["choices"], about["typed_choices"] = hydra_folder.job_choices(unresolved(HydraConfig.get()))
    return {
        "format": sidecar.FORMAT,
        "run": {**about, "unresolved": [dotted(key) for key in unknown]},
        "config": live.values,
        "contract_snapshot": {dotted(key): value for key, value in protected.items()},
    }


def _hide_secrets(live: LiveConfig, contract: Contract) -> None:
    """Text from a resolver becomes the call again. A protected one must stay comparable, so it becomes a digest."""
    for key, call in {**job_resolver_calls(), **live.resolved}.items():
        if not contract.level(key).protected and type(get(live.values, key)) is str:
            put(live.values, key, call)
        elif _READS_ENV.search(call):
            for inner, value in list(walk(get(live.values, key), key)):
                if type(value) is str and not _NUMBER_OR_FLAG.fullmatch(value):
                    put(live.values, inner, digest(value))
