"""Which backend files of a task folder are compared with each other."""

from hydra_sim2sim.tree.task_folders import split_name


def group_variants(names: list[str], named: set[str]) -> dict[str, list[str]]:
    """Group backends by the suffix that they share: "" for `mujoco` and `motrix`, "flat" for `mujoco_flat`.

    A file that shares its suffix with none is a variant only if its simulator is compared through another file.
    So `mujoco_hora` beside `mujoco` is one, and `motrix_gpu` beside `mujoco` is a plain backend.

    Args:
        names: The backend files of one task folder.
        named: Those that `layering.toml` lists by name. They are never a variant on their own.
    """
    suffixes = sorted({split_name(name)[1] for name in names}, key=len, reverse=True)
    variants: dict[str, list[str]] = {}
    for name in names:
        simulator, suffix = split_name(name)
        if not simulator:  # One that we do not know, as in `superdex_flat`.
            suffix = next((each for each in suffixes if name.replace("-", "_").endswith(f"_{each}")), "")
        variants.setdefault(suffix, []).append(name)
    lone = {group[0]: suffix for suffix, group in variants.items() if suffix and len(group) == 1}
    compared = {_simulator(name) for name in names if name not in lone}
    for name, suffix in lone.items():
        if name in named or _simulator(name) not in compared:
            variants.setdefault("", []).extend(variants.pop(suffix))
    return variants


def _simulator(name: str) -> str:
    """A file's name without its variant's suffix."""
    return name.replace("-", "_").removesuffix(f"_{split_name(name)[1]}")
