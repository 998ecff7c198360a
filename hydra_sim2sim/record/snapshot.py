"""What a job writes down about its config. People share records with their checkpoints, so secrets stay out."""

import re
from datetime import datetime, timezone

from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job import job_config
from hydra_sim2sim.job.live_config import LiveConfig, as_config, own_values, unresolved
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.runs.readers import hydra_folder, sidecar
from hydra_sim2sim.values.keys import Unknown, Value, Withheld, dotted, get, put, walk
from hydra_sim2sim.values.references import Followed
from hydra_sim2sim.values.secrets import is_secret

_ENVIRONMENT = re.compile(r"\benv\s*:|environ|getenv")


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
    contract = (contract or Options.of(config).contract_in_force()).for_config(unresolved(config))
    live = LiveConfig(config, contract)
    _withhold_secrets(live)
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


def _withhold_secrets(live: LiveConfig) -> None:
    """Change `live.values`: put expressions back for text and for the environment's values, and mask named secrets."""
    # The app may have resolved its own copy of the config, so the job's calls count too.
    composed = {} if (job := job_config()) is None else Followed(own_values(job)).values
    calls = {key: text for key, text in walk(composed) if isinstance(text, Unknown) and ":" in text}
    for key, call in {**calls, **live.resolved}.items():
        result = get(live.values, key)
        has_text = any(isinstance(value, str) for _, value in walk(result))
        if has_text or (_ENVIRONMENT.search(call) and (result is not None or key in live.resolved)):
            put(live.values, key, Withheld(call))
    secrets = {key for key, value in walk(live.values) if is_secret(key, value)}
    for key, value in list(walk(live.values)) if secrets else ():
        if not isinstance(value, dict | list) and not secrets.isdisjoint(live.chain(key)):
            put(live.values, key, Withheld("${hidden:}"))
