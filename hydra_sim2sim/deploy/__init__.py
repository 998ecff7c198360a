"""Deploy bundles: an exported network and the files that its runner reads. docs/deploy.md has the formats."""

from hydra_sim2sim.deploy.bundle import Bundle, open_bundle
from hydra_sim2sim.deploy.files import is_bundle, names_a_bundle

__all__ = ["Bundle", "is_bundle", "names_a_bundle", "open_bundle"]
