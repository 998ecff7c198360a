"""Judge the configs of saved runs, as the flag would judge a backend file that held the second one's values."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from hydra_sim2sim.contract.period import control_period
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.report import Finding, Report
from hydra_sim2sim.restore import findings
from hydra_sim2sim.restore.judgement import Judgement, contract_for
from hydra_sim2sim.restore.target import Target
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import Key, Unknown, Value, children, dotted, walk
from hydra_sim2sim.values.secrets import masked

_LIST_NAMES = {KeyLevel.DENY: "denied", KeyLevel.WARN: "warned", KeyLevel.WATCH: "unlisted"}
_LEAST_SHARED = 0.2
"""Two configs have one layout if they share this part of the checked keys of the smaller one."""
_TWO_LAYOUTS = "the two configs have almost no key in common. List keys that moved under [renamed] in layering.toml"


class Listing(NamedTuple):
    """What the contract checks in one run.

    Attributes:
        framework: The title of the profile that applies.
        rows: Each key's list (`denied`, `warned`, `unlisted` or `unchecked`), its dotted path and its masked value.
        control_rate: Such as `50 Hz`, if the config gives it.
    """

    framework: str | None
    rows: list[tuple[str, str, Value]]
    control_rate: str | None


def compare_runs(
    a: Run,
    b: Run,
    sides: tuple[str, str] = ("A", "B"),
    *,
    allow: Iterable[str] = (),
    contract_file: str | None = None,
    framework: str | None = None,
) -> Report:
    """Compare the configs of two runs: can the policy of `a` be played with `b`?

    Args:
        a: The run that trained the policy.
        b: The run whose config would play it.
        sides: What the findings call the two.
        allow: Key patterns whose differences refuse nothing.
        contract_file: A `layering.toml` to add to the built-in lists.
        framework: The profile to use in place of the one that is recognised.
    """
    contract = _contract(allow, contract_file, framework).for_config(b.config, a.config)
    a, b = a.renamed(contract), b.renamed(contract)
    contract = contract_for(a, b.config, contract_for(b, b.config, contract))
    judgement = Judgement(a, Target(b.config, b.choices, keeps_order=b.keeps_order, saw=b.saw), contract, "guard")
    report = replace(findings.report(judgement, sides), source=None)
    found, errors = list(report.findings), report.labelled("error")
    if not judgement.decisions:  # Configs that are equal at every key need no contract.
        report = replace(report, inconclusive="")
    elif any(map(_is_one_sided, errors)):
        fewest = min(sum(1 for _ in _checked_leaves(each.config, contract)) for each in (a, b))
        if report.inconclusive or len(report.checked) < _LEAST_SHARED * fewest:
            found = [
                Finding(each.key, "unchecked", findings.ONE_SIDED) if _is_one_sided(each) else each for each in found
            ]
            report, errors = replace(report, inconclusive=report.inconclusive or _TWO_LAYOUTS), ()
    if errors and all(each.topic for each in errors):
        found.append(Finding("@objective", "note", "only the objective is denied; --allow @objective accepts that"))
    return replace(report, findings=(*found, *([] if a.interface and b.interface else [findings.NEVER_SEEN])))


def protected_values(
    run: Run, *, allow: Iterable[str] = (), contract_file: str | None = None, framework: str | None = None
) -> Listing:
    """List the keys of a run that the contract checks. The options are those of `compare_runs`."""
    contract = _contract(allow, contract_file, framework).for_config(run.config)
    run = run.renamed(contract)
    contract, rows = contract_for(run, run.config, contract), []
    for key, value in _checked_leaves(run.config, contract):
        is_unknown = any(isinstance(leaf, Unknown) for _, leaf in walk(value))
        rows.append(("unchecked" if is_unknown else _LIST_NAMES[contract.level(key)], dotted(key), masked(key, value)))
    period = control_period(run.config, contract)
    return Listing(contract.profile.title if contract.profile else None, rows, str(period) if period else None)


def _contract(allow: Iterable[str], file: str | None, framework: str | None) -> Contract:
    return Options(allow=tuple(allow), contract=file, framework=framework).adjust(Contract())


def _is_one_sided(finding: Finding) -> bool:
    return finding.label in ("error", "warning") and any(each.value is None for each in finding.values)


def _checked_leaves(value: Value, contract: Contract, key: Key = ()) -> Iterator[tuple[Key, Value]]:
    """Give them in order. A list of scalars counts as one."""
    if (value and isinstance(value, dict)) or any(children(child) for _, child in children(value)):
        for name, child in children(value):
            yield from _checked_leaves(child, contract, (*key, name))
    elif value is not None and contract.level(key).checked:
        yield key, value
