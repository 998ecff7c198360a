"""One entry of a defaults list, such as `/task/walk/base@_here_` or `override /algo@agent: sac`."""

from typing import NamedTuple

from hydra_sim2sim.values.keys import Value

SELF = "_self_"


class Entry(NamedTuple):
    """An entry of a defaults list, split into its parts."""

    name: str
    """The config path or the config group, as written: with its leading slash, if it has one."""
    package: str = ""
    is_choice: bool = False
    """Whether it chooses an option of a group, rather than naming one config."""
    option: Value = None
    is_override: bool = False

    @property
    def group(self) -> str:
        """The config group that it chooses from; empty if it names one config."""
        return self.name.lstrip("/") if self.is_choice else ""

    @property
    def configs(self) -> list[str]:
        """The paths of the configs that it names, as written."""
        if not self.is_choice:
            return [self.name] if self.name not in ("", SELF) else []
        return [f"{self.name}/{each}" for each in (self.option if isinstance(self.option, list) else [self.option])]

    def chooses_from(self, group: str) -> bool:
        """Tell whether it chooses from this group or from one below it."""
        return self.is_choice and f"{self.group}/".startswith(f"{group}/")


def parse_entry(written: Value) -> Entry:
    """Split an entry of a defaults list into its parts. One that Hydra would reject gets an empty name."""
    if isinstance(written, dict) and len(written) == 1:
        ((key, option),) = written.items()
        *keywords, last = str(key).split(" ")
        group, _, package = last.partition("@")
        return Entry(group, package, is_choice=True, option=option, is_override="override" in keywords)
    path, _, package = written.partition("@") if isinstance(written, str) else ("", "", "")
    return Entry(path, package)
