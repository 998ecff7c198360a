"""Deploy bundles: an exported network and the files that its runner reads. docs/reference/formats.md lists them."""

from hydra_sim2sim.deploy.bundle import Bundle, open_bundle
from hydra_sim2sim.deploy.contents import Contents, read_bundle, read_bundles, read_each, training_specs
from hydra_sim2sim.deploy.discovery import bundle_folder, find_files, names_a_bundle
from hydra_sim2sim.deploy.formats.policy_yaml import to_yaml
from hydra_sim2sim.deploy.merging import merge

__all__ = [
    "Bundle",
    "Contents",
    "bundle_folder",
    "find_files",
    "merge",
    "names_a_bundle",
    "open_bundle",
    "read_bundle",
    "read_bundles",
    "read_each",
    "to_yaml",
    "training_specs",
]
