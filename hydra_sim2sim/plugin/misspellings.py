"""A misspelt flag adds a key that nothing reads, and the command would run unchecked without a word."""

import re

from omegaconf import DictConfig

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import NODE, keys_under
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import is_layered

_ADDED_OPTION = re.compile(
    r"\+\+?(?:(?P<node>[\w-]+)(?:\.|_(?=source)))??"
    r"(?P<option>source[_-]?run|mode|allow|deny|record|framework|contract)=",
    re.IGNORECASE,
)


def reject_misspellings(overrides: list[str], cfg: DictConfig) -> None:
    """Raise for an override that adds one of our options under a name like ours. An app's own keys are left alone."""
    added = [match for match in map(_ADDED_OPTION.match, overrides) if match]
    for match in added:
        typed, node = match[0].rstrip("="), match["node"]
        option = "source_run" if match["option"].lower().startswith("source") else match["option"].lower()
        if typed.lstrip("+").startswith(f"{NODE}."):
            continue
        has_flag = "source_run" in keys_under(cfg, NODE) | keys_under(cfg.hydra, NODE)
        if node is None:
            misspelt = option == "source_run" and not has_flag and is_layered(Tree.of_job(cfg.hydra))
        else:  # `mode` and the rest are common names, so they count only beside the flag.
            ours = {each["option"] for each in added if each["node"] == node}
            misspelt = (option == "source_run" or has_flag) and _is_like_ours(node) and keys_under(cfg, node) <= ours
        if misspelt:
            raise Sim2SimError(f"{typed} is not one of our options, so it checks nothing. Write +{NODE}.{option}=...")


def _is_like_ours(node: str) -> bool:
    import difflib  # Any command that adds a key imports this module, and few get here.

    return difflib.SequenceMatcher(None, re.sub("[_-]", "", node.lower()), NODE).ratio() >= 0.8
