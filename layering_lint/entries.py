"""Read the entries of a defaults list, as far as the linter must before Hydra does."""

from typing import Any, NamedTuple

from hydra_sim2sim.tree.task_folders import normal


class Choice(NamedTuple):
    """An entry such as `override /task@env: g1/mujoco`."""

    keywords: tuple[str, ...]
    group: str
    """With no slash in front."""
    package: str
    """With its `@`, or empty."""
    option: Any

    def is_in(self, group: str) -> bool:
        return f"{self.group}/".startswith(f"{group}/")


def choice_of(entry: Any) -> Choice | None:
    if not isinstance(entry, dict) or len(entry) != 1:
        return None
    ((key, option),) = entry.items()
    *keywords, name = str(key).split(" ")
    group, sign, package = name.partition("@")
    return Choice(tuple(keywords), group.lstrip("/"), sign + package, option)


def named_by(entry: Any) -> list[str]:
    """The configs that an entry names, as far as it spells their paths out."""
    choice = choice_of(entry)
    if choice is None:
        return [normal(str(entry).partition("@")[0])]
    options = choice.option if isinstance(choice.option, list) else [choice.option]
    return [normal(f"{choice.group}/{option}") for option in options]


def calls_resolver(text: Any) -> bool:
    return isinstance(text, str) and ":" in text.partition("${")[2]
