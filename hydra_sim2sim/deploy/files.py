from hydra_sim2sim.deploy.discovery import bundle_folder, find_files, names_a_bundle

__all__ = ["bundle_folder", "find_files", "names_a_bundle"]
