"""R's methods through `rl.infer`, against the same packages called directly and their reference outputs."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.r import methods
from tests.designs import simulate_autocorrelated
from tests.shared import shared

CALLS = {
    "minet::aracne": "minet::aracne(minet::build.mim(x))",
    "parmigene::aracne.a": "parmigene::aracne.a(parmigene::knnmi.all(t(x)))",
    "parmigene::clr": "parmigene::clr(parmigene::knnmi.all(t(x)))",
    "bnlearn::iamb": "a <- bnlearn::amat(bnlearn::iamb(as.data.frame(x))); a / pmax(a + t(a), 1)",
    "bnlearn::gs": "a <- bnlearn::amat(bnlearn::gs(as.data.frame(x))); a / pmax(a + t(a), 1)",
}
FAST_PARAMETERS = {name: {} for name in CALLS} | {"GENIE3::GENIE3": {"n_trees": 20}}


@pytest.fixture
def method(request, require_package):
    require_package(request.param.partition("::")[0])
    return request.param


@pytest.fixture(scope="module")
def collider():
    """g0 and g1 drive g2, which drives g3. g4 is independent."""
    values = np.random.default_rng(0).normal(size=(200, 5))
    values[:, 2] += values[:, 0] - values[:, 1]
    values[:, 3] += values[:, 2]
    return ad.AnnData(values, var=pd.DataFrame(index=[f"g{j}" for j in range(5)]))


def to_weight_matrix(net, genes):
    table = net.edges.pivot(index="source", columns="target", values="score")
    return table.reindex(index=genes, columns=genes).fillna(0).to_numpy()


def load_dream4(number):
    (path,) = shared("data").rglob(f"insilico_size10_{number}_timeseries.tsv")
    table = pd.read_csv(path, sep="\t").drop(columns="Time")
    return ad.AnnData(table.to_numpy(), var=pd.DataFrame(index=table.columns))


def load_reference_scores(tool, number):
    (path,) = shared(f"reference/{tool}").glob(f"dream4_10_{number}.*")
    return pd.read_csv(path, sep="\t", index_col=0).to_numpy()


@pytest.mark.parametrize("method", CALLS, indirect=True)
def test_scores_match_the_direct_r_call(method, collider, r):
    expected = r(f"colnames(x) <- letters[1:5]; {CALLS[method]}", x=collider.X)
    np.fill_diagonal(expected, 0)
    assert expected.any()
    np.testing.assert_allclose(
        to_weight_matrix(rl.infer(collider, method), collider.var_names), expected, atol=1e-9
    )


@pytest.mark.parametrize("method", ["bnlearn::iamb", "bnlearn::gs"], indirect=True)
def test_arcs_point_from_regulator_to_target(method, collider):
    called = rl.infer(collider, method, alpha=0.001).called
    actual = set(zip(called["source"], called["target"], called["sign"], strict=True))
    assert actual == {("g0", "g2", 1), ("g1", "g2", -1), ("g2", "g3", 1)}


@pytest.mark.parametrize("method", FAST_PARAMETERS, indirect=True)
def test_scores_are_invariant_to_order_and_gene_names(method, collider, r):
    special_names = ['"); ran <<- TRUE; ("', "[a|b]", "NA", "1-Mar", "\N{GREEK SMALL LETTER ALPHA} `x`"]
    shuffled = collider[::-1, ::-1].copy()
    shuffled.var_names = special_names[::-1]
    expected = to_weight_matrix(rl.infer(collider, method, **FAST_PARAMETERS[method]), collider.var_names)
    np.testing.assert_array_equal(
        to_weight_matrix(rl.infer(shuffled, method, **FAST_PARAMETERS[method]), special_names), expected
    )
    assert not r("exists('ran')")


@pytest.mark.parametrize("method", FAST_PARAMETERS, indirect=True)
def test_only_candidates_are_listed(method, collider):
    net = rl.infer(
        collider, method, regulators=["g1", "g2", "g4"], targets=["g3", "g4"], **FAST_PARAMETERS[method]
    )
    pairs = list(zip(net.edges["source"], net.edges["target"], strict=True))
    assert pairs[0] == ("g2", "g3")
    assert sorted(pairs) == [("g1", "g3"), ("g1", "g4"), ("g2", "g3"), ("g2", "g4"), ("g4", "g3")]


@pytest.mark.parametrize("method", ["GENIE3::GENIE3", "parmigene::clr"], indirect=True)
def test_tied_values_are_reproducible_and_preserve_r_rng_state(method, collider, r):
    tied = ad.AnnData(collider.X.round() / 3, var=collider.var)
    expected = r("set.seed(1); runif(1)")
    r("set.seed(1)")
    first = rl.infer(tied, method, **FAST_PARAMETERS[method])
    assert r("runif(1)") == expected
    assert rl.infer(tied, method, **FAST_PARAMETERS[method]) == first


@pytest.mark.parametrize("method", ["parmigene::aracne.a"], indirect=True)
def test_independent_genes_with_ties_share_no_information(method):
    values = np.random.default_rng(0).normal(size=(400, 16)).round() / 3
    data = ad.AnnData(values, var=pd.DataFrame(index=[f"g{j}" for j in range(16)]))
    assert rl.infer(data, method).edges["score"].max() < 0.2


@pytest.mark.parametrize("method", ["GENIE3::GENIE3"], indirect=True)
def test_genie3_rejects_a_single_regulator(method, collider):
    with pytest.raises(rl.InputError, match="at least 2 potential regulators"):
        rl.infer(collider, method, regulators=["g2"])


@pytest.mark.parametrize("method", ["minet::aracne"], indirect=True)
@pytest.mark.parametrize("number", range(1, 6))
def test_minet_gives_its_reference_output(method, number):
    data = load_dream4(number)
    actual = to_weight_matrix(rl.infer(data, method), data.var_names)
    np.testing.assert_allclose(actual, load_reference_scores("minet_aracne_spearman", number), atol=1e-9)


@pytest.mark.parametrize("method", ["GENIE3::GENIE3"], indirect=True)
def test_genie3_matches_its_reference_output_within_sampling_error(method):
    data = load_dream4(1)
    np.testing.assert_allclose(
        to_weight_matrix(rl.infer(data, method), data.var_names),
        load_reference_scores("genie3", 1),
        atol=0.03,
    )


def test_comparison_continues_after_an_r_error(collider, require_package):
    require_package("parmigene")
    comparison = rl.compare(collider, {"few": "parmigene::clr", "many": ("parmigene::clr", {"k": 500})})
    assert list(comparison.networks) == ["few"]
    assert "parmigene raised an error" in comparison.failures["many"]


def test_gene_limit_is_checked_before_calling_r():
    with pytest.raises(rl.InputError, match="at most 5,000 genes; the data has 5,001"):
        rl.infer(simulate_autocorrelated(1, 6, n_genes=methods.MAX_GENES + 1), "minet::aracne")
