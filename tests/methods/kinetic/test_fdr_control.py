import numpy as np
import pytest

from regulag import TimeCourse
from regulag.methods.kinetic.fdr_control import DecoyScores, call_edges
from regulag.methods.kinetic.regulator_evidence import assess_regulators

GENE_COUNT = 40
COURSE = TimeCourse.build(
    np.random.default_rng(0).normal(size=(12, GENE_COUNT)),
    [f"g{j}" for j in range(GENE_COUNT)],
    np.arange(12),
)


def call_star_network(probabilities, *, surrogates=(), time_reversed=(), decoy_target=39, fdr=0.1):
    """Gene 0 regulates genes 1, 2, ... with `probabilities`. Every decoy derives from gene 1."""
    decoy_probability = np.array([*surrogates, *time_reversed], float)
    posterior = {
        "source": np.zeros(len(probabilities), int),
        "target": 1 + np.arange(len(probabilities)),
        "inclusion_probability": np.array(probabilities),
        "correlation_score": np.full(len(probabilities), 0.01),
        "discount": np.ones(len(probabilities)),
        "decoy": np.array([1] * len(surrogates) + [GENE_COUNT + 1] * len(time_reversed), int),
        "decoy_target": np.full(len(decoy_probability), decoy_target),
        "decoy_probability": decoy_probability,
    }
    null = DecoyScores.from_posterior(posterior, COURSE, np.arange(GENE_COUNT))
    return call_edges(posterior, COURSE, null, fdr, is_testable=True)


def test_call_edges_controls_the_bayesian_fdr():
    probabilities = [0.99, 0.95, 0.8, 0.7, 0.6]
    assert call_star_network(probabilities).called.tolist() == [True, True, True, False, False]
    assert call_star_network(probabilities, fdr=0.2).called.all()


def test_call_edges_bounds_the_local_fdr():
    assert call_star_network([1.0] * 30 + [0.2]).called.sum() == 30


@pytest.mark.parametrize("kind", ["surrogates", "time_reversed"])
def test_decoys_raise_the_threshold(kind):
    probabilities = [0.999] * 10 + [0.85] * 8
    assert call_star_network(probabilities).called.sum() == 18
    assert call_star_network(probabilities, **{kind: [0.86, 0.87]}).called.sum() == 10


def test_time_reversed_decoy_of_a_probable_edge_is_excluded():
    assert call_star_network([0.99], time_reversed=[0.995], decoy_target=0).called.sum() == 1
    assert call_star_network([0.99], time_reversed=[0.995], decoy_target=5).called.sum() == 0


def test_scores_shrink_by_the_excess_of_decoys():
    result = call_star_network([1.0] * 30, time_reversed=[1.0] * 25)  # (25 - 5) / (30 + 10)
    assert result.scores == pytest.approx(0.5 * 1.0 + 0.5 * 0.01)
    assert not result.called.any()
    assert "50%" in result.notes[-1]


def test_call_edges_keeps_top_scores_with_moderate_decoy_scores():
    result = call_star_network([1.0] * 15 + [0.5], surrogates=[0.55] * 16)  # (16 - 4 - 0.5) / (15.5 + 10)
    assert result.called.sum() == 15
    assert result.scores[-1] == pytest.approx(0.5 - 11.5 / 25.5 * (0.5 - 0.01))


@pytest.mark.parametrize(("decoy_sum", "expected_fdr"), [(0.5, 0.02), (3.0, 1 / 3)])
def test_regulator_fdr_is_the_larger_of_the_bayesian_and_the_decoy_rate(decoy_sum, expected_fdr):
    """Two regulators have probable edges. A third has many improbable ones, with the largest plain sum."""
    edges = {"source": np.repeat([0, 1, 2], [2, 1, 39]), "score": np.r_[0.98, 0.9, 0.98, np.full(39, 0.09)]}
    null = DecoyScores(np.zeros(0), np.zeros(0), (np.array([0.0]), np.array([decoy_sum])), 1.0)
    genes, notes = assess_regulators(edges, null, COURSE, is_testable=True)
    np.testing.assert_allclose(genes["regulator_evidence"][:3], [1.88, 0.98, 39 * 0.09 * 0.01])
    np.testing.assert_allclose(genes["regulator_fdr"][:2], expected_fdr)
    assert (genes["regulator_fdr"][2:] > 0.3).all()
    assert bool(notes) == (expected_fdr > 0.1)
