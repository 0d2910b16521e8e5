"""The plots of predictions, rankings of experiments and cross-validations."""

import pytest
from matplotlib.figure import Figure

import regulag as rl


def draw(plot, *arguments):
    ax = plot(*arguments, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    return ax


def get_bars(ax):
    return {
        label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }


def test_knockout_bars_omit_the_perturbed_gene_and_keep_names_verbatim(cascade_network):
    table = rl.tl.predict_knockout(cascade_network, "g0").rename(index={"g1": r"$\bad$"})
    ax = draw(rl.pl.knockout, table, 3)
    assert get_bars(ax) == table.loc[[r"$\bad$", "g2", "g3"], "change"].to_dict()
    assert ax.get_title() == "Knock-out of g0"


def test_knockout_curves_follow_the_times(cascade_network):
    table = rl.tl.predict_knockout(cascade_network, "g1", times=[1, 2, 5])
    ax = draw(rl.pl.knockout, table, 1)
    assert ax.lines[0].get_xydata().tolist() == table.loc["g3", ["time", "change"]].to_numpy().tolist()
    assert ax.get_xlabel() == "Time (h)"


def test_experiment_bars_show_the_information(cascade_network):
    table = rl.tl.rank_experiments(cascade_network)
    assert get_bars(draw(rl.pl.experiments, table, 2)) == table["information"].head(2).to_dict()


def test_validation_bars_show_the_total_errors(cascade_data):
    result = rl.tl.cross_validate(cascade_data, "clr", n_folds=2, n_jobs=1)
    expected = {name.replace("_", " "): error for name, error in result.total.iloc[:4].items()}
    assert get_bars(draw(rl.pl.validation, result)) == expected


@pytest.mark.parametrize("plot", ["knockout", "experiments", "validation"])
def test_a_network_is_rejected(cascade_network, plot):
    with pytest.raises(rl.InputError, match=r"rl\.tl\."):
        getattr(rl.pl, plot)(cascade_network)
