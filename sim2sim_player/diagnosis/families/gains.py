"""The joints are driven with other gains than in training.

Other gains make up for many mistakes, so a small change only ever helps. A large one must beat every other repair.
"""

from collections.abc import Iterator

from sim2sim_player.diagnosis.edits import listed_by_motor
from sim2sim_player.diagnosis.repair import GAINS, Odds, Repair, Suspect

_TITLES = {("kp",): "The stiffness kp is", ("kd",): "The damping kd is", ("kp", "kd"): "The gains kp and kd are"}
_FACTORS = (0.1, 0.2, 1 / 3, 0.5, 2, 3, 5, 10)


def repairs(suspect: Suspect) -> Iterator[Repair]:
    """Give the gains exchanged, read in the policy's order, as the model has them, and turned up and down."""
    kp, kd = suspect.column("kp"), suspect.column("kd")
    if None in (*kp.values(), *kd.values()):
        return
    if sum(kd.values()) > sum(kp.values()):
        yield Repair("kp", "The gains kp and kd are swapped", suspect.setting("kp", kd) | suspect.setting("kd", kp))
    listed = {} if suspect.repairs else {name: listed_by_motor(suspect.source, name) for name in GAINS}
    if listed and all(len(values) > len(kp) for values in listed.values()):  # With no spare motor, it is a reordering.
        words = "The gains kp and kd are listed in the wrong order: the policy's, where the file needs the motors'"
        yield Repair("kp", words, {name: values[: len(kp)] for name, values in listed.items()})
    own = {name: [getattr(suspect.robot.stated[joint], name) for joint in kp] for name in ("kp", "kd")}
    for fields, title in _TITLES.items():
        if None not in own["kp"]:
            words = f"{title} wrong: the policy needs the model's own"
            yield Repair(fields[0], words, {name: own[name] for name in fields})
        for factor in _FACTORS:
            changes = {key: value for name in fields for key, value in suspect.scaling(name, factor).items()}
            words = f"{title} too {'low' if factor > 1 else 'high'} for this model"
            yield Repair(fields[0], words, changes, Odds.LOOSE, only_helps=0.5 <= factor <= 2)
    if not any(kd.values()):
        for share in (0.02, 0.05):
            changes = suspect.setting("kd", {joint: round(share * each, 3) for joint, each in kp.items()})
            yield Repair("kd", "The damping kd is missing", changes)
