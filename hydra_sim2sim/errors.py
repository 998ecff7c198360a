"""The two errors that users see. Hydra prints its own composition errors without a traceback, so ours are such."""

from collections.abc import Iterable

from hydra.errors import ConfigCompositionException


class Sim2SimError(ConfigCompositionException):
    """The check could not be made: a missing or damaged run, a bad `layering.toml`, an unknown option."""


class CrossBackendIncompatibleError(Sim2SimError):
    """The check was made, and the policy must not be played on this target."""

    def __str__(self) -> str:
        # Hydra prints the text alone, and people search their logs for the name.
        return f"{type(self).__name__}: {super().__str__()}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    import difflib  # Every Hydra app imports this module, and few misspell anything.

    names = sorted(choices)
    nearest = difflib.get_close_matches(word, names, n=1)
    return (f"Did you mean {nearest[0]!r}? " if nearest else "") + f"Choose from: {', '.join(names)}."
