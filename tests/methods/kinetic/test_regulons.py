from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import regulag as rl
from regulag.methods.kinetic.regulon_features import RegulonFeatures
from regulag.methods.kinetic.similarity import GeneEmbedding
from regulag.parallel import Runner
from regulag.prepare.stages import prepare

PAIR = ["source", "target"]
REGULATORS = [f"G{number}" for number in range(1, 11)]


@pytest.fixture(scope="module")
def inferred():
    options = {"n_series": 5, "times": 8, "noise": 0.15, "prior_wrong": 0.5, "prior_missing": 0.25}
    adata, truth = rl.simulate(500, n_latent_regulators=10, seed=11, **options)
    adata.X = np.log2(adata.X)
    data = adata[:, 10:].copy()  # no regulator is measured
    return data, truth.edges, rl.infer(data, prior=data.uns["prior"], regulators=REGULATORS)


def test_calls_keep_their_error_rate_with_half_of_the_prior_wrong(inferred):
    _, truth, net = inferred
    for in_prior, min_count in ((True, 100), (False, 15)):
        called = net.called[net.called["in_prior"] == in_prior]
        true_calls = called.merge(truth, on=PAIR)
        assert len(true_calls) >= max(min_count, 0.85 * len(called))
        assert (true_calls["sign_x"] == true_calls["sign_y"]).mean() > 0.95


def test_every_prior_edge_is_listed_and_marked(inferred):
    data, _, net = inferred
    prior = data.uns["prior"].query("target in @data.var_names")
    marked = net.edges[net.edges["in_prior"]].merge(prior, on=PAIR, how="outer")
    assert (marked["prior_sign"] == marked["sign_y"]).all()


def test_unmeasured_regulators_are_ranked_by_activity(inferred):
    data, _, net = inferred
    table, expected = net.regulators(), rl.tl.estimate_activity(data, data.uns["prior"]).var
    assert list(table.index[:3]) == list(expected.index[:3])
    np.testing.assert_allclose(table["onset"], expected.loc[table.index, "onset"])
    assert set(REGULATORS) <= set(net.genes)


def test_reversed_prior_sign_is_visible(inferred):
    data, _, net = inferred
    edge, prior = net.called.query("in_prior").iloc[0], data.uns["prior"].copy()
    prior.loc[(prior[PAIR] == edge[PAIR]).all(axis=1), "sign"] *= -1
    row = rl.infer(data, prior=prior, regulators=REGULATORS).edges.set_index(PAIR).loc[tuple(edge[PAIR])]
    assert row["contradicts_prior"] and row["sign"] == edge["sign"]


def test_features_do_not_use_the_prior_edges_of_their_gene(inferred):
    data = inferred[0]
    course = prepare(data, prior=data.uns["prior"]).course
    embedding, prior = GeneEmbedding.from_time_course(course, Runner()), course.prior
    gene = prior.target[:1]
    moved = replace(prior, source=np.where(prior.target == gene, (prior.source + 1) % 10, prior.source))
    before, after = (
        RegulonFeatures.fit(course, item, embedding).compute_inputs(gene) for item in (prior, moved)
    )
    assert not np.array_equal(before["label"], after["label"])
    for name in ("rate", "narrow", "broad", "shrunk", "template"):
        np.testing.assert_allclose(before[name], after[name], atol=2e-3, err_msg=name)


def test_shuffled_prior_changes_no_score_or_call():
    adata, truth = rl.simulate(30, n_series=4, times=12, seed=2)
    rng = np.random.default_rng(0)
    prior = pd.DataFrame(
        {"source": rng.choice(truth.edges["source"], 80), "target": rng.choice(adata.var_names, 80)}
    )
    plain, guided = (rl.infer(adata, prior=item, effort=0.2) for item in (None, prior.drop_duplicates()))
    assert guided.info["fitted"]["prior_weight"] == 0
    pd.testing.assert_frame_equal(plain.edges, guided.edges[plain.edges.columns])


def test_known_edges_improve_the_ranking_of_the_others_when_mrna_drives_regulation():
    adata, truth = rl.simulate(60, n_series=3, times=10, seed=4)
    known = truth.edges.sample(frac=0.5, random_state=0)[PAIR]
    scores = []
    for prior in (None, known):
        edges = rl.infer(adata, prior=prior, effort=0.3).edges.set_index(PAIR)
        edges = edges[~edges.index.isin(pd.MultiIndex.from_frame(known))]
        scores.append(
            average_precision_score(
                edges.index.isin(pd.MultiIndex.from_frame(truth.edges[PAIR])), edges["score"]
            )
        )
    assert scores[1] > scores[0]
