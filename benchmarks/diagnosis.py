"""Plant mistakes in the files of public policies, and count how often the diagnosis names them.

python benchmarks/diagnosis.py [--policies tuned|held-out|all|NAME...] [--share 0.2] [--shared ../shared]
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import yaml
from diagnosis_mistakes import LEGGED_LAB, MISTAKES, PAIRED, POLICY_YAML, RL_GYM, RL_SAR, UNITREE, Files, NotHere

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import table
from sim2sim_player.playing import play_session
from sim2sim_player.session import prepare

ROOT = Path(__file__).parents[1]
TUNED = {
    "rlsar-go2-himloco": ("go2/himloco/config.yaml", RL_SAR),
    "rllab-g1_23dof": ("params/deploy.yaml", UNITREE),
    "rlgym-h1": ("h1.yaml", RL_GYM),
    "playground-go1": ("policy.yaml", POLICY_YAML),
}
HELD_OUT = {
    "rlsar-go2-robot_lab": ("go2/robot_lab/config.yaml", RL_SAR),
    "leggedlab-g1": ("g1.yaml", LEGGED_LAB),
    "booster-t1": ("policy.yaml", POLICY_YAML),
    "bhl-biped": ("policy.yaml", POLICY_YAML),
}
"""No repair, weight or threshold was chosen on these."""
PAIRS = 4
FAST = (3.0, 0.0, 0.0)


def planted(shared, name, scratch):
    """Yield each case's title, its wrong keys and its session. The first two have no mistake."""
    config, keys = (TUNED | HELD_OUT)[name]

    def copy():
        folder = Path(tempfile.mkdtemp(dir=scratch)) / name
        shutil.copytree(shared / "policies" / name, folder, copy_function=shutil.copyfile)
        if keys is POLICY_YAML:
            folder.chmod(0o755)
            shutil.copyfile(ROOT / f"tests/player/public/{name}.yaml", folder / config)
        return folder

    def plant(titles):
        folder = copy()
        files = Files(folder / config, folder / "robot.xml", keys, correct.spec, f"{name} {titles}")
        try:
            for title in titles:
                MISTAKES[title][1](files)
        except NotHere:
            return None
        files.save()
        wrong = {MISTAKES[title][0] for title in titles}
        return " + ".join(titles), wrong, lambda: prepare(files.config, files.robot)

    folder = copy()
    correct = prepare(folder / config, folder / "robot.xml")
    yield "no mistake", set(), lambda: correct
    yield "no mistake, told 3 m/s", set(), lambda: prepare(folder / config, folder / "robot.xml", command=FAST)
    singles = [case for title in MISTAKES if (case := plant([title]))]
    yield from singles
    possible = [title for title, *_ in singles if title in PAIRED]
    pairs = [pair for pair in combinations(possible, 2) if MISTAKES[pair[0]][0] != MISTAKES[pair[1]][0]]
    yield from filter(None, map(plant, random.Random(name).sample(pairs, PAIRS)))


def walks_after(edits, session):
    """Make the edits in the files, and play those."""
    for edit in edits:
        file = Path(edit.place.partition(":")[0])
        if file.suffix != ".yaml":
            return False
        node = whole = yaml.safe_load(file.read_text())
        *path, last = edit.key.split(".")
        for name in path:
            node = node[name]
        node[last] = {name: node[last][name] for name in edit.value} if edit.reorders else edit.value
        file.write_text(yaml.safe_dump(whole, sort_keys=False))
    edited = prepare(file, session.robot)
    return not play_session(edited, episodes=1, seconds=4, diagnose=False).exit_code


def judge(session, wrong):
    """Play one case, and give how it ended, what the diagnosis was worth, and what it said."""
    result = play_session(session, episodes=4, seconds=6)
    kinds = {term.name: "joint_pos_rel" if term.kind == "joint_pos" else term.kind for term in session.spec.terms}
    parts = [cause.key.split(".") for cause in result.causes]
    named = {f"{kinds[key[1]]}.{key[2]}" if key[1:] else key[0] for key in parts}
    outcome = "falls" if result.falls else "does not follow" if result.exit_code else "walks"
    worth = "none" if not named else "wrong" if named - wrong else "right" if named == wrong else "one of two"
    if worth == "right" and (edits := [edit for cause in result.causes for edit in cause.edits]):
        worth = "right" if walks_after(edits, session) else "right, bad edit"
    return outcome, worth, " ".join(cause.message for cause in result.causes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--policies", nargs="+", default=["all"])
    parser.add_argument("--share", type=float, default=1.0, help="play only this share of the cases, drawn at random")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    args = parser.parse_args()
    sets = {"tuned": TUNED, "held-out": HELD_OUT, "all": TUNED | HELD_OUT}
    counts, clocks, draw = {}, [], random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for each in args.policies for name in sets.get(each, [each])):
            for title, wrong, session in planted(args.shared, name, scratch):
                if draw.random() > args.share:
                    continue
                began = time.perf_counter(), time.process_time()
                try:
                    outcome, worth, said = judge(session(), wrong)
                except Sim2SimError as error:
                    outcome, worth, said = "is refused", "none", str(error)
                spent = time.perf_counter() - began[0], time.process_time() - began[1]
                clocks += [spent] if outcome in ("falls", "does not follow") else []
                kind = ("no mistake", "one mistake", "two mistakes")[len(wrong)]
                counts.setdefault(("held out" if name in HELD_OUT else "tuned", kind, outcome), Counter())[worth] += 1
                print(f"{name}: {title}: {outcome}, {worth}, {spent[1]:.1f} s of CPU. {said[:110]}", flush=True)
    worths = ("right", "right, bad edit", "one of two", "wrong", "none")
    rows = [[*key, *(str(counts[key][worth]) for worth in worths)] for key in sorted(counts)]
    print("", *table([["policies", "planted", "it", *worths], *rows]), sep="\n")
    for title, seconds in zip(("by the clock", "of CPU"), zip(*clocks, strict=True), strict=False):
        print(
            f"A failure and its diagnosis: median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s {title}"
        )


if __name__ == "__main__":
    main()
