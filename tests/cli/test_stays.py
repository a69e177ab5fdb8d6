import re

import numpy as np
import pandas as pd
import pytest

from dbscan._cli import main

from .conftest import save


def walk(step):
    """Twenty minutes at rest, twenty at 1.4 m/s and twenty at rest, with a fix every `step` s."""
    seconds = np.arange(0, 3600, step)
    metres = 1.4 * np.clip(seconds - 1200, 0, 1200)
    time = pd.Timestamp("2024-05-31") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"van": step, "time": time, "lat": metres / 111_195, "lon": 9.0})


def test_the_example_in_the_help_finds_stops_and_no_walks(command, capsysbinary):
    pd.concat([walk(2), walk(60)]).sample(frac=1, random_state=0).to_csv("gps.csv", index=False)
    with pytest.raises(SystemExit):
        main(["--help"])
    command.succeeds(re.search(r"dbscan (gps.csv .*)", capsysbinary.readouterr().out.decode())[1])
    stops = pd.read_csv("out.csv")
    assert sorted(stops["group"]) == [2, 2, 60, 60]
    assert (stops["radius"] < 60).all()
    assert stops["weight"].between(1140, 1260).all()


@pytest.mark.parametrize(
    ("times", "stay"), [("{}", "50"), ("2024-05-31 00:{:02}", "50min")], ids=["numbers", "dates"]
)
def test_a_fix_after_a_gap_or_with_no_time_is_no_stop(command, times, stay):
    fixes = [(0, 0), (9, 59), *((5, time) for time in (1, 2, 3))]
    rows = [f"{x},{times.format(time)}\n" for x, time in fixes]
    save("".join(["x,t\n", *rows, "9,\n"]))
    flags = "in.csv --eps 1 --times t --nan noise --min-stay"
    assert command.labels(f"{flags} {stay}") == [-1] * 6
    assert "a smaller --min-stay" in command.summary
    assert command.labels(f"{flags} {stay.replace('50', '3')}") == [-1, -1, 0, 0, 0, -1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min-stay 5min", "needs --times"),
        ("--times t --min-stay 5min --min-pts 3", "no --min-pts"),
        ("--times t --min-stay 5min --time-eps 600", "to both"),
        ("--times t --min-stay 0s", "out of range"),
    ],
)
def test_bad_stays(command, flags, message):
    assert message in command.fails(f"absent.csv --eps 1 {flags}")
