"""The result of a comparison, with its text, its JSON and its exit code."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.errors import CrossBackendIncompatibleError
from hydra_sim2sim.report.finding import Finding, merged
from hydra_sim2sim.report.lines import LABELS, lines, sentence
from hydra_sim2sim.text import count, one_line, short, table
from hydra_sim2sim.values.keys import Value

log = logging.getLogger("hydra_sim2sim")

_NOUNS = ("error", "warning", "other difference")
_FEW_FILES = 5
"""How many files that are not read for one reason are named, unless all are asked for."""


@dataclass(frozen=True)
class Report:
    """What a comparison read, checked and found.

    Attributes:
        findings: Differences, unchecked keys and notes. Those with one cause are merged into one.
        checked: The keys that were compared with what training had, whether they differ or not.
        read: Each file that was read, with its format.
        not_read: Each config or network that was passed over, with the reason.
        inconclusive: Why there is no verdict, if next to nothing could be compared.
        source: The run or bundle that was the reference.
        framework: The title of the profile that applied.
    """

    findings: tuple[Finding, ...] = ()
    checked: tuple[str, ...] = ()
    read: Mapping[Path, str] = field(default_factory=dict)
    not_read: Mapping[Path, str] = field(default_factory=dict)
    inconclusive: str = ""
    source: Path | None = None
    framework: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", merged(self.findings))

    def labelled(self, label: str) -> tuple[Finding, ...]:
        """Select the findings that are `error`, `warning`, `restored`, `allowed`, `unchecked` or `note`."""
        return tuple(each for each in self.findings if each.label == label)

    @property
    def errors(self) -> tuple[str, ...]:
        """A sentence for each error."""
        return tuple(map(sentence, self.labelled("error")))

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for each warning."""
        return tuple(map(sentence, self.labelled("warning")))

    @property
    def unchecked(self) -> tuple[str, ...]:
        """The keys that could not be checked."""
        return tuple(each.key for each in self.labelled("unchecked"))

    @property
    def restored(self) -> tuple[str, ...]:
        """The keys that took the run's value."""
        return tuple(each.key for each in self.labelled("restored"))

    @property
    def exit_code(self) -> int:
        """1 if there is an error, else 2 if next to nothing could be compared, else 0."""
        return 1 if self.labelled("error") else 2 if self.inconclusive else 0

    @property
    def verdict(self) -> str:
        """The last line. It says a bare "Compatible" only if nothing differs and nothing is unchecked or unread."""
        numbers = {label: len(self.labelled(label)) for label in LABELS if label != "note"}
        numbers["other difference"] = sum(bool(each.values) for each in self.labelled("note"))
        numbers["not read"] = len(self.not_read)
        said = [count(n, word) if word in _NOUNS else f"{n} {word}" for word, n in numbers.items() if n]
        if self.exit_code == 2:
            return f"Not compared: {self.inconclusive}."
        word = "Incompatible" if self.exit_code else "Compatible as far as checked" if said else "Compatible"
        return f"{word}: {', '.join([*said, f'{len(self.checked)} checked'])}."

    def judged(self, allow: Iterable[str] = (), deny: Iterable[str] = (), strict: bool = False) -> "Report":
        """Apply the user's choices to the findings.

        Args:
            allow: Key patterns whose findings refuse nothing. A pattern covers the keys below it.
            deny: Key patterns at which any difference is an error. Of two patterns, the more precise one wins.
            strict: Whether every warning is an error.
        """
        rules = [(pattern(text), False) for text in allow] + [(pattern(text), True) for text in deny]

        def judge(part: Finding) -> Finding:
            key = part.path(*part.subjects)
            above = [key[: n + 1] for n in range(len(key))]
            fitting = [(rule.precision, denies) for rule, denies in rules if any(map(rule.matches, above))]
            is_denied = bool(fitting) and max(fitting)[1]
            if fitting and not is_denied and not part.outcome and part.level != "note":
                return replace(part, outcome="allowed")
            return replace(part, level="error") if part.level == "warning" and (strict or is_denied) else part

        return replace(self, findings=tuple(judge(part) for each in self.findings for part in each.by_subject()))

    def enforced(self, headline: str, way_out: str) -> "Report":
        """Refuse if there is an error, and otherwise return the report.

        Raises:
            CrossBackendIncompatibleError: It gives the headline, every error and the way out, each on its own lines.
        """
        if errors := self.labelled("error"):
            raise CrossBackendIncompatibleError("\n".join([headline, *lines(errors), way_out]))
        return self

    def logged(self) -> "Report":
        """Log warnings and unchecked keys as warnings, and the rest as information. Return the report."""
        for label in LABELS:
            if said := "\n".join(lines(self.labelled(label))).lstrip():
                log.log(logging.WARNING if label in ("warning", "unchecked") else logging.INFO, "sim2sim: %s", said)
        return self

    def text(self, in_full: bool = False) -> str:
        """Lay the report out for a terminal. Unless `in_full`, long lists are counted."""
        title = (
            [f"sim2sim: {short(self.source)}{f' ({self.framework})' if self.framework else ''}"] if self.source else []
        )
        files = [("read:", short(path), text) for path, text in self.read.items()]
        by_reason: dict[str, list[Path]] = {}
        for path, text in self.not_read.items():
            by_reason.setdefault(text, []).append(path)
        for text, paths in by_reason.items():
            names = list(map(short, paths if in_full or len(paths) <= _FEW_FILES + 1 else paths[:_FEW_FILES]))
            names += [f"and {len(paths) - len(names)} more"] if len(names) < len(paths) else []
            files += [("not read:", name, text) for name in names]
        return "\n".join([*title, *map(one_line, table(files)), *lines(self.findings, in_full), one_line(self.verdict)])

    def plain(self) -> dict[str, Value]:
        """Give the report as strict JSON data, in which an infinite number is the text `Infinity`."""
        document = {
            "compatible": {0: True, 1: False, 2: None}[self.exit_code],
            "verdict": self.verdict,
            "framework": self.framework,
            "read": {short(path): text for path, text in self.read.items()},
            "not_read": {short(path): text for path, text in self.not_read.items()},
            "findings": [asdict(each) for each in self.findings],
            "checked": self.checked,
        }
        return strict_json(document)

    def __str__(self) -> str:
        return self.text()


def strict_json(document: Value) -> Value:
    """Copy data into what strict JSON can hold. It has no NaN or Infinity, so those become text."""
    return json.loads(json.dumps(document, default=str), parse_constant=str)


def combine(*reports: Report) -> Report:
    """Join reports into one. It is inconclusive only if a part is and no part checked anything."""
    checked = tuple(dict.fromkeys(key for each in reports for key in each.checked))
    read = {path: text for each in reports for path, text in each.read.items()}
    return Report(
        tuple(finding for each in reports for finding in each.findings),
        checked,
        read,
        {path: text for each in reports for path, text in each.not_read.items() if path not in read},
        "" if checked else next((each.inconclusive for each in reports if each.inconclusive), ""),
        next((each.source for each in reports if each.source), None),
        next((each.framework for each in reports if each.framework), None),
    )
