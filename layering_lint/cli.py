"""The `layering-lint` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.text import command, count, emit
from layering_lint.compose.discovery import find_roots
from layering_lint.compose.root import Root
from layering_lint.files.workspace import Workspace
from layering_lint.findings import LintFinding
from layering_lint.fix.add_waivers import DEFAULT_REASON, waive_root
from layering_lint.fix.migrate import fix_root
from layering_lint.formats import MACHINE_FORMATS, Namer, as_text, one_line
from layering_lint.rules import RULES, explain
from layering_lint.runner import run_rules
from layering_lint.scope import Scope
from layering_lint.summary import protects, skipped_folders, summary
from layering_lint.survey import survey

CLEAN, FINDINGS = 0, 1


_NO_BACKENDS = """no backend files in {}
They are looked for as task/<name>/<simulator>.yaml, such as task/walk/mujoco.yaml (Hydra does not read .yml).
For another layout, put a layering.toml in the config root:
  [[layers]]
  group = "simulator\""""
_NOTHING_PROTECTED = """layering-lint: warning: no key is protected or in the env, so nothing was compared.
Name those that a policy depends on in layering.toml, such as deny = ["control.scale"]."""
_SKIPPED = "Skipped {}: it has no backend file such as mujoco.yaml, and no [[layers]] entry declares it."
_REORDERED = "Keys change places in {}. If one of these orders matters, list it under `ordered` in layering.toml first."


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)

    def run() -> int:
        try:
            return _explain(options.explain) if options.explain else _run(options)
        except OSError as error:  # A folder that may not be read, say.
            raise Sim2SimError(str(error)) from None

    return command("layering-lint", run)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="layering-lint",
        description="Find drift between the backend files of a Hydra config tree, and fix it.",
        epilog=(
            f"Exits with 0 (clean), 1 (findings) or 2 (could not run). Rules: {', '.join(RULES)}. "
            "Example: layering-lint conf/ --diff"
        ),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", nargs="*", default=["."], metavar="PATH", help="folders to search, or files (default: .)")
    add("--format", choices=["text", *MACHINE_FORMATS], default="text", help="how to print findings (default: text)")
    add("--strict", action="store_true", help="fail on warnings too")
    add("--exclude", action="append", default=[], metavar="PATH", help="skip a folder or a file; may be repeated")
    add("--fix", action="store_true", help="move what a task's backends agree on into its base.yaml")
    add("--add-waivers", action="store_true", help="waive every difference where it stands")
    add("--reason", type=_reason, default=DEFAULT_REASON, metavar="TEXT", help="the reason that --add-waivers writes")
    add("--diff", action="store_true", help="print the edits of --fix, or of --add-waivers, and write nothing")
    add("--ignore-unrelated", action="store_true", help="pass if no path is in a config root, as a commit hook needs")
    add("--explain", metavar="RULE", help="describe a rule, with examples")
    add("--version", action="version", version=f"%(prog)s {metadata.version('hydra-sim2sim')}")
    return parser


def _reason(text: str) -> str:
    if not text.isprintable() or not text.strip()[:1].isalnum():
        raise argparse.ArgumentTypeError("give one line of text that starts with a word")
    return text.strip()


def _explain(name: str) -> int:
    if name not in RULES:
        raise Sim2SimError(f"unknown rule {name!r}. {suggestion(name, RULES)}")
    emit(explain(name))
    return CLEAN


def _run(options: argparse.Namespace) -> int:
    scope, name = Scope(options.paths, options.exclude), _namer(options.paths)
    roots = find_roots(scope.paths, scope.excludes)
    nothing = Sim2SimError(_NO_BACKENDS.format(", ".join(options.paths)))
    if not roots and not options.ignore_unrelated:
        raise nothing
    linted, edited = [], 0
    for path in roots:
        root = _edited(Root(path, Workspace()), scope, options, name)
        edited += len(root.workspace.edits)
        if options.diff:
            _print_patch("".join(root.workspace.diff(name)))
        else:
            root.workspace.save()
            linted.append(root)
    if options.diff:
        _say(f"Would change {count(edited, 'file')}.")
        return FINDINGS if edited else CLEAN
    if options.fix or options.add_waivers:
        _say(f"Changed {count(edited, 'file')}.")
    found = survey(linted, scope)
    findings, skipped = run_rules(found), skipped_folders(found)
    # A lone file, such as an option that no task chooses, is still checked by itself.
    expects_backends = all(path.is_dir() for path in scope.paths) or skipped
    has_backends = any(task.backends for task in found.tasks)
    if expects_backends and not (has_backends or findings or options.ignore_unrelated):
        raise nothing
    for folder in skipped:
        _say(_SKIPPED.format(name(folder)))
    unprotected = has_backends and not findings and not protects(found)
    if unprotected:
        emit(_NOTHING_PROTECTED, error=True)
    if options.format == "text":
        _print_text(findings, name, summary(findings, found))
    elif text := MACHINE_FORMATS[options.format](findings, name):
        emit(text.removesuffix("\n"))
    failed = any(finding.severity == "error" for finding in findings) or (options.strict and (findings or unprotected))
    return FINDINGS if failed else CLEAN


def _edited(root: Root, scope: Scope, options: argparse.Namespace, name: Namer) -> Root:
    if options.fix or (options.diff and not options.add_waivers):
        root, left, reordered = fix_root(root, scope)
        if reordered:
            _say(_REORDERED.format(f"{name(root.path)}: {', '.join(reordered)}"))
        for folder, reason in left.items():
            _say(f"Left {name(root.path / folder)} alone: {reason}.")
    return waive_root(root, scope, options.reason) if options.add_waivers else root


def _namer(given: list[str]) -> Namer:
    """Names files relative to the current folder, unless they lie outside it and were asked for in full."""
    here, relative = Path.cwd(), not any(Path(path).is_absolute() for path in given)
    return lambda path: Path(os.path.relpath(path) if relative or path.is_relative_to(here) else path).as_posix()


def _say(message: str) -> None:
    emit(one_line(message), error=True)


def _print_text(findings: list[LintFinding], name: Namer, last_line: str) -> None:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        text, encoding = as_text(findings, name, colour=True) + one_line(last_line), sys.stdout.encoding
        print(text.encode(encoding, "backslashreplace").decode(encoding))  # `emit` would spell the colours out.
    else:
        emit(as_text(findings, name) + one_line(last_line))


def _print_patch(patch: str) -> None:
    """Into a pipe it goes byte for byte, so that it applies."""
    if sys.stdout.isatty():
        emit(patch.replace("\r\n", "\n"))
    else:
        with suppress(BrokenPipeError):
            sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
            sys.stdout.flush()
