"""Keep secrets out of a record, which people share with their checkpoints."""

import re

from hydra_sim2sim.job.live_config import LiveConfig, job_resolver_calls
from hydra_sim2sim.values.keys import Withheld, get, put, walk
from hydra_sim2sim.values.secrets import is_secret

_ENVIRONMENT = re.compile(r"\benv\s*:|environ|getenv")


def withhold_secrets(live: LiveConfig) -> None:
    """Change `live.values`: put expressions back for text and for the environment's values, and mask named secrets."""
    # The app may have resolved its own copy of the config, so the job's calls count too.
    for key, call in {**job_resolver_calls(), **live.resolved}.items():
        result = get(live.values, key)
        has_text = any(isinstance(value, str) for _, value in walk(result))
        if has_text or (_ENVIRONMENT.search(call) and (result is not None or key in live.resolved)):
            put(live.values, key, Withheld(call))
    secrets = {key for key, value in walk(live.values) if is_secret(key, value)}
    for key, value in list(walk(live.values)) if secrets else ():
        if not isinstance(value, dict | list) and not secrets.isdisjoint(live.chain(key)):
            put(live.values, key, Withheld("${hidden:}"))
