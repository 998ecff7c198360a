"""The values of a YAML file, exactly as OmegaConf reads them."""

import re

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.values.documents import DataLoader, check_yaml_limits
from hydra_sim2sim.values.keys import Key, Value, parse_key, plain

# OmegaConf is some twenty times slower than libyaml, so it reads only the files on which the two could differ:
# those with tabs, merge keys, tags or interpolations.
_DELICATE = re.compile(r"\t|<<|![!\w<]|\$\{")


class Unreadable(Exception):
    """The cause, with the offset in the text or the key at which it lies, if either is known."""

    def __init__(self, cause: str, offset: int = 0, key: Key = ()) -> None:
        super().__init__(cause)
        self.offset, self.key = offset, key


class _Loader(DataLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._checked: set[yaml.Node] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if node not in self._checked:  # Once flattened, a mapping holds its merged keys too.
            self._checked.add(node)
            self._check_keys(node)
        super().flatten_mapping(node)

    def _check_keys(self, node: yaml.MappingNode) -> None:
        lines: dict[Value, int] = {}
        for key, _ in node.value:
            if key.tag.endswith((":merge", ":value")):
                continue
            name = self.construct_object(key) if isinstance(key, yaml.ScalarNode) else None
            if name is None:
                raise Unreadable("a key must be text or a number", key.start_mark.index)
            if name in lines:
                raise Unreadable(f"duplicate key {key.value!r}, first set on line {lines[name]}", key.start_mark.index)
            lines[name] = key.start_mark.line + 1


def read_values(text: str) -> dict[Value, Value] | list[Value]:
    try:
        check_yaml_limits(text)
        values = yaml.load(text, _Loader)
        if not isinstance(values, dict | list | None):
            raise Unreadable("it holds a single value, not keys and values")
        if values and _DELICATE.search(text):
            values = plain(OmegaConf.to_container(OmegaConf.create(text), resolve=False))
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise Unreadable(f"invalid YAML: {cause}", error.problem_mark.index if error.problem_mark else 0) from None
    except OmegaConfBaseException as error:
        cause = str(error).partition("\n")[0]
        raise Unreadable(f"OmegaConf rejects this value: {cause}", key=parse_key(str(error.full_key or ""))) from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, NotImplementedError) as error:  # Tags raise the rest.
        raise Unreadable(str(error).partition("\n")[0]) from None
    return {} if values is None else values
