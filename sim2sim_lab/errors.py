"""What the lab raises when the cure is in the user's hands."""

from hydra.errors import CompactHydraException


class LabError(CompactHydraException):
    """Hydra prints the message without a traceback and exits with 1, in a sweep too."""
