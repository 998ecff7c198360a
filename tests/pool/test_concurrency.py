"""Python threads, signals and fork."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool


def damping(step, state, sensordata):
    return -0.1 * state[:, -2:]


@pytest.mark.parametrize("callback", [None, lambda *_: np.zeros((64, 2))])
def test_another_python_thread_runs_during_a_step(model, states, callback):
    start, ticks, stop = states(model, 64), [], threading.Event()
    data = mujoco.MjData(model)

    def tick():
        while not stop.wait(0.0005):
            mujoco.mj_step(model, data)
            ticks.append(data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # now the other thread runs only where the GIL is given up
    try:
        with BatchEnvPool(model, nbatch=64, nthread=0) as pool, ThreadPoolExecutor() as executor:
            executor.submit(tick)
            before = len(ticks)
            pool.step(start, nstep=100, control_callback=callback)
            during = ticks[before:]
            stop.set()
    finally:
        sys.setswitchinterval(interval)
    assert len(during) > 3
    assert (np.diff(during) > 0).all()  # and its MuJoCo timers kept running


def test_two_threads_on_one_pool_take_turns(pool, model, states, assert_same):
    starts = [states(model, 4, seed) for seed in range(40)]
    inside = []

    def callback(step, state, sensordata):
        inside.append(threading.get_ident())
        time.sleep(0)
        return damping(step, state, sensordata)

    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(lambda start: pool.step(start, nstep=3, control_callback=callback), starts))
    assert_same(results, [pool.step(start, nstep=3, control_callback=damping) for start in starts])
    assert inside[0::3] == inside[1::3] == inside[2::3]


def test_close_waits_for_a_step_in_another_thread(pool, state, assert_same):
    expected, entered = pool.step(state, nstep=50, control_callback=damping), threading.Event()
    with ThreadPoolExecutor() as executor:
        stepping = executor.submit(pool.step, state, nstep=50, control_callback=lambda *a: entered.set() or damping(*a))
        entered.wait()
        pool.close()
        assert_same(stepping.result(), expected)


def test_a_signal_handler_that_returns_leaves_the_step_alone(model, states, assert_same):
    start, handled = states(model, 8), []
    with BatchEnvPool(model, nbatch=8, nthread=0) as pool:
        expected = pool.step(start, nstep=1500)
        previous = signal.signal(signal.SIGALRM, lambda *_: handled.append(mujoco.mj_step(model, mujoco.MjData(model))))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        try:
            assert_same(pool.step(start, nstep=1500), expected)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
    assert handled


def test_ctrl_c_ends_a_call_that_would_take_hours(run_python):
    output = run_python("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        zero = np.zeros((4, 1))
        in_ctypes = CONTROL_FUNCTION(lambda *arguments: arguments[-1].__setitem__(0, 0))
        pinned = [{"cpu_ids": [min(os.sched_getaffinity(0))]}] if sys.platform == "linux" else [{}]
        for threads in [{"nthread": 0}, {"nthread": 2}, *pinned]:
            pool = BatchEnvPool(model, nbatch=4, **threads)
            expected = pool.step(state, nstep=5)
            for callback in [None, PDController(1, 0.1, 0), lambda *_: zero, in_ctypes]:
                try:
                    threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
                    pool.step(state, nstep=2**31 - 1, control_callback=callback)
                except KeyboardInterrupt:
                    print(np.array_equal(pool.step(state, nstep=5), expected))
    """)
    assert output.split() == ["True"] * 12


def test_a_forked_child_can_step_and_close(run_python):
    output = run_python("""
        pool, unused = BatchEnvPool(model, nbatch=4, nthread=3), BatchEnvPool(model, nbatch=4, nthread=3)
        pool.set_field_indexed(1, "body_mass", 1, 9.0)
        expected = pool.step(state, nstep=5)

        def step_in_a_child():
            if os.fork() == 0:
                signal.alarm(60)
                same = np.array_equal(pool.step(state, nstep=5), expected)
                pool.close()
                unused.close()
                os._exit(not same)
            print(os.wait()[1])

        step_in_a_child()
        busy = threading.Thread(target=pool.step, args=(state,), kwargs={"nstep": 100_000})
        busy.start()
        time.sleep(0.01)
        step_in_a_child()  # while another thread is in the middle of a step
        busy.join()
        print(np.array_equal(pool.step(state, nstep=5), expected))
    """)
    assert output.split() == ["0", "0", "True"]


def test_an_open_pool_does_not_hold_up_exit(run_python):
    assert run_python("pool = BatchEnvPool(model, nbatch=4, nthread=4); print(len(pool.forward(state)))") == "4\n"
