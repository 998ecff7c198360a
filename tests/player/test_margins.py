import json

import pytest

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player import find_margins, margins, play
from sim2sim_player.cli import main


def test_margins_tell_following_from_staying_up_and_from_falling(go2, tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    ladders = {"pushes": ("push", "{:g} m/s", (0.1, 6)), "less friction": ("friction", "x{:g}", (0.9, 0.02))}
    monkeypatch.setattr(margins, "LADDERS", ladders)
    arguments = [str(go2[0]), "--robot", str(go2[1]), "--margins", "--episodes", "2", "--seconds", "4"]

    assert main([*arguments, "--format", "json", "--plot", str(tmp_path / "margins.svg")]) == 0

    found = json.loads(capsys.readouterr().out)["margins"]
    assert [found["pushes"][key] for key in ("follows_to", "stays_up_to", "falls_at")] == [0.1, 0.1, 6]
    assert found["less friction"]["follows_to"] == 0.9
    assert "6 m/s" in (tmp_path / "margins.svg").read_text()


@pytest.mark.slow
def test_every_ladder_ends_where_the_example_no_longer_follows_or_says_so(go2):
    found = find_margins(play(*go2, episodes=1, seconds=4), episodes=1, seconds=4)

    for name in ("less friction", "more mass", "lower kp", "delay", "pushes"):
        first, *_, last = found.margins[name].traces.values()
        assert (first.passed, last.passed) == (True, False), name
        assert name in str(found)


def test_a_policy_that_falls_has_no_margins(go2):
    with pytest.raises(Sim2SimError, match="It falls in 1 of 1"):
        find_margins(play(*go2, overrides={"action_scale": 2}, episodes=1, diagnose=False))
