"""Which file and line, or which override, gave the target a value."""

from hydra_sim2sim.contract.difference import Difference
from hydra_sim2sim.contract.rules import Contract, Level
from hydra_sim2sim.plugin.stack import StackLayer
from hydra_sim2sim.restore.target import Intent, Origin
from hydra_sim2sim.tree.positions import Positions
from hydra_sim2sim.tree.provenance import introducer, setters
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.values.keys import Key, get, walk
from hydra_sim2sim.values.references import Followed
from hydra_sim2sim.values.secrets import masked


class Origins:
    """Finds who set the values of one composition. `own_primary` names its primary config, if the run had another."""

    def __init__(self, layers: list[StackLayer], tree: Tree, own_primary: str | None) -> None:
        self._own_primary = own_primary
        self._layers = layers
        self._tree = tree
        self._positions: dict[str, Positions] = {}

    def of(self, config: Followed, contract: Contract, difference: Difference) -> Origin:
        """Find the most deliberate of the layers behind a difference, references included."""
        key, value = difference.key, get(config.values, difference.key)
        if difference.kind == "order" and isinstance(value, dict):
            # A mapping keeps each name where it first appeared, whoever changed its value later.
            links = [link for _, name in difference.moved for link in config.chain((*key, name))]
            found = [(setter.layer, link) for link in links if (setter := introducer(self._layers, link))]
        else:
            leaves = [inner for inner, _ in walk(value, key) if contract.level(inner).checked]
            leaves = [leaf for leaf in leaves if not isinstance(get(config.values, leaf), dict)] or [key]
            links = [link for leaf in leaves for link in reversed(config.chain(leaf))]
            found = [(setter.layer, link) for link in links for setter in setters(self._layers, link)[-1:]]
        if not found:
            return Origin(Intent.INHERITED)
        layer, link = max(found, key=lambda pair: pair[0].intent)
        # An unlisted key is not merely inherited if play's own config sets it.
        is_own = difference.level == Level.WATCH and any(setter.name == self._own_primary for setter, _ in found)
        return Origin(max(layer.intent, Intent.CHOSEN) if is_own else layer.intent, self._where(layer, link))

    def _where(self, layer: StackLayer, key: Key) -> str:
        if layer.intent == Intent.TYPED and masked(layer.package, layer.data) != layer.data:
            return "command line"
        if layer.intent == Intent.TYPED:
            return f"command line: {layer.name if len(layer.name) <= 100 else layer.name[:97] + '...'}"
        file = self._tree.file(layer.name)
        if file is None:
            return f"config {layer.name}"  # From the ConfigStore.
        if layer.name not in self._positions:
            self._positions[layer.name] = Positions.of_text(file.read_text(encoding="utf-8-sig"))
        line = self._positions[layer.name].line(key[len(layer.package) :])
        return f"{layer.name}.yaml:{line}"  # From the config root, which may lie deep in site-packages.
