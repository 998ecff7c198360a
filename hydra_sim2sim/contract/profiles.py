"""The framework profiles in `frameworks/`, and which of them fits a config."""

from functools import cache
from pathlib import Path

from hydra_sim2sim.contract.clauses import Clauses, parse_clauses, read_toml
from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.values.keys import Value

NO_FRAMEWORK = "none"
"""The name that asks for the generic lists alone."""


@cache
def profiles() -> dict[str, Clauses]:
    """Read every profile, by name."""
    files = sorted(Path(__file__).with_name("frameworks").glob("*.toml"))
    return {file.stem: parse_clauses(read_toml(file)) for file in files}


def check_name(name: str) -> None:
    """Raise unless the name is that of a profile, or `none`."""
    if name != NO_FRAMEWORK and name not in profiles():
        raise Sim2SimError(f"Unknown framework {name!r}. {suggestion(name, [*profiles(), NO_FRAMEWORK])}")


def recognise(config: Value) -> str | None:
    """Find the profile whose `recognise` keys the config has. Of several, the one that names the most."""
    fits = [
        (len(texts), name)
        for name, profile in profiles().items()
        for texts in profile.recognise
        if all(any(pattern(text, True).find(config)) for text in texts)
    ]
    return max(fits)[1] if fits else None
