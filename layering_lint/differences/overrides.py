"""Hold each backend against what its base.yaml and the app's defaults give without it."""

import re
from collections.abc import Iterator

from ruamel.yaml.nodes import MappingNode

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import KeyLevel
from hydra_sim2sim.tree.provenance import Setter, setters
from hydra_sim2sim.values.keys import Index, Key, Unknown, get, walk
from layering_lint.compose.merged import Config, Part, equal
from layering_lint.compose.task import Task
from layering_lint.differences.fault import Fault, blame, defaults_of, differences, where
from layering_lint.differences.sharing import Sharing

_OPEN = re.compile(r"\?\?\?|\$\{[^:${}]*\}")
"""In a value that could not be worked out: a `???`, or a reference to a key that is not there."""


def overrides(task: Task, name: str, peers: list[str], sharing: Sharing) -> Iterator[Fault]:
    """What is left out here is wrong only if the backends disagree, and is then reported as drift."""
    config, base = task.configs[name], task.bases[name]
    for difference in differences(task, base, config):
        key, setter = difference.key, blame(difference, config, base)
        if setter is None and not any(map(task.is_foreign, config.parts)):
            setter = defaults_of(task, name)
        if setter is None or _left_open(base, key) or task.is_foreign(setter.layer):
            continue
        origin = base.setter(key) if difference.source is not None else None
        other = f"in {where(task, origin)}" if origin else "in base.yaml"
        alike, keepers = (_holders(task, peers, difference, each) for each in (config, base))
        if origin and task.is_in_base(origin.layer):
            advice = ""
            if task.complete and not keepers and difference.kind != "order":
                advice = "No backend keeps that value" + (", so change it there" if alike == peers else "")
            elif task.complete and len(keepers) == 1 < len(alike) - 1:
                advice = f"Only {keepers[0]} keeps that value"
            yield Fault("override", difference, setter, other, advice=advice)
        elif alike == peers:
            # A null in the base is a place left for the backends, as `???` is.
            is_movable = not any(
                task.is_in_base(each.layer) for each in setters(base.parts, key)
            ) and sharing.has_room_for(key)
            in_each_file = setter.layer.name == f"{task.folder}/{name}"
            if task.complete and in_each_file and difference.level.protected and is_movable:
                advice = "The backends agree, so move it to base.yaml"
                if _is_in_flow_mapping(setter):
                    advice += "; --fix moves a {flow: mapping} only whole"
                yield Fault("shared", difference, setter, other, advice=advice)
        elif len(alike) <= len(keepers) and len(alike) + len(keepers) == len(peers):
            yield Fault("override", difference, setter, other)


def restatements(task: Task, name: str) -> Iterator[Fault]:
    config, base, own = task.configs[name], task.bases[name], task.own_part(name)
    beneath = {part.name for part in base.parts}
    for key, value in walk(own.tree):
        if value is None or isinstance(value, dict) or any(isinstance(segment, Index) for segment in key):
            continue
        if task.contract.level(key) is not KeyLevel.DENY or not equal(get(base.raw, key), value, exact=False):
            continue
        # A file that undoes what a sibling or an included file did has to say the value again.
        alone = [setter.layer for setter in setters(config.parts, key) if setter.layer.name not in beneath] == [own]
        if alone and (origin := base.setter(key)):
            advice = "Delete it here"
            if "/" in origin.layer.name and not task.is_in_base(origin.layer):
                advice = "Under another option the backends may differ, so move it to base.yaml or delete it"
            difference = Difference(key, KeyLevel.DENY, value, value, objective=task.contract.is_objective(key))
            yield Fault("restated", difference, Setter(own, key), f"in {where(task, origin)}", advice=advice)


def _holders(task: Task, peers: list[str], difference: Difference, config: Config) -> list[str]:
    """The backends that have the same value, or the same order, as `config`."""
    ours, *theirs = (get(each.values, difference.key) for each in (config, *map(task.configs.__getitem__, peers)))
    if difference.kind == "order":
        ours, *theirs = (list(each) if isinstance(each, dict) else each for each in (ours, *theirs))
    return [name for name, value in zip(peers, theirs, strict=True) if equal(ours, value, exact=False)]


def _is_in_flow_mapping(setter: Setter[Part]) -> bool:
    part = setter.layer
    parents = part.file.positions.steps(setter.key[len(part.package) : -1])
    return any(isinstance(node, MappingNode) and node.flow_style for _, node in parents)


def _left_open(base: Config, key: Key) -> bool:
    values = (get(base.followed.values, key[: depth + 1]) for depth in range(len(key)))
    return any(isinstance(value, Unknown) and _OPEN.search(value) for value in values)
