import numpy as np
import pytest

from collegium.arrays import as_sparse
from collegium.preferences.context.cohorts import Cohort, covariance, overlap
from tests.preferences.cohorts import minority_coverage, plain_coverage


@pytest.mark.parametrize(
    ("n_items", "length", "fitted", "forecast"),
    [(30, 3, 200, 5000), (10, 9, 200, 200)],
    ids=["a cohort far larger than the fit", "lists that hold nearly every item"],
)
def test_intervals_hold_nine_in_ten(n_items, length, fitted, forecast):
    held = plain_coverage(25, n_items, length, fitted, forecast)
    assert (held.mean() > 0.9 - 3 * held.sem()).all() and (held.mean() < 0.98).all()


def test_a_group_is_spoken_for_by_its_own_share_of_the_fit():
    features = as_sparse(np.eye(3)[np.repeat([0, 1, 2], [1000, 3000, 6000])])
    fitted, spread = Cohort(features, np.ones(10_000)), covariance(features)
    for rows, share in ((slice(1000), 0.1), (slice(4000), 0.4), (slice(None, None, 10), 1)):
        group = Cohort(features[rows], np.ones(features[rows].shape[0]))
        assert overlap(group, fitted, spread) == pytest.approx(share, rel=0.01)


def test_intervals_widen_for_a_minority():
    held = minority_coverage(4)["first_choices"]
    assert held.mean() > 0.9 - 3 * (0.09 / (20 * len(held))) ** 0.5
