import pytest

from sim2sim_player.diagnosis.repair import Odds, Repair, Suspect
from sim2sim_player.diagnosis.verdict import culprit

ORIGINAL = Suspect(None, None)


def repaired(*keys, **options):
    return Suspect(None, None, tuple(Repair(key, "", {}, **options) for key in keys))


SCALE, ORDER, BOTH = repaired("action_scale"), repaired("joints"), repaired("action_scale", "joints")


@pytest.mark.parametrize(
    ("costs", "named"),
    [
        pytest.param({ORIGINAL: 3, SCALE: 0.2, ORDER: 0.35}, SCALE, id="a clear cure"),
        pytest.param({ORIGINAL: 3, SCALE: 0.5}, None, id="it only stands"),
        pytest.param({ORIGINAL: 0.3, SCALE: 0.2}, None, id="it was nearly as good before"),
        pytest.param({ORIGINAL: 3, SCALE: 0.2, ORDER: 0.205}, None, id="two keys cure alike"),
        pytest.param({ORIGINAL: 3, SCALE: 0.2, repaired("action_scale"): 0.205}, SCALE, id="two values of one key"),
        pytest.param({ORIGINAL: 3, SCALE: 0.2, repaired("kp", odds=Odds.LOOSE): 0.19}, SCALE, id="gains do as well"),
        pytest.param({ORIGINAL: 3, SCALE: 0.3, repaired("kp", only_helps=True): 0.2}, None, id="a help does better"),
        pytest.param({ORIGINAL: 3, SCALE: 0.2, BOTH: 0.19}, SCALE, id="a second repair adds little"),
        pytest.param({ORIGINAL: 3, SCALE: 0.38, BOTH: 0.15}, BOTH, id="a second repair adds much"),
    ],
)
def test_a_cause_is_named_only_if_its_repair_clearly_cures(costs, named):
    assert culprit(costs, ORIGINAL) is named
