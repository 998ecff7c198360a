"""The errors that a user of the lab can fix by changing a command, a config or a file."""

from hydra.errors import CompactHydraException


class LabError(CompactHydraException):
    """Hydra prints the message without a traceback and exits with 1, in a sweep too."""


class EnvConfigError(LabError):
    """The config or the MJCF does not describe an env that can be built."""


class SimulationError(LabError):
    """The physics broke down, so that no later state or number can be trusted."""
