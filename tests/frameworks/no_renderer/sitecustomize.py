"""On the path of UniLab's commands: play in a plain loop, since Motrix's renderer needs a GPU."""

import sys

if any("train_" in argument for argument in sys.orig_argv[:2]):
    from unilab.base.base import ABEnv

    def play(self, *, play_steps, initialize, step, **_):
        observations = initialize()
        for _ in range(play_steps):
            observations = step(observations)
        print(f"Played {play_steps} steps")

    ABEnv.run_playback_mode = play
