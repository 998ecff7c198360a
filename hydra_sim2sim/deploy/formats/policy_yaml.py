"""`policy.yaml`: a `PolicySpec` as a file that a person can write, for a policy in no other format."""

import difflib
import os
import textwrap
from dataclasses import replace
from pathlib import Path

import yaml

from hydra_sim2sim.deploy.document import TYPO, Document
from hydra_sim2sim.deploy.reading import Format, Reading, is_stand_in, term_width
from hydra_sim2sim.deploy.rounding import rounded
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import JOINT_FIELDS, from_plain, to_plain
from hydra_sim2sim.policy.spec import KINDS, PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Key, Value, get, put

VERSION_KEY, VERSION = "policy_format", 1

_PATHS: tuple[Key, ...] = (("network",), ("motion", "file"))
_ROUNDED = {"default_pose": "angle", "action_offset": "angle", "kp": "", "kd": "", "action_scale": ""}


def read(path: Path) -> Reading:
    """Read a `policy.yaml`. Its paths are relative to its own folder."""
    file = Document.open(path)
    if not file.states((VERSION_KEY,)):
        raise Sim2SimError(f"{file.name} has no version. Start it with `{VERSION_KEY}: {VERSION}`.")
    if file.whole((VERSION_KEY,), 1) > VERSION:
        raise file.fault((VERSION_KEY,), f"{VERSION} for this release. Upgrade hydra-sim2sim")
    document = {name: value for name, value in file.data.items() if name != VERSION_KEY}
    for key in (key for key in _PATHS if isinstance(get(document, key), str)):
        put(document, key, os.path.normpath(path.parent / os.path.expanduser(get(document, key))))  # noqa: PTH111
    spec = from_plain(document, locate=file.place, names_are_kinds=True)
    _refuse_slips(file, spec)
    places = {"": file.name, "observations": file.place(("terms",)), **spec.places}
    spec = replace(
        spec,
        joints=spec.joints and tuple(replace(joint, **_rounded(joint, _ROUNDED)) for joint in spec.joints),
        terms=spec.terms
        and tuple(
            replace(term, **_rounded(term, {"scale": ""}), width=term.width or _implied_width(term, spec))
            for term in spec.terms
        ),
        **_rounded(spec, {"control_period": "period"}),
        format=FORMAT.title,
        places=places,
    )
    findings = tuple(
        Finding(name, "error", "", (Stated(getattr(spec, name), spec.place(name)), Stated(width, file.place((key,)))))
        for name, (key, width) in _totals(spec).items()
        if width and getattr(spec, name) not in (None, width)
    )
    return Reading(path, spec, findings)


def to_yaml(spec: PolicySpec, folder: Path | None = None) -> str:
    """Write a spec as the text of a `policy.yaml`. It leaves out the robot's body, and widths that are implied.

    Args:
        spec: The description.
        folder: Where the file will lie. Paths are written relative to it, or else to the working directory.
    """
    document = to_plain(replace(spec, body=None))
    for key in (key for key in _PATHS if get(document, key)):
        put(document, key, Path(os.path.relpath(get(document, key), folder)).as_posix())
    for name in (name for name in JOINT_FIELDS if name in document):
        first, *rest = document[name]
        if all(each == first for each in rest):
            document[name] = first[1] if isinstance(first, list | tuple) and first[0] == -first[1] else first
    implied: dict[str, Value] = {name: width for name, (_, width) in _totals(spec).items()}
    implied |= {} if spec.other_groups else {"observations": document.get("observations")}
    document = {name: value for name, value in document.items() if value != implied.get(name)}
    for term in spec.terms or ():
        options = document["terms"][term.name] | ({"width": width} if (width := term.width or _scales(term)) else {})
        options |= {"params": {}} if _meant_kinds(term) else {}
        options |= {"joints": document["joints"]} if term.joints == spec.joint_names and not term.unordered else {}
        needless = ("kind", term.name), ("width", _implied_width(term, spec))
        document["terms"][term.name] = {k: v for k, v in options.items() if (k, v) not in needless}
    is_doubtful = {"joints": spec.unordered or any(map(is_stand_in, spec.joint_names)), "terms": spec.partial_terms}
    doubts = spec.assumed | {key for key in is_doubtful if is_doubtful[key]}
    note = textwrap.wrap(f"No file states these, so check them: {', '.join(sorted(doubts))}.", 118) if doubts else []
    text = yaml.dump({VERSION_KEY: VERSION, **document}, Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True)
    return "".join(f"# {line}\n" for line in note) + text


def _refuse_slips(file: Document, spec: PolicySpec) -> None:
    """Refuse what a recorded env could state, but a person hardly means."""
    for index, name in enumerate(spec.joint_names):
        if name in spec.joint_names[:index]:
            raise Sim2SimError(f"{file.place(('joints', index))}: joints has {name} twice. Keep one.")
    for term in spec.terms or ():
        for kind in _meant_kinds(term):
            raise Sim2SimError(
                f"{spec.place('', term)}: {term.name} is no kind of term. Did you mean {kind!r}? "
                "If not, give it a `kind`, or `params: {}` for a term of your own."
            )
        if _scales(term) not in (None, width := term.width or _implied_width(term, spec)):
            raise file.fault(("terms", term.name, "scale"), f"one number or {width}, unless `width` says otherwise")


def _meant_kinds(term: Term) -> list[str]:
    """The kind that the name of a term without one is a slip for, if any."""
    return [] if term.kind or term.params is not None else difflib.get_close_matches(term.name.lower(), KINDS, 1, TYPO)


def _scales(term: Term) -> int | None:
    """The number of factors, if there is one for each component."""
    return len(term.scale) if term.scale and term.scale[1:] else None


def _implied_width(term: Term, spec: PolicySpec) -> int | None:
    """The numbers in one frame, which follow from the kind, or else from a scale for each of them."""
    if term.kind == "gait_phase" and term.phase_offsets:
        return 2 * len(term.phase_offsets)
    return term_width(term.kind, len(term.joints or spec.joint_names), len(spec.joint_names)) or _scales(term)


def _totals(spec: PolicySpec) -> dict[str, tuple[str, int]]:
    """For each of the network's widths, the key that it follows from and its value, or 0 if it does not follow."""
    widths = [(term.width or _implied_width(term, spec) or 0) * (term.history or 1) for term in spec.terms or ()]
    return {
        "input_width": ("terms", sum(widths) if all(widths) else 0),
        "output_width": ("joints", len(spec.joint_names)),
    }


def _rounded(part: object, quantities: dict[str, str]) -> dict[str, Value]:
    def loose(value: Value, quantity: str) -> Value:
        if isinstance(value, tuple):
            return tuple(loose(each, quantity) for each in value)
        return value and rounded(repr(value).removesuffix(".0"), quantity)

    return {name: loose(getattr(part, name), quantity) for name, quantity in quantities.items()}


class _Dumper(yaml.SafeDumper):
    """Writes each list and each term on one line. The list of joints, which terms repeat, is the only anchor."""

    def generate_anchor(self, node: yaml.Node) -> str:
        return "joints"

    def ignore_aliases(self, data: Value) -> bool:
        return not (isinstance(data, list) and data and isinstance(data[0], str))

    def serialize(self, node: yaml.Node) -> None:
        for _, value in node.value:
            value.flow_style = value.id == "sequence"
            for _, part in value.value if value.id == "mapping" else ():
                part.flow_style = True
        super().serialize(node)


FORMAT = Format("policy.yaml", read, (VERSION_KEY,))
