"""What a job writes down about its config."""

from datetime import datetime, timezone

from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.live_config import LiveConfig, as_config, current_contract, unresolved
from hydra_sim2sim.record.secrets import withhold_secrets
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.values.keys import Unknown, Value, dotted, walk


def extract_contract_snapshot(full_cfg: Value, *, contract: Contract | None = None) -> dict[str, Value]:
    """Return the denied and the warned keys of a config, as a record saves them.

    Args:
        full_cfg: The whole config, as a DictConfig, dict or dataclass.
        contract: The lists to apply. The default is those of the running app.

    Returns:
        Each outermost protected key's value, by its dotted path.
    """
    snapshot: dict[str, Value] = new_document(full_cfg, contract)["contract_snapshot"]
    return snapshot


def new_document(cfg: Value, contract: Contract | None) -> dict[str, Value]:
    """Describe a config as a record does, with its secrets withheld."""
    config = as_config(cfg)
    contract = (contract or current_contract(config)).for_config(unresolved(config))
    live = LiveConfig(config, contract)
    withhold_secrets(live)
    protected = dict(contract.protected(live.values))
    unknown = (key for key, value in walk(live.values) if isinstance(value, Unknown) and contract.level(key).protected)
    about: dict[str, Value] = {"start_time_utc": datetime.now(timezone.utc).isoformat(timespec="seconds")}
    if HydraConfig.initialized():
        hydra = unresolved(HydraConfig.get())
        about["choices"], about["typed_choices"] = hydra_folder.job_choices(hydra)
        about["typed"] = hydra_folder.typed_keys(hydra)
        about["config_name"] = HydraConfig.get().job.config_name
    about["ordered"] = [
        dotted(key) for key, value in walk(live.values) if isinstance(value, dict) and contract.is_ordered(key)
    ]
    return {
        "format": sidecar.FORMAT,
        "run": {**about, "framework": contract.framework, "unresolved": [dotted(key) for key in unknown]},
        "config": live.values,
        "contract_snapshot": {dotted(key): value for key, value in protected.items()},
        "levels": {dotted(key): level.name.lower() for key, level in contract.levels(live.values).items()},
    }
