"""Help for a command that names no task. Hydra needs one even for `--help`, and lists none that is in a subfolder."""

import sys
from contextlib import suppress

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.deploy import names_a_bundle
from sim2sim_lab import CONF

_SOURCE_FLAG = "sim2sim.source_run="


def exit_unless_task_is_known(about: str) -> None:
    """Print `about` and the tasks, and exit, unless the command names a task or a run to take it from."""
    arguments = sys.argv[1:]
    if any(argument.lstrip("+").startswith("task=") for argument in arguments):
        return
    files = sorted(CONF.glob("task/*/*.yaml"))
    tasks = "".join(f"\n  task={file.parent.name}/{file.stem}" for file in files if file.stem != "base")
    usage = f"{about}\n\nChoose a task:{tasks}\n\nWith a task, --help lists every key that can be overridden."
    if {"-h", "--help"} & {*arguments}:
        print(usage)
        sys.exit(0)
    if any(argument.startswith("-") and argument not in ("-m", "--multirun") for argument in arguments):
        return  # Hydra's other flags may name another config tree, or need no task.
    sources = [argument.partition(_SOURCE_FLAG)[2] for argument in arguments if _SOURCE_FLAG in argument]
    with suppress(Sim2SimError):  # The plugin will report a source that cannot be read.
        if all(map(names_a_bundle, sources)):
            print(usage, file=sys.stderr)
            sys.exit(1)
