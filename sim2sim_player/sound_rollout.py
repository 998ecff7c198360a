"""Roll a session out so that a failure of the integration is never shown as the policy's."""

from dataclasses import replace
from typing import Any

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import Session, pose_outside_limits
from sim2sim_player.trace import Trace

_SHORTER = 4
_COARSE = 0.005
"""Above this timestep in s, contacts alone make some correct policies fall."""


def sound_rollout(
    session: Session, *, episodes: int, seconds: float, engine: str, **options: Any
) -> tuple[Session, Trace]:
    """Play a session, and play it again with a shorter timestep if its own is to blame for a failure.

    It is to blame if the integration broke down, or if it is coarse, most episodes fail, and a few pass without it.
    The arguments are those of `rollout`.

    Returns:
        The session as it was played in the end, and its trace.

    Raises:
        Sim2SimError: The integration broke down at the shorter timestep too.
    """

    def run(played: Session, count: int, **more: Any) -> Trace:
        variants = [Variant(played.spec, command=played.command)]
        traces = rollout(played.robot, variants, played.network, episodes=count, seconds=seconds, engine=engine, **more)
        return traces[0]

    trace = run(session, episodes, **options)
    shorter, has_diverged = trace.timestep / _SHORTER, trace.diverged.any()
    what = "The integration broke down" if has_diverged else "The contacts are too coarse for this policy"
    note = f"{what} at a timestep of {trace.timestep:g} s, so {shorter:g} s is used."
    finer = replace(session, spec=replace(session.spec, timestep=shorter), notes=(*session.notes, note))
    is_suspect = trace.timestep > _COARSE and (2 * trace.falls >= episodes or not trace.follows)
    if not (has_diverged or (is_suspect and run(finer, min(episodes, 2)).passed)):
        return session, trace
    trace = run(finer, episodes, **options)
    if trace.diverged.any():
        way_out = next(pose_outside_limits(session), "Try force limits or armature.")
        raise Sim2SimError(
            f"The integration in {engine} broke down in {trace.diverged.sum()} of {episodes} episodes, even at a "
            f"timestep of {trace.timestep:g} s. That is no verdict on the policy. {way_out}"
        )
    return finer, trace
