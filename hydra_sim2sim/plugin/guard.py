"""`+sim2sim.source_run=PATH`: restore the run's contract during composition, or refuse."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.contract.clauses import OBJECTIVE_ALIAS
from hydra_sim2sim.contract.patterns import pattern
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import NODE, keys_under
from hydra_sim2sim.job.live_config import unresolved
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.plugin import unilab
from hydra_sim2sim.plugin.checkpoint import pin_checkpoint, run_named
from hydra_sim2sim.plugin.command_line import protect_paths
from hydra_sim2sim.plugin.composition import Compose, Composition
from hydra_sim2sim.report import Finding
from hydra_sim2sim.restore.edits import Assign, Remove, apply
from hydra_sim2sim.restore.judgement import contract_for
from hydra_sim2sim.restore.reconcile import reconcile, vouched
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import emit, short
from hydra_sim2sim.values.paths import absolute, existing

_printed: WeakKeyDictionary[Any, set[tuple[frozenset[str], str]]] = WeakKeyDictionary()
"""For each of Hydra's config loaders, the reports that were printed, each with its job's overrides."""


class Guarded(NamedTuple):
    """A composed config, and Hydra's defaults list for it if we changed that."""

    cfg: DictConfig
    defaults: Any = None


def guard(
    compose: Compose, overrides: list[str], run_mode: RunMode, loader: Any, composed: DictConfig | None = None
) -> Guarded:
    """Compose a command that mentions us, or whose config, already `composed`, has a `sim2sim` node."""
    if composed is not None and "source_run" not in keys_under(composed, NODE):
        return Guarded(composed)
    overrides, path = protect_paths(overrides)
    found = path if path is not None and existing(path) else None
    composition = Composition(compose, overrides, found, Options())
    try:
        cfg = composition.compose()
    except HydraException:
        if path != found:
            open_run(str(path))  # That the run is missing is why `task` is too.
        raise
    if run_mode != RunMode.RUN or NODE not in cfg.keys():  # noqa: SIM118
        return Guarded(cfg)  # A sweep's master config lacks the swept overrides. Each of its jobs comes here again.
    if "source_run" not in keys_under(cfg, NODE) and any(
        _has_own_node(layer.tree) for layer in composition.stack.files
    ):
        return Guarded(cfg)
    options = Options.parse(cfg[NODE])
    contract = options.adjust(composition.settings.contract)
    if options.source_run is None and any(line.lstrip("+").startswith(f"{NODE}.mode=") for line in overrides):
        raise Sim2SimError(f"{NODE}.mode has no run to check against. Add +{NODE}.source_run=PATH.")
    if options.source_run is not None:
        options = replace(options, source_run=run_named(options.source_run, cfg, contract))
        shapes_choices = options.deny or options.contract or options.framework or options.mode == "finetune"
        if options.source_run != found or shapes_choices:  # Which groups follow the run is known only now.
            composition = Composition(compose, overrides, options.source_run, replace(options, allow=()))
            cfg = composition.compose()
        if composition.run:
            cfg, said = _check(composition.run, composition, cfg, contract, options)
            _print_once(loader, overrides, said)
    # The job may change its directory.
    paths = {name: str(absolute(text)) for name in ("source_run", "contract") if (text := getattr(options, name))}
    apply(cfg, [Assign((NODE, name), path) for name, path in paths.items()])
    if "_target_" in cfg.keys():  # noqa: SIM118 (instantiate would pass our node on as an argument)
        apply(cfg, [Assign(("hydra", NODE), unresolved(cfg[NODE])), Remove((NODE,))])
    return Guarded(cfg, composition.defaults)


def _has_own_node(layer: Any) -> bool:
    """Whether a file of the app uses the name `sim2sim` for something other than our options."""
    if not isinstance(layer, dict) or NODE not in layer:
        return False
    try:
        Options.parse(layer[NODE])
    except Sim2SimError:
        return True
    return not layer[NODE]


def _check(
    run: Run, composition: Composition, cfg: DictConfig, contract: Contract, options: Options
) -> tuple[DictConfig, str]:
    """Give the config to play with, and the text of its report."""
    usual_output = _output_folder(cfg)
    cfg, report = reconcile(run, cfg, composition, contract, options.mode)
    values = unresolved(cfg)
    run, loading = pin_checkpoint(run, cfg, contract_for(run, values, contract), composition.stack.typed, options.mode)
    if (output := _output_folder(cfg)) != usual_output and output.is_relative_to(run.folder.resolve()):
        raise Sim2SimError(f"With the run's values this job would write into {short(output)}. Give it a hydra.run.dir.")
    denied = (text for text in options.deny if text != OBJECTIVE_ALIAS)
    idle = (text for text in denied if not any(any(pattern(text).find(side)) for side in (run.config, values)))
    unmatched = (Finding(f"{NODE}.deny", "warning", f"{text} matches no key of the config") for text in idle)
    report = replace(report, findings=(*report.findings, *composition.findings, *unmatched, *loading))
    report = vouched(report, run, options.mode)
    is_watched = unilab.check_the_next_env(run, options, contract)
    return cfg, f"{report}\n{unilab.NOT_YET_CHECKED}" if is_watched else str(report)


def _output_folder(cfg: DictConfig) -> Path:
    """Work out Hydra's output folder, which may be made from the keys that are restored."""
    return Path(str(OmegaConf.select(cfg, "hydra.run.dir", throw_on_resolution_failure=False))).resolve()


def _print_once(loader: Any, overrides: list[str], text: str) -> None:
    """Hydra composes one job several times, for a sweep or for `--info`. Logging is not set up yet."""
    printed = _printed.setdefault(loader, set())
    identity = (frozenset(line for line in overrides if not line.lstrip("+").startswith("hydra")), text)
    if identity not in printed and "COMP_LINE" not in os.environ:  # Shells set that during tab completion.
        printed.add(identity)
        emit(text, error=True)
