"""Find out why a policy failed: search for a cure, confirm it as the user played, and say what to edit."""

from collections.abc import Callable
from itertools import count

from sim2sim_player.diagnosis.changes import Changes
from sim2sim_player.diagnosis.clues import clues
from sim2sim_player.diagnosis.edits import edits
from sim2sim_player.diagnosis.families import FAMILIES
from sim2sim_player.diagnosis.repair import Suspect
from sim2sim_player.diagnosis.result import Cause, Diagnosis, set_options
from sim2sim_player.diagnosis.search import Search, best_of_each_key
from sim2sim_player.diagnosis.verdict import GOOD, culprit, cures
from sim2sim_player.overrides import overridden
from sim2sim_player.robot import fit
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import Session
from sim2sim_player.trace import Trace

_EPISODES, _SECONDS = 8, 10.0
"""A cure is confirmed on the first of the user's own episodes, up to this many and this long."""
_USUAL_STEPS = 1000


def diagnose(
    session: Session,
    trace: Trace,
    *,
    engine: str = "mujoco",
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> tuple[Diagnosis, Trace | None]:
    """Look for the cause of a failure.

    Args:
        session: What was played.
        trace: How it failed.
        engine, seed: As it was played. The search runs in MuJoCo, and its result is confirmed in `engine`.
        progress: Is called with an estimate of the share that is done.

    Returns:
        What was found and, if that is a cause, how the policy does once it is repaired.
    """
    steps = count(1)
    search = Search(session, lambda: progress(1 - 0.5 ** (2 * next(steps) / _USUAL_STEPS)))
    original = search.original

    def confirm(suspect: Suspect) -> Trace:
        """Play the very `--set` that will be shown."""
        overrides = Changes.of(session.stated, original, suspect).overrides()
        spec = fit(overridden(session.stated, {**overrides, "timestep": session.spec.timestep}), session.robot)[0]
        length = {"episodes": min(trace.episodes, _EPISODES), "seconds": min(max(trace.seconds, 4), _SECONDS)}
        variants = [Variant(spec, suspect.physics, session.command)]
        return rollout(session.robot, variants, session.network, engine=engine, seed=seed, **length)[0]

    search.singles()
    if search.finals[original] >= GOOD and not culprit(search.finals, original):
        search.pairs()
    if (found := culprit(search.finals, original)) and (after := confirm(found)).passed:
        changes = Changes.of(session.stated, original, found)
        return Diagnosis(_causes(found, changes), changes.overrides(), tried=search.tried), after

    odd = list(clues(session, trace))
    if search.finals[original] < GOOD:
        where = "" if engine == "mujoco" else f" or {engine}"
        odd.insert(0, f"In MuJoCo it follows mild commands for 4 s, so this command{where} may be beyond its training.")
    helps = [
        f"{'. '.join(repair.mistake for repair in each.repairs)}? "
        f"It walks {f'with {options}' if options else 'without that'}, which may only make up for something else."
        for each in list(best_of_each_key(cures(search.finals, original)))[:3]
        for options in [set_options(Changes.of(session.stated, original, each).overrides())]
    ]
    return Diagnosis(clues=tuple(odd), helps=tuple(helps), tried=search.tried, families=tuple(FAMILIES)), None


def _causes(found: Suspect, changes: Changes) -> tuple[Cause, ...]:
    """An edit goes with the last repair that set its key."""
    owned: dict[object, list] = {repair: [] for repair in found.repairs}
    for key, edit in edits(changes):
        owners = [each for each in found.repairs if key in each.changes]
        owned[(owners or [each for each in found.repairs if "joints" in each.changes] or found.repairs)[-1]].append(
            edit
        )
    return tuple(Cause(each.key, f"{each.mistake}.", tuple(owned[each])) for each in found.repairs)
