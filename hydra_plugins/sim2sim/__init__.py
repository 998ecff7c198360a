"""Hydra finds the plugin here, and runs this file anew at each scan. The body is in `hydra_sim2sim.plugin`."""

from hydra_sim2sim.plugin.search_path import LayeredSource, Sim2SimSearchPathPlugin, UnguardedSource

__all__ = ["LayeredSource", "Sim2SimSearchPathPlugin", "UnguardedSource"]
