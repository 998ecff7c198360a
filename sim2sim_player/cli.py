"""`sim2sim-rollout`: play an exported policy on a robot's model."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import command, emit, short
from sim2sim_player.overrides import parse_overrides
from sim2sim_player.show.progress import progress_bar

_EPILOG = """exit code: 0 if it does what it is told, 1 if it falls or does not follow, 2 for bad input

examples:
  sim2sim-rollout examples/go2 --robot sim2sim_lab/robots/go2.xml --command 0.5 0 0
  sim2sim-rollout policy.onnx --robot scene.xml --set control_period=0.02 --engine both --plot walk.png
  sim2sim-rollout examples/go2 --robot sim2sim_lab/robots/go2.xml --margins --plot margins.png"""
_SUFFIXES = {"video": (".mp4", ".gif"), "plot": (".png", ".svg", ".pdf")}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    args = _parser().parse_args(argv)
    try:
        return command("sim2sim-rollout", lambda: _run(args))
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sim2sim-rollout",
        description="Play an exported policy on a robot's model, say how it does and, if it fails, why.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("bundle", metavar="BUNDLE", help="a deploy folder or one of its files, a run with its export, or a policy.yaml")
    add("--robot", required=True, metavar="FILE", help="an MJCF or a URDF")
    add(
        "--command",
        nargs=3,
        type=float,
        default=(0.5, 0.0, 0.0),
        metavar=("VX", "VY", "WZ"),
        help="forward and sideways speed in m/s, and yaw rate in rad/s (default: 0.5 0 0)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="give or change a key of policy.yaml; repeatable",
    )
    add("--allow", action="append", default=[], metavar="KEY", help="let the bundle's files disagree here; repeatable")
    add("--engine", choices=("mujoco", "motrix", "both"), default="mujoco", help="where to play (default: mujoco)")
    add("--episodes", type=int, metavar="N", help="how many to play (default: 32, and 4 at each level of a margin)")
    add("--seconds", type=float, metavar="S", help="the length of each (default: 10, and 6 for a margin)")
    add("--seed", type=int, default=0, metavar="N", help="draws each episode's starting pose (default: 0)")
    add(
        "--obstacles",
        action="store_true",
        help="keep the boxes and steps of a scene whose robot starts on a plane (default: leave them out)",
    )
    add("--no-diagnosis", action="store_true", help="after a failure, do not look for its cause")
    add("--margins", action="store_true", help="find how far friction, mass, gains, delay and pushes can go")
    add("--video", type=Path, metavar="FILE", help="draw the earliest fall, or the first episode, as .mp4 or .gif")
    add(
        "--plot",
        type=Path,
        metavar="FILE",
        help="plot velocity, tilt and torque, or the margins, as .png, .svg or .pdf",
    )
    add("--viewer", action="store_true", help="watch one robot in a window instead, and steer it with the arrow keys")
    add("--format", choices=("text", "json"), default="text", help="how to print the result (default: text)")
    return parser


def _run(args: argparse.Namespace) -> int:
    _check_setup(args)
    from sim2sim_player.margins import find_margins
    from sim2sim_player.playback import side_by_side
    from sim2sim_player.playing import play_session
    from sim2sim_player.session import prepare

    session = prepare(
        args.bundle,
        args.robot,
        command=args.command,
        overrides=parse_overrides(args.set),
        allow=args.allow,
        obstacles=args.obstacles,
    )
    if args.viewer:
        from sim2sim_player.show.viewer import watch

        for note in session.notes:
            emit(f"note: {note}")
        watch(session, args.engine)
        return 0

    playbacks = []
    options = {name: value for name in ("episodes", "seconds", "seed") if (value := getattr(args, name)) is not None}
    for engine in ("mujoco", "motrix") if args.engine == "both" else (args.engine,):
        with progress_bar(f"Playing in {engine}") as progress:
            playbacks.append(play_session(session, engine=engine, diagnose=False, progress=progress, **options))
    worst = max(playbacks, key=lambda each: (each.falls, each.exit_code))
    if not args.no_diagnosis:
        with progress_bar("Looking for the cause") as progress:
            playbacks[playbacks.index(worst)] = worst = worst.diagnosed(args.seed, progress)
    margins = {}
    for each in playbacks if args.margins and not worst.exit_code else ():
        with progress_bar(f"Finding the margins in {each.engine}") as progress:
            margins[each.engine] = find_margins(each, progress=progress, **options)

    if args.format == "json":
        engines = {each.engine: each.plain() for each in playbacks}
        engines |= {name: engines[name] | {"margins": each.plain()} for name, each in margins.items()}
        emit(json.dumps(engines[worst.engine] | {"engines": engines}, indent=2))
    else:
        skipped = ["It has no margins until it does what it is told."] if args.margins and not margins else []
        emit("\n".join([side_by_side(playbacks), *map(str, margins.values()), *skipped]))
    if args.plot and margins:
        from sim2sim_player.show.margins_plot import write_margins_plot

        write_margins_plot(args.plot, list(margins.values()))
    elif args.plot:
        from sim2sim_player.show.plot import write_plot

        write_plot(args.plot, session.robot, {each.engine: each.trace for each in playbacks})
    if args.video:
        from sim2sim_player.show.video import write_video

        with progress_bar("Drawing the video") as progress:
            write_video(args.video, session.robot, [each.trace for each in playbacks], progress)
    return worst.exit_code


def _check_setup(args: argparse.Namespace) -> None:
    """Refuse what would fail only after the rollout. It runs before MuJoCo is imported, which picks its OpenGL then."""
    needed = ["mujoco", "onnxruntime", *["imageio"] * bool(args.video), *["matplotlib"] * bool(args.plot)]
    if missing := [name for name in needed if not find_spec(name)]:
        raise Sim2SimError(f"This needs {' and '.join(missing)}: pip install 'hydra-sim2sim[player]'")
    for option, suffixes in _SUFFIXES.items():
        if (path := getattr(args, option)) and path.suffix.lower() not in suffixes:
            raise Sim2SimError(f"--{option} takes a file that ends in {' or '.join(suffixes)}, not {short(path)}.")
        if path and (path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK)):
            raise Sim2SimError(f"Cannot write {short(path)}: name a file in a folder that exists and may be written.")
    is_headless = sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if args.viewer and (args.engine == "both" or args.video or args.plot or args.margins or args.format == "json"):
        raise Sim2SimError("--viewer shows one engine and measures nothing. Run it without the other outputs.")
    if args.viewer and is_headless:
        raise Sim2SimError("--viewer needs a display, and there is none. Use --video FILE instead.")
    if args.video and is_headless and find_library("EGL"):
        os.environ.setdefault("MUJOCO_GL", "egl")
