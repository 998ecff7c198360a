"""The robots that ship with the lab, and how the lab reads any MJCF."""

from pathlib import Path

from hydra.utils import to_absolute_path

from sim2sim_lab.errors import EnvConfigError

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.xml"))}


def find_model(model_file: str) -> Path:
    """A built-in robot's name, or a path from the folder that the command was started in."""
    path = BUILT_IN.get(model_file) or Path(to_absolute_path(str(Path(model_file).expanduser())))
    if not path.is_file():
        raise EnvConfigError(
            f"env.scene.model_file: there is no file {path}. Give an MJCF file or one of: {', '.join(BUILT_IN)}."
        )
    return path
