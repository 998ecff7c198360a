"""A pin ties a waiver to a key and both its values, so that the next difference on the line is not waived too."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.values.keys import Key, Value, dotted, show
from layering_lint.differences.fault import Fault
from layering_lint.files.waiver import Waiver, bracketed

_SHORT = re.compile(r"[\w.+/-]{1,32}")


def apply_waivers(faults: list[Fault], pins: dict[Waiver, set[str]]) -> tuple[list[Fault], list[Fault]]:
    """A task's faults that stand and those that are waived. `pins` is given those of the differences at each waiver."""
    groups: dict[tuple[Waiver, Key], list[Fault]] = {}
    for fault in faults:
        for waiver in _waivers(fault):
            groups.setdefault((waiver, fault.whole.key), []).append(fault)
    covered: set[int] = set()
    for (waiver, key), group in groups.items():
        for pin, pinned in _pins(key, group):
            pins.setdefault(waiver, set()).add(pin)
            if not waiver.pins or pin in waiver.pins:
                covered.update(map(id, pinned))
    standing = [_beside_waiver(fault) for fault in faults if id(fault) not in covered]
    return standing, [fault for fault in faults if id(fault) in covered]


def _waivers(fault: Fault) -> list[Waiver]:
    file = fault.setter.layer.file
    return file.waivers_of(fault.place) if file.waivers else []


def _beside_waiver(fault: Fault) -> Fault:
    pins = {pin for waiver in _waivers(fault) for pin in waiver.pins}
    return replace(fault, advice=f"The waiver here covers only {bracketed(pins)}") if pins else fault


def _pins(key: Key, faults: list[Fault]) -> Iterator[tuple[str, list[Fault]]]:
    """One pin for all that a written value changes, under each option. It is a digest where values are long or many."""
    for option in {fault.option for fault in faults}:
        group = [fault for fault in faults if fault.option == option]
        distinct = {_canonical(fault.difference): fault.difference for fault in group}
        (first, *rest) = distinct.values()
        sides = [_short(first.target), _short(first.source)]
        if rest or not all(sides):
            digest = hashlib.sha256("\n".join(sorted(distinct)).encode()).hexdigest()[:8]
            yield f"{_name(key if rest else first.key)}: ~{digest}", group
        else:
            yield f"{_name(first.key)}: {' vs '.join(sides)}", group


def _name(key: Key) -> str:
    return re.sub(r"[\s#;]", "_", dotted(key)) or "_"


def _short(value: Value) -> str:
    """A scalar as one word; empty if it is not one."""
    text = "" if isinstance(value, dict | list) or value == "absent" else show(_plain_numbers(value))
    return text if _SHORT.fullmatch(text) and (not isinstance(value, str) or text not in ("true", "false")) else ""


def _canonical(difference: Difference) -> str:
    return ascii((dotted(difference.key), _plain_numbers(difference.target), _plain_numbers(difference.source)))


def _plain_numbers(value: Value) -> Value:
    """With 1 for 1.0, since the two are no difference."""
    if isinstance(value, dict):
        return {name: _plain_numbers(child) for name, child in value.items()}
    if isinstance(value, list):
        return [*map(_plain_numbers, value)]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
