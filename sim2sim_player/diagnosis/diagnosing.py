"""Find out why a policy failed: search for a cure, confirm it as the user played, and say what to edit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player.diagnosis.changes import Changes
from sim2sim_player.diagnosis.clues import clues, limp_joints
from sim2sim_player.diagnosis.edits import edits
from sim2sim_player.diagnosis.families import FAMILIES
from sim2sim_player.diagnosis.repair import Suspect
from sim2sim_player.diagnosis.result import Cause, Diagnosis, Edit, set_options
from sim2sim_player.diagnosis.search import Search, best_of_each_key
from sim2sim_player.diagnosis.verdict import GOOD, SURE, alternatives, culprit, cures
from sim2sim_player.overrides import overridden
from sim2sim_player.robot import fit
from sim2sim_player.rollout import rollout
from sim2sim_player.session import Session
from sim2sim_player.trace import Trace

_EPISODES, _SECONDS = 8, 10.0
"""A cure is confirmed on the first of the user's own episodes, up to this many and this long."""
_HALFWAY = 400
"""The steps after which the progress bar shows a half, since the length of a search is not known in advance."""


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
    search = Search(session, lambda: progress(1 - 0.5 ** (next(steps) / _HALFWAY)))
    original, costs = search.original, search.finals

    def changes(suspect: Suspect) -> Changes:
        return Changes.of(session.stated, original, suspect)

    try:
        search.singles()
        if costs[original] >= GOOD and costs[culprit(costs, original) or original] > SURE:
            search.pairs()
    except Sim2SimError as error:  # The verdict on the policy stands all the same.
        return Diagnosis(clues=(f"The search broke off: {error}", *clues(session, trace))), None

    if found := culprit(costs, original):
        overrides = changes(found).overrides()  # The very `--set` that is shown is what is confirmed.
        spec = fit(overridden(session.stated, overrides), session.robot)[0]
        episodes, seconds = min(trace.episodes, _EPISODES), min(trace.seconds, _SECONDS)
        variants = [found.variant(replace(spec, timestep=session.spec.timestep), session.command)]
        (after,) = rollout(
            session.robot, variants, session.network, episodes=episodes, seconds=seconds, engine=engine, seed=seed
        )
        if after.passed:
            alike = [each for each in alternatives(costs, found) if _mistakes(each) == _mistakes(found)]
            others = [set_options(changes(each).overrides()) for each in alike]
            others = [f"It does as well with {each}, so take the value from training." for each in others if each]
            causes, limp = _causes(found, changes(found)), tuple(limp_joints(spec))
            return Diagnosis(causes, overrides, clues=limp, helps=tuple(others[:1]), tried=search.tried), after

    helping = list(best_of_each_key(cures(costs, original)))[:3]
    helps = [_help(each, set_options(changes(each).overrides())) for each in helping]
    odd = (*_mild_commands(costs[original], engine), *clues(session, trace))
    return Diagnosis(clues=odd, helps=tuple(helps), tried=search.tried, families=tuple(FAMILIES)), None


def _mistakes(suspect: Suspect) -> list[str]:
    return [repair.mistake for repair in suspect.repairs]


def _help(suspect: Suspect, options: str) -> str:
    """A change that `--set` cannot make is given in words."""
    parts = [
        *filter(None, [options]),
        *(f"a remedy for this: {each.mistake}" for each in suspect.repairs if not each.changes),
    ]
    return f"It follows mild commands with {', and with '.join(parts)}."


def _mild_commands(cost: float, engine: str) -> Iterator[str]:
    if cost < GOOD:
        what = "this command or scene" if engine == "mujoco" else f"this command, this scene or {engine}'s physics"
        yield f"It follows mild commands for 4 s in MuJoCo. The mistake is slight, or {what} is beyond its training."


def _causes(found: Suspect, changes: Changes) -> tuple[Cause, ...]:
    """An edit goes with the last repair that set its key, or else with the one that moved the joints."""
    owned: dict[object, list[Edit]] = {repair: [] for repair in found.repairs}
    for key, edit in edits(changes):
        owner = max(found.repairs[::-1], key=lambda each: (key in each.changes, "joints" in each.changes))
        owned[owner].append(edit)
    return tuple(Cause(each.key, f"{each.mistake}.", tuple(owned[each])) for each in found.repairs)
