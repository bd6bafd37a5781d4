import numpy as np
import pandas as pd
import pytest

from collegium import InputError, preferences
from tests.preferences.judging import cohort

COUNT = 200
COURSES = pd.DataFrame(
    {"code": [f"c{k}" for k in range(COUNT)], "name": [f"Course n{k}" for k in range(COUNT)]}
)


def learn(lists, **options):
    return preferences.learn(
        lists, choices="pref*", model="plackett-luce", **{"items": COURSES} | options
    )


def years(drift, count=3, seed=0):
    rng = np.random.default_rng(seed)
    strengths = rng.normal(0, 0.5, COUNT) + rng.normal(0, drift, (count, COUNT)).cumsum(axis=0)
    return [cohort(rng, one, 20_000) for one in strengths]


def test_intervals_allow_for_drift_by_default_and_for_none_when_told():
    error = 4 * (0.09 / COUNT) ** 0.5
    for drift, options in ((0.17, {}), (0, {"drift": 0})):
        now, then = years(drift, 2)
        held = preferences.demand(learn(now), then, choices="pref*", **options).coverage
        assert all(abs(share - 0.9) < error for share in held.values())
    now, then = years(0.17, 2)
    assert preferences.demand(learn(now), then, choices="pref*", drift=0).coverage["mentions"] < 0.7


def test_earlier_years_set_the_drift_in_any_order(tmp_path):
    *earlier, now, then = years(0.4, 6)
    fit = learn(now, earlier=earlier, save=tmp_path / "fit")
    assert all(0.33 < one < 0.43 for one in fit.to_dict()["drift"].values())
    assert learn(now, earlier=earlier[::-1]).summary.yearly == fit.summary.yearly
    assert preferences.demand(tmp_path / "fit", then, choices="pref*").coverage["mentions"] > 0.8
    calm = years(0)
    assert learn(calm[0], earlier=calm[1:]).to_dict()["drift"]["mentions"] < 0.1
    for other, message in ((now, "same lists as another year"), ("x" + now, "has other items")):
        with pytest.raises(InputError, match=message):
            learn(now, earlier=other)


def test_next_years_courses():
    rng = np.random.default_rng(0)
    courses = COURSES.assign(
        seats=rng.integers(20, 200, COUNT), town=np.tile(["Ay", "Bee"], COUNT // 2)
    )
    strengths = np.log(courses["seats"]) + (courses["town"] == "Bee") + rng.normal(0, 0.2, COUNT)
    fit = learn(cohort(rng, strengths.to_numpy(), 20_000), items=courses)
    before = preferences.demand(fit).table.set_index("item")
    following = courses.drop(0).replace({"code": {"c1": "renumbered"}})
    following.loc[2, "seats"] *= 2
    added = pd.DataFrame(
        {"code": ["x", "y"], "name": ["Law", "Art"], "seats": 100, "town": ["Ay", "Bee"]}
    )
    result = preferences.demand(fit, items=pd.concat([following, added]))
    after = result.table.set_index("item")
    assert after.index[after["new"]].sort_values().tolist() == ["renumbered", "x", "y"]
    assert set(result.moves["closed"]) == {"c0"} and not {"c0", "c1"} & {
        *after.index,
        *result.rivals["rival"],
    }
    firsts, was = after["first_choices"], before["first_choices"]
    assert firsts.sum() == pytest.approx(20_000)
    assert firsts["c2"] / was["c2"] > 1.05 * firsts["c3"] / was["c3"]
    assert firsts["renumbered"] == pytest.approx(was["c1"], rel=0.15)
    for code, log_strength in (("x", np.log(100)), ("y", np.log(100) + 1)):
        truth = 20_000 * np.exp(log_strength) / np.exp(strengths).sum()
        assert firsts[code] == pytest.approx(truth, rel=0.25)
    width = (after["mentions_90_high"] - after["mentions_90_low"]) / after["mentions"]
    assert width["y"] > 1.5 * width.median()
    shut = preferences.demand(
        fit,
        items=following.assign(seats=following["seats"] * (following.index != 5)),
        close="renumbered",
    )
    assert set(shut.moves["closed"]) == {"c0", "c1", "c5"} and len(shut.table) == COUNT - 3
    with pytest.raises(InputError, match="codes to other courses"):
        preferences.demand(fit, items=courses.assign(code=np.roll(courses["code"], 1)))
    with pytest.raises(InputError, match="must hold the fit's codes"):
        preferences.demand(fit, items=added)


def test_the_most_wanted_courses_are_not_pulled_down():
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        strengths = np.sort(rng.normal(0, 1.1, COUNT))
        table = preferences.demand(learn(cohort(rng, strengths, 600))).table.set_index("item")
        truth = 600 * np.exp(strengths[-5:]).sum() / np.exp(strengths).sum()
        ratios.append(table["first_choices"][COURSES["code"][-5:]].sum() / truth)
    assert abs(np.mean(ratios) - 1) < 4 * np.std(ratios) / len(ratios) ** 0.5
