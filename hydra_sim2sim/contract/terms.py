"""Mappings whose order is the layout of a vector: observation and action terms.

Frameworks nest them differently, as `observations.<group>.terms.<term>`, `observations.<group>.<term>` or
`observations.<term>`, and keep options beside them, so the shape of a mapping tells what it is.
"""

from typing import Any

from hydra_sim2sim.contract.patterns import PatternTable, pattern
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.values.keys import Key, Value

CODE_KEYS = frozenset({"_target_", "func", "class_name", "class_type"})
"""Keys whose value picks code to run."""

_ONLY_TERMS = PatternTable(
    (pattern(text, True), text) for text in ("**.observations.**.terms", "**.actions.terms", "**.obs_groups.*")
)
_TERMS_AMONG_OPTIONS = PatternTable(
    (pattern(text, True), text) for text in ("**.actions", "**.observations", "**.observations.*")
)
_OPTIONS = CODE_KEYS | {
    *("terms", "params", "modifiers", "noise", "scale", "offset", "clip", "enable_corruption"),
    *("concatenate_terms", "concatenate_dim", "history_length", "flatten_history_dim"),
}


def term_names(contract: Contract, key: Key, mapping: Value) -> list[Any]:
    """List the entries of `mapping` whose presence and order matter, in order; none for most mappings."""
    if not isinstance(mapping, dict) or contract.patterns("unordered").at(key):
        return []
    names = [name for name, value in mapping.items() if value is not None]
    if contract.is_ordered(key) or _ONLY_TERMS.at(key):
        return names
    if "terms" in mapping or key[-2:-1] == ("terms",) or not _TERMS_AMONG_OPTIONS.at(key):
        return []
    names = [name for name in names if name not in _OPTIONS]
    if key[-1] == "observations":
        return [name for name in names if not _is_group(mapping[name])]
    if CODE_KEYS & mapping.keys() or any(isinstance(mapping[name], dict) for name in names):
        return [name for name in names if isinstance(mapping[name], dict)]
    return names


def _is_group(value: Value) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list)
    inner = [value[name] for name in value.keys() - _OPTIONS if isinstance(value[name], dict)]
    if CODE_KEYS & value.keys():  # A term with nested parameters, unless a tool such as hydra-zen built a group.
        inner = [] if "func" in value else [each for each in inner if CODE_KEYS & each.keys()]
    return "terms" in value or bool(inner)
