"""Open what `+sim2sim.source_run` names. A deploy bundle has no config, so only an app can check it."""

from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import Run, open_run


def open_source(path: str, contract: Contract) -> Run | None:
    """Open the run; or give None for a bundle, in a tree whose `layering.toml` has `plays_bundles = true`."""
    plays_bundles, loading = contract.setting("plays_bundles"), contract.setting("checkpoint") or Loading()
    run = None if plays_bundles else open_run(path, loading)
    if run and run.file:
        return run

    from hydra_sim2sim.deploy import bundle_folder, find_files, names_a_bundle  # Most commands never need it.

    if plays_bundles:
        return None if path and names_a_bundle(path) else open_run(path, loading)
    if names_a_bundle(path) and find_files(bundle_folder(path)).configs:
        raise Sim2SimError(
            f"{path} is a deploy bundle, which has no config to hold this app's to. Give its training run, or check "
            "the bundle with sim2sim-diff. An app that reads bundles itself sets plays_bundles = true in layering.toml."
        )
    return run
