"""How many threads a pool gets, on which CPUs, and how Python threads take turns on it."""

import functools
import math
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from pyx_pool._team import Team
from pyx_pool.arguments import integer
from pyx_pool.quota import cpu_quotas

Method = TypeVar("Method", bound=Callable[..., Any])


def choose_threads(nthread: int | None, cpu_ids: Sequence[int] | None) -> tuple[int, tuple[int, ...] | None]:
    """Check both arguments and fill in `nthread`."""
    available = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if nthread is not None:
        nthread = integer("nthread", nthread, 0)
    if cpu_ids is None:
        if nthread is None:
            nthread = len(available) if available else os.cpu_count() or 1
            nthread = min([nthread, *map(math.ceil, cpu_quotas())])
        return nthread, None

    if isinstance(cpu_ids, str | bytes) or not isinstance(cpu_ids, Sequence | np.ndarray):
        raise TypeError(f"cpu_ids must be a sequence of integers, got {cpu_ids!r}")
    cpus = tuple(integer("each of cpu_ids", cpu, 0) for cpu in cpu_ids)
    if not cpus:
        raise ValueError("cpu_ids must be non-empty; pass None to leave the workers unpinned")
    if len(set(cpus)) != len(cpus):
        raise ValueError(f"cpu_ids must be unique, got {cpus}")
    if nthread not in (None, len(cpus)):
        raise ValueError(f"the length of cpu_ids ({len(cpus)}) must equal nthread ({nthread})")
    if available is None:
        raise ValueError("cpu_ids is not available on this system: pinning needs Linux")
    if missing := sorted(set(cpus) - available):
        raise ValueError(f"cpu_ids {missing} are not available to this process, which may use {sorted(available)}")
    return len(cpus), cpus


class Turns:
    """Lets one call at a time into a pool. Other threads wait; a call from inside a call is refused."""

    def __init__(self, team: Team) -> None:
        self.team = team
        self.lock = threading.RLock()
        self.busy = False
        _all_turns.add(self)


def exclusive(method: Method) -> Method:
    """Run a method of an object with `_turns` in its turn.

    A context manager written in Python would not do: a Ctrl-C inside its `__exit__` would leave the lock held.
    """
    refusal = f"{method.__name__}() was called from inside a callback of the same pool"

    @functools.wraps(method)
    def in_turn(self: Any, *args: Any, **kwargs: Any) -> Any:
        turns = self._turns
        if turns.busy and turns.team.has_current_thread():  # it would wait for the caller, who waits for it
            raise RuntimeError(refusal)
        with turns.lock:
            if turns.busy:
                raise RuntimeError(refusal)
            try:
                turns.busy = True
                return method(self, *args, **kwargs)
            finally:
                turns.busy = False

    return cast(Method, in_turn)


def _free_after_fork() -> None:
    for turns in _all_turns:
        if turns.lock.acquire(blocking=False):
            turns.lock.release()
        else:  # held by a thread that does not exist in the child
            turns.lock, turns.busy = threading.RLock(), False


_all_turns: "weakref.WeakSet[Turns]" = weakref.WeakSet()
os.register_at_fork(after_in_child=_free_after_fork)
