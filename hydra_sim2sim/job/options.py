"""The `sim2sim` node of a config: what `+sim2sim.*` on the command line asks for."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.contract.clauses import Clauses, as_patterns
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError, suggestion
from hydra_sim2sim.job import NODE, as_written, job_config
from hydra_sim2sim.report import Report
from hydra_sim2sim.tree.layering_toml import load_contract, load_settings
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.values.keys import Value, get

Mode = Literal["guard", "restore", "strict", "finetune"]


@dataclass(frozen=True)
class Options:
    """What a command asks for. docs/reference/contract.md describes each option."""

    source_run: str | None = None
    mode: Mode | None = None
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    contract: str | None = None
    """A `layering.toml` outside the config tree."""
    framework: str | None = None
    record: bool | None = None

    @classmethod
    def parse(cls, node: Any) -> "Options":
        """Read a `sim2sim` node, or raise an error that names the option at fault."""
        try:
            given: Value = OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
        except OmegaConfBaseException as error:
            raise Sim2SimError(f"Cannot work out the {NODE} options: {error}") from None
        if not isinstance(given, dict):
            raise Sim2SimError(f"{NODE} holds options. Write +{NODE}.source_run=PATH.")
        names = [field.name for field in fields(cls)]
        for name in given:
            if name not in names:
                raise Sim2SimError(f"Unknown option {NODE}.{name}. {suggestion(str(name), names)}")
        if not isinstance(given.get("record"), bool | None):
            raise Sim2SimError(f"{NODE}.record is true or false, not {given['record']!r}.")
        texts = {name: None if given.get(name) is None else str(given[name]) for name in names}
        return cls(
            source_run=texts["source_run"],
            mode=checked_mode(given.get("mode")),
            allow=as_patterns("allow", given.get("allow")),
            deny=as_patterns("deny", given.get("deny")),
            contract=texts["contract"],
            framework=texts["framework"],
            record=given.get("record"),
        )

    @classmethod
    def of(cls, cfg: Any = None) -> "Options":
        """Read the options of a config, or with none, of the running Hydra job. An app's own node gives none."""
        holders = (job_config() if cfg is None else cfg, HydraConfig.get() if HydraConfig.initialized() else None)
        # An app's own `sim2sim: ${...}` must not be resolved: it may well fail, as long as the app never reads it.
        nodes = (as_written(each, NODE) if isinstance(each, DictConfig) else get(each, (NODE,)) for each in holders)
        node: Any = next((each for each in nodes if each is not None), {})
        try:
            return cls.parse(node)
        except Sim2SimError:
            if isinstance(node, DictConfig | dict) and {"source_run", "allow", "deny", "contract"} & set(node):
                raise
            return cls()

    def overridden(self, *, mode: Any = None, allow: Iterable[str] = (), deny: Iterable[str] = ()) -> "Options":
        """Add the keywords of a Python call to these options."""
        return replace(
            self,
            mode=checked_mode(mode) or self.mode,
            allow=self.allow + as_patterns("allow", allow),
            deny=self.deny + as_patterns("deny", deny),
        )

    def judge(self, report: Report) -> Report:
        """Apply `allow`, `deny` and strict mode to the findings of a check that is not about the config."""
        return report.judged(self.allow, self.deny, strict=self.mode == "strict")

    def adjust(self, contract: Contract) -> Contract:
        """Add these options to a contract. Its last clauses are then those of the command."""
        outside = load_contract(os.path.expanduser(self.contract)).added if self.contract else ()  # noqa: PTH111
        return contract.adding(*outside, Clauses(allow=self.allow, deny=self.deny, framework=self.framework))

    def contract_in_force(self) -> Contract:
        """Give the built-in contract, with the running Hydra app's `layering.toml` and these options added."""
        if HydraConfig.initialized():
            tree = Tree.of_job(HydraConfig.get())
        elif GlobalHydra.instance().is_initialized():
            tree = Tree.of_sources(GlobalHydra.instance().config_loader().get_sources())
        else:
            tree = Tree([])
        return self.adjust(load_settings(tree.settings_files()).contract)


def source_run(cfg: DictConfig) -> Path | None:
    """Give the absolute path that `+sim2sim.source_run` leads to, or None if the command has no such flag."""
    path = Options.of(cfg).source_run
    return Path(path) if path else None


def checked_mode(mode: Any) -> Mode | None:
    """Give the mode back, or raise an error that lists the valid ones."""
    if mode is not None and mode not in get_args(Mode):
        raise Sim2SimError(f"Unknown {NODE}.mode {mode!r}. {suggestion(str(mode), get_args(Mode))}")
    return mode
