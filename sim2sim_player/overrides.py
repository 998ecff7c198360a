"""Read `--set KEY=VALUE`, and lay it over a spec."""

from collections.abc import Iterable, Mapping

import yaml

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import JOINT_FIELDS, from_plain
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value


def parse_overrides(assignments: Iterable[str]) -> dict[str, Value]:
    """Read each `KEY=VALUE`, whose value is YAML."""
    overrides = {}
    for text in assignments:
        key, _, written = text.partition("=")
        try:
            overrides[key] = yaml.safe_load(written)
        except yaml.YAMLError:
            written = ""
        if not (key and written.strip()):
            raise Sim2SimError(f"--set takes KEY=VALUE with a YAML value, such as control_period=0.02, not {text!r}.")
    return overrides


def overridden(spec: PolicySpec, overrides: Mapping[str, Value]) -> PolicySpec:
    """Apply values by their dotted keys: first those that name the joints and the terms, then the rest in order.

    All that follows a joint field's name is one pattern, as in `kp..*_knee_joint`.
    """
    for key, value in sorted(overrides.items(), key=lambda item: item[0] not in ("joints", "terms")):
        for name in reversed(key.split(".", 1 if key.partition(".")[0] in JOINT_FIELDS else -1)):
            value = {name: value}
        spec = from_plain(value, spec, locate=lambda key: "--set", names_are_kinds=True)
    return spec


def settled_keys(overrides: Mapping[str, Value]) -> list[str]:
    """List the keys that the overrides give outright. It no longer matters whether a bundle's files agree on those."""
    whole = [key for key, value in overrides.items() if key != "terms" and not isinstance(value, dict | None)]
    return [key for key in whole if all(map(str.isidentifier, key.split(".")))]
