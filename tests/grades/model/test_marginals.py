import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from collegium.grades.model import evidence, marginals
from collegium.grades.model.marginals import Scale
from tests.grades.common import GPA

FLAT = np.array([], int), np.empty((1, 0))
SCALES = [Scale(0, 100, 1), Scale(0, 100, 0), Scale(0, 20, 0.1), Scale(1, 5, 1), GPA.scale()]


@given(st.sampled_from(SCALES), st.floats(0, 1), st.floats(0, 1), st.none() | st.integers(0, 999))
def test_any_mean_and_sd_that_the_scale_allows_are_kept(scale, place, share, seed):
    mean = np.interp([place], [0, 1], scale.marks[[0, -1]])
    least, most = scale.sd_range(mean)
    sd, shape = least + share**2 * (most - least), FLAT
    if seed is not None:
        shares = np.random.default_rng(seed).dirichlet(np.full(3, 0.3), 1).cumsum(axis=1)
        shape = np.array([1, len(scale.marks) // 2]), shares[:, :2].round(3)
    found = marginals.moments(marginals.chances(mean, sd, scale, *shape), scale.marks)
    assert np.ravel(found) == pytest.approx([mean[0], sd[0]], abs=scale.span / 5000)


@pytest.mark.parametrize(("mu", "sigma"), [(92, 14), (60, 3), (130, 25)])
def test_a_flat_shape_gives_a_truncated_normal(mu, sigma):
    scale = Scale(0, 100, 1)
    ends = (np.array(scale.ends) - mu) / sigma
    mass = np.diff(stats.truncnorm.cdf(scale.edges, *ends, mu, sigma))[None]
    found = marginals.chances(*marginals.moments(mass, scale.marks), scale, *FLAT)
    assert found == pytest.approx(mass, abs=1e-5)


def test_wide_cells_say_what_they_do_among_draws():
    rng, cells = np.random.default_rng(0), np.array([[0.2, 0.2, -0.5], [37, 37, 0.6]])
    covariances = np.array([0.5 + noise * np.eye(3) for noise in (0.5, 1.5)])
    sites, logs = evidence.observe(np.zeros(3), covariances, cells), []
    for k, covariance in enumerate(covariances):
        ability = rng.normal(size=(1_000_000, 1))
        z = 0.5**0.5 * ability + rng.normal(0, (covariance[0, 0] - 0.5) ** 0.5, (len(ability), 3))
        kept = ability[((cells[0] < z) & (z < cells[1])).all(axis=1)]
        gain = np.linalg.solve(covariance + np.diag(sites.variances[k]), np.full(3, 0.5**0.5))
        assert gain @ sites.values[k] == pytest.approx(kept.mean(), abs=4 * stats.sem(kept[:, 0]))
        assert 1 - gain.sum() * 0.5**0.5 == pytest.approx(kept.var(), rel=0.03)
        logs.append(np.log(len(kept) / len(ability)))
    assert sites.log_evidence == pytest.approx(logs, abs=0.015)
