"""Turn changes into edits of the user's own files, with each file's keys, spelling and order of lists."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import JOINT_FIELDS
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Key, Value, dotted
from sim2sim_player.diagnosis.changes import Changes, one_or_all
from sim2sim_player.diagnosis.repair import tidy
from sim2sim_player.diagnosis.result import Edit

_BY_MOTOR = {("stiffness",): ("joint_ids_map",), ("damping",): ("joint_ids_map",)}
"""The lists that are in the motors' order, each with the list that gives the motor of each joint."""
_LAYOUTS: dict[str, tuple[str, dict[str, Value]]] = {
    "Unitree deploy file": ("use_gym_history", {"by_frame": True, "by_term": False}),
    "rl_sar config": ("observations_history_priority", {"by_frame": "time", "by_term": "term"}),
}


def edits(changes: Changes) -> Iterator[tuple[str, Edit]]:
    """Give each edit, with the key of `policy.yaml` that it is for."""
    values = changes.values()
    for key in dict.fromkeys([*values, *(JOINT_FIELDS if "joints" in values else ())]):
        place = _place(changes, key)
        written = [each for part in place.split(" times ") if (each := _written(part, key))]
        if key in JOINT_FIELDS:
            edit = _of_column(changes, key, *written[0]) if written else None
        else:
            edit = _of_value(changes, key, values[key], written) if written else None
        if edit:
            yield key, edit
        elif key in values and edit is None:
            yield key, Edit(place, key, values[key])


def listed_by_motor(stated: PolicySpec, name: str) -> list[Value]:
    """Give a joint field's whole list, with the entries of unused motors, if its file has it in the motors' order."""
    written = _written(stated.place(name, stated.joints[0]), name) if stated.joints else None
    return written[0].get(written[1]) if written and written[1] in _BY_MOTOR else []


def _place(changes: Changes, key: str) -> str:
    stated: PolicySpec = changes.stated
    if key in JOINT_FIELDS:
        joints = [each for each in stated.joints or () if each.name in changes.joints(key)] or stated.joints or ()
        return stated.place(key, joints[0])
    if term := next((each for each in stated.terms or () if key.startswith(f"terms.{each.name}.")), None):
        return stated.place(key.rpartition(".")[2], term)
    return stated.place("observations" if key == "terms" else key)


def _written(place: str, key: str) -> tuple[Document, Key] | None:
    """The file of a place, and the key that is written there."""
    found = re.fullmatch(r"(.+\.ya?ml):(\d+)", place)
    if not found:
        return None
    with suppress(Sim2SimError):
        file = Document.open(Path(found[1]))
        if "policy_format" in file.data:
            return file, tuple(key.split("."))
        lines = {each: int(file.place(each).rpartition(":")[2]) for each in _keys(file.data, ())}
        above = [each for each, line in lines.items() if line <= int(found[2])]
        word = re.split(r"[._]", key)[-1]
        return file, max(above, key=lambda each: (lines[each], word in str(each[-1]), -len(each)))
    return None


def _keys(data: Value, above: Key) -> Iterator[Key]:
    for name, value in data.items() if isinstance(data, dict) else ():
        yield (*above, name)
        yield from _keys(value, (*above, name))


def _of_column(changes: Changes, name: str, file: Document, key: Key) -> Edit | tuple[()] | None:
    """The edit of a joint field, or () if the file is right as it is, or None if it does not simply list the field."""
    written, new = file.get(key), changes.column(name)
    if key in _BY_MOTOR:
        motors = dict(zip(changes.old.joint_names, file.get(_BY_MOTOR[key]), strict=False))
        changed = {motors[joint]: value for joint, value in changes.joints(name).items()}
        new = [changed.get(motor, value) for motor, value in enumerate(written)]
    elif not isinstance(written, list) or len(written) != len(new):
        if not changes.joints(name):
            return ()
        return Edit(file.place(key), dotted(key), one_or_all(new)) if isinstance(written, int | float) else None
    elif written != Changes(changes.stated, changes.old, changes.old).column(name):
        return None
    elif name == "action_offset" and key[-1] != "offset" and key != (name,):
        return ()  # The file has one list for the default pose and the offset.
    return Edit(file.place(key), dotted(key), new) if new != written else ()


def _of_value(changes: Changes, name: str, value: Value, written: list[tuple[Document, Key]]) -> Edit | None:
    (file, key), old = written[0], changes.old
    present = file.get(key)
    if name == "terms":
        return Edit(file.place(key), dotted(key), value, reorders=isinstance(present, dict))
    if name == "joints" and isinstance(present, list) and len(present) == len(value):
        value = [present[old.joint_names.index(joint)] for joint in value]
    elif "policy_format" in file.data:
        return None
    elif name == "history_layout" and old.format in _LAYOUTS:
        own, spellings = _LAYOUTS[old.format]
        key, value = (*(key if isinstance(present, dict) else key[:-1]), own), spellings[value]
    elif name == "history_order" and key[-1] == "observations_history":
        value = present[::-1]
    elif name == "control_period" and len(written) == 2:  # It is a timestep times a decimation.
        counter, steps = written[1]
        if (decimation := tidy(value / float(present))).is_integer():
            return Edit(counter.place(steps), dotted(steps), int(decimation))
        value = tidy(value / float(counter.get(steps)))
    elif name.endswith(".scale") and "scale" in str(key[-1]):
        value = [value] * len(present) if isinstance(present, list) and not isinstance(value, list) else value
    elif name != "control_period" and name.rpartition(".")[2] != key[-1]:
        return None
    return Edit(file.place(key), dotted(key), value)
