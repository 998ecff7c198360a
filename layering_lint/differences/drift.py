"""Hold backends against each other. The value that most have is taken as right, and the others are reported."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.values.keys import Key, Value
from layering_lint.compose.merged import equal, place_of
from layering_lint.compose.task import Task
from layering_lint.differences.fault import Fault, blame, defaults_of, differences, where


class DifferenceIndex:
    """Finds the differences that overlap another: those at its key, and values that hold it or lie inside it."""

    def __init__(self, found: Iterable[Difference] = ()) -> None:
        self.all = list(found)
        self._at: dict[Key, list[Difference]] = {}
        self._below: dict[Key, list[Difference]] = {}
        for each in self.all:
            self._at.setdefault(each.key, []).append(each)
            for depth in range(len(each.key)):
                self._below.setdefault(each.key[:depth], []).append(each)

    def overlapping(self, topic: Difference) -> list[Difference]:
        above = (each for depth in range(len(topic.key)) for each in self._at.get(topic.key[:depth], ()))
        below = self._below.get(topic.key, ()) if topic.kind != "order" else ()
        return [*(each for each in above if each.kind != "order"), *self._at.get(topic.key, ()), *below]


class Drift:
    """`peers` are the backends of one variant, and `told` holds what was already reported of each as an override."""

    def __init__(self, task: Task, peers: list[str], told: dict[str, DifferenceIndex]) -> None:
        self._task, self._peers, self._told = task, peers, told
        self._pairs: dict[tuple[str, str], DifferenceIndex] = {}

    def faults(self) -> Iterator[Fault]:
        found = (each for name in self._peers[1:] for each in self._between(self._peers[0], name).all)
        for topic in {(each.key, each.kind): each for each in found}.values():
            groups = self._groups(topic)
            usual = max(
                groups, key=lambda names: sum(not self._has_waiver(name, topic.key) for name in names), default=[]
            )
            for names in groups:
                for name in names if names is not usual else ():
                    yield from self._against(topic, name, names, usual)

    def _between(self, source: str, target: str) -> DifferenceIndex:
        if (source, target) not in self._pairs:
            configs = self._task.configs
            found = differences(self._task, configs[source], configs[target]) if source != target else ()
            self._pairs[source, target] = DifferenceIndex(found)
        return self._pairs[source, target]

    def _groups(self, topic: Difference) -> list[list[str]]:
        """The backends by the value that they have. One that differs above or below the key has a topic of its own."""
        groups: list[tuple[Value, list[str]]] = []
        for name in self._peers:
            near = self._between(self._peers[0], name).overlapping(topic)
            if (name in self._told and self._told[name].overlapping(topic)) or any(
                each.key != topic.key for each in near
            ):
                continue
            value = near[0].target if near else topic.source
            names = next((names for held, names in groups if equal(held, value, exact=False)), None)
            if names is None:
                groups.append((value, names := []))
            names.append(name)
        return [names for _, names in groups]

    def _has_waiver(self, name: str, key: Key) -> bool:
        config = self._task.configs[name]
        found = filter(None, map(config.setter, config.followed.chain(key)))
        return any(each.layer.file.waivers and each.layer.file.waivers_of(place_of(each)) for each in found)

    def _against(self, topic: Difference, name: str, alike: list[str], usual: list[str]) -> Iterator[Fault]:
        for difference in self._between(usual[0], name).overlapping(topic):
            if fault := self._fault(difference, name, usual):
                yield fault
                continue
            # A backend that merely lacks the key has no line to point at, so the one that sets it is shown.
            turned = (
                self._fault(each, usual[0], alike) for each in self._between(name, usual[0]).overlapping(difference)
            )
            faults = [replace(fault, allies=tuple(usual[1:])) for fault in turned if fault]
            yield from faults or [Fault("drift", difference, defaults_of(self._task, name), f"for {', '.join(usual)}")]

    def _fault(self, difference: Difference, name: str, others: list[str]) -> Fault | None:
        config, other = self._task.configs[name], self._task.configs[others[0]]
        setter = blame(difference, config, other)
        if setter is None:
            return None
        origin = None if difference.source is None else blame(difference, other, config) or other.setter(difference.key)
        at = f" ({where(self._task, origin)})" if origin else ""
        return Fault("drift", difference, setter, f"for {', '.join(others)}{at}")
