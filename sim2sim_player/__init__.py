"""Play an exported policy on a robot's model, in MuJoCo or Motrix."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim2sim_player.control.terms import register_term
    from sim2sim_player.margins import find_margins
    from sim2sim_player.playback import Playback
    from sim2sim_player.playing import play

__all__ = ["Playback", "find_margins", "play", "register_term"]
_HOMES = {"Playback": "playback", "find_margins": "margins", "play": "playing", "register_term": "control.terms"}


def __getattr__(name: str) -> object:
    """Import a name when it is first used, so that the command can answer `--help` without MuJoCo."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
