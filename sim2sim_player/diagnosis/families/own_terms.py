"""A function that the user registered for a term does not compute what the term's kind holds."""

from collections.abc import Iterator

from sim2sim_player.control.terms import BUILT_IN, term_function
from sim2sim_player.diagnosis.repair import Repair, Suspect

_ROTATED = ("projected_gravity", "base_lin_vel", "base_ang_vel", "motion_anchor_pos", "motion_anchor_ori")


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give each such term its built-in function back."""
    for term in suspect.terms(*BUILT_IN):
        if term_function(term) is not BUILT_IN[term.kind or ""]:
            words = f"The function that is registered for {term.name} is wrong: the built-in {term.kind} works"
            hint = ". Check its quaternion order, which is wxyz here, and its sign" * (term.kind in _ROTATED)
            yield Repair(f"terms.{term.name}", words + hint, {}, built_in=term.name)
