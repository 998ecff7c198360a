"""The keywords of `record_interface` and `check_interface`: the plain form in which an interface is stored."""

from collections.abc import Mapping

from hydra_sim2sim.body.plain import from_plain
from hydra_sim2sim.checks.description import ACTION_TYPES, KINDS, PER_JOINT, UNCLIPPED, Interface, Term, policy_group
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.values.keys import Value

CHOICES = {"history_layout": ("by_term", "by_frame"), "history_order": ("oldest_first", "newest_first")}
FIELDS = ("observations", "terms", *CHOICES, "joints", *PER_JOINT, "control_period", "body")
TERM_OPTIONS = {
    "kind": (f"one of {', '.join(KINDS)}", lambda value: value in KINDS),
    "scale": ("a number or a list of numbers", lambda value: _numbers(_listed(value))),
    "clip": ("None or [low, high]", lambda value: _is_range(value)),
    "scale_first": ("True or False", lambda value: isinstance(value, bool)),
    "history": ("a number of frames, at least 1", lambda value: isinstance(value, int) and value >= 1),
    "period": ("seconds", lambda value: _numbers([value])),
    "joints": ("a list of joint names", lambda value: _is_names(value)),
}
"""What each option of a term takes, in words and as a test."""


def as_interface(given: Mapping[str, Value]) -> dict[str, Value]:
    """Plain values in the one shape that is stored and compared."""
    for name in given:
        if name not in FIELDS:
            raise Sim2SimError(f"Unknown interface field {name!r}. {suggestion(name, FIELDS)}")
    interface = {name: unresolved(given[name]) for name in FIELDS if given.get(name) is not None}
    if "observations" in interface:
        try:
            groups = interface["observations"].items()
            interface["observations"] = {
                group: {str(k): int(v) for k, v in dict(terms).items()} for group, terms in groups
            }
        except (AttributeError, TypeError, ValueError):
            raise Sim2SimError("observations takes {group: {term: width}}, with the terms in order.") from None
    if "terms" in interface:
        _check_terms(interface["terms"], interface.get("observations", {}))
    for name, choices in CHOICES.items():
        if interface.get(name, choices[0]) not in choices:
            raise Sim2SimError(f"{name} takes {' or '.join(choices)}, not {interface[name]!r}.")
    joints = interface.get("joints", [])
    if not _is_names(joints):
        raise Sim2SimError("joints takes a list of the actuated joints' names, in the action's order.")
    for name in (name for name in PER_JOINT if name in interface):
        if not joints:
            raise Sim2SimError(f"{name} takes an entry for each joint, so pass joints too: their names, in order.")
        if not isinstance(interface[name], list | dict):
            interface[name] = [interface[name]] * len(joints)
        if not isinstance(interface[name], list) or len(interface[name]) != len(joints):
            raise Sim2SimError(f"{name} takes a list with an entry for each name in joints, which has {len(joints)}.")
    if not all(map(_is_range, interface.get("action_clip", []))):
        raise Sim2SimError("action_clip takes [low, high] for each joint.")
    if not all(each in ACTION_TYPES for each in interface.get("action_type", [])):
        raise Sim2SimError(f"action_type takes one of {', '.join(ACTION_TYPES)}, for each joint or for all.")
    if "body" in interface:
        from_plain(interface["body"])
    return interface


def described(keywords: Mapping[str, Value]) -> Interface:
    """The interface that the result of `as_interface` states."""
    groups, options = keywords.get("observations", {}), keywords.get("terms", {})
    policy = policy_group(list(groups))
    observations = {
        group: [_term(name, width, options.get(name, {}) if group == policy else {}) for name, width in terms.items()]
        for group, terms in groups.items()
    }
    joints = keywords.get("joints")
    return Interface(
        observations=observations,
        history_layout=keywords.get("history_layout"),
        history_order=keywords.get("history_order"),
        joints=joints,
        per_joint={name: _by_joint(joints or [], keywords[name]) for name in PER_JOINT if name in keywords},
        control_period=keywords.get("control_period"),
    )


def _by_joint(joints: list[str], values: list[Value]) -> dict[str, Value]:
    """Several actuators may drive one joint. The later ones are told apart by a count."""
    table: dict[str, Value] = {}
    for index, (joint, value) in enumerate(zip(joints, values, strict=True)):
        table[f"{joint} ({joints[: index + 1].count(joint)})" if joint in table else joint] = value
    return table


def _term(name: str, width: int, options: Mapping[str, Value]) -> Term:
    stated = {option: value for option, value in options.items() if value is not None}
    if "scale" in stated:
        stated["scale"] = _listed(stated["scale"])
    if "clip" in options:
        stated.setdefault("clip", UNCLIPPED)
    return Term(name, width=width // stated.get("history", 1), **stated)


def _check_terms(terms: Value, observations: dict[str, dict[str, int]]) -> None:
    if not isinstance(terms, dict) or not all(isinstance(options, dict) for options in terms.values()):
        raise Sim2SimError(f"terms takes {{term: options}}, where the options are among {', '.join(TERM_OPTIONS)}.")
    widths = observations.get(policy_group(list(observations)) or "", {})
    for name, options in terms.items():
        if name not in widths:
            raise Sim2SimError(f"terms takes the names in the policy's group of observations, which lacks {name!r}.")
        for option, value in options.items():
            if option not in TERM_OPTIONS:
                raise Sim2SimError(
                    f"Unknown option {option!r} of terms.{name}. {suggestion(str(option), TERM_OPTIONS)}"
                )
            takes, test = TERM_OPTIONS[option]
            if value is not None and not test(value):
                raise Sim2SimError(f"terms.{name}.{option} takes {takes}, not {value!r}.")
        if widths[name] % (options.get("history") or 1):
            raise Sim2SimError(f"observations takes the width of {name} with all its {options['history']} frames.")


def _listed(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _numbers(values: list[Value]) -> bool:
    return bool(values) and all(isinstance(value, int | float) for value in values)


def _is_range(value: Value) -> bool:
    return isinstance(value, list) and len(value) == 2 and _numbers(value)


def _is_names(value: Value) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
