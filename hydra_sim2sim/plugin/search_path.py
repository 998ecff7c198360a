"""The plugin's entry into Hydra. Importing it installs the hooks, which is how a launcher's workers get them too."""

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.plugins.search_path_plugin import SearchPathPlugin

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job import NODE
from hydra_sim2sim.plugin import hooks
from hydra_sim2sim.plugin.rerun import refuse_the_flag_in_a_rerun
from hydra_sim2sim.plugin.source import LayeredSource, add_layered_source

__all__ = ["LayeredSource", "Sim2SimSearchPathPlugin", "UnguardedSource"]

_MISSING = hooks.install()
refuse_the_flag_in_a_rerun()


class Sim2SimSearchPathPlugin(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        add_layered_source(search_path, UnguardedSource if _MISSING else LayeredSource)


class UnguardedSource(LayeredSource):
    """For a Hydra that we cannot hook: it still layers, and refuses the flag rather than ignore it."""

    @staticmethod
    def scheme() -> str:
        return "sim2sim-unguarded"

    def is_group(self, config_path: str) -> bool:
        # Hydra asks this of every override's key, which is the only public sight of the command line.
        if config_path.startswith(f"{NODE}."):
            raise Sim2SimError(
                f"{config_path} cannot work with Hydra {hydra.__version__} ({_MISSING}). "
                "Upgrade hydra-sim2sim, or install hydra-core 1.3."
            )
        return super().is_group(config_path)
