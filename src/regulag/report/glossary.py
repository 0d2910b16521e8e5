"""Titles and definitions of the columns and estimates that the report shows."""

from regulag.network import Network
from regulag.network.regulator_ranking import describe_evidence

_TERMS = {
    "called": (
        "Called",
        "The edge passed the method's threshold, and so is part of the final network. The other edges are "
        "ranked candidates without enough support.",
    ),
    "sign": ("Sign", "Whether the target rises with the regulator (activates) or falls (represses)."),
    "delay": (
        "Delay",
        "The time by which the target follows the regulator, with its interval if there is one. \u2264 marks "
        "a delay that is too short for the sampling to resolve. For a regulator, the median over its edges.",
    ),
    "effect": (
        "Effect",
        "How far the target's steady-state level moves, in standard deviations, when the regulator moves by "
        "one standard deviation, if the edge is real.",
    ),
    "prior_status": (
        "Prior",
        "Whether the edge is in the prior network. Supported: known and called. Opposite sign: known and "
        "called, with the other sign. Not called: known, but this experiment does not show it, which is no "
        "evidence against it. New: called, and not in the prior.",
    ),
    "in_reference": ("In reference", "The reference network lists this edge."),
    "stability": ("Stability", "The fraction of refits, each on a part of the data, that call the edge."),
    "votes": ("Votes", "The number of networks in the consensus that call the edge."),
    "mic": ("MIC", "The maximal information coefficient of the two genes, from 0 (independent) to 1."),
    "orientation": ("Orientation", "MICRAT's evidence for this direction, less that for the reverse edge."),
    "clique": ("In clique", "The pair passed both filters of DBNCS."),
    "ro_term": ("Regression", "The size of the regulator's coefficient in a sparse regression, at most 1."),
    "mi_term": ("Dependence", "The information that the two genes share, as a correlation."),
    "trs_term": ("Co-change", "How often the two genes change together at the delay."),
    "knockout_term": ("Knock-out", "How clearly the target moved in the regulator's knock-out, from 0 to 1."),
    "order": ("Order", "The number of other genes that the last independence test conditioned on."),
    "coefficient": ("Coefficient", "The regulator's coefficient in the final sparse regression."),
    "information": ("Information", "The mutual information of the two genes, in nats."),
    "fdr": (
        "FDR",
        "False discovery rate: the expected fraction of false findings among those that are at least this "
        "strong. 0.1 or less is the usual threshold.",
    ),
    "activity": (
        "Activity",
        "How strongly a regulator acts, estimated from the expression of its known targets. It can change "
        "while the regulator's own mRNA does not. Compare it across times and series, not across regulators.",
    ),
    "direction": ("Direction", "Whether the regulator's activity rises or falls."),
    "onset": (
        "Onset",
        "For a regulator's activity, the interpolated time at which the change reaches half of its peak. "
        "For a difference between conditions, the first sampled time that shows it.",
    ),
    "peak_time": ("Peak", "The sampled time at which the change is largest."),
    "n_prior_targets": ("Known targets", "The regulator's targets in the prior that were measured."),
    "n_called": ("Called targets", "The regulator's called edges."),
    "n_activated": ("Activated", "The called targets that rise with the regulator."),
    "n_repressed": ("Repressed", "The called targets that fall as the regulator rises."),
    "difference": (
        "Difference",
        "The tested condition less the reference, at the peak. For counts, a log2 fold change.",
    ),
    "basis": ("Tested on", "Whether the test compares the regulator's activity or its own expression."),
    "pvalue": ("P-value", "The probability of a difference this large if the profiles were the same."),
    "change": (
        "Predicted change",
        "The model's prediction, on the scale of the prepared values. The bounds reflect the uncertainty of "
        "the fitted model, not the regulation that it lacks.",
    ),
    "gain": (
        "Gain",
        "The fraction of the best baseline's squared error on held-out data that the network removes. At 0 "
        "or below, the network predicts no better than a baseline without regulators.",
    ),
    "network": ("Network", "Root mean squared error of the network's predictions of held-out data."),
    "no_regulators": ("No regulators", "The error of the same model without any edge."),
    "persistence": ("Persistence", "The error of predicting that a gene keeps its previous value."),
    "mean_profile": ("Mean profile", "The error of predicting the mean of the training data."),
    "aupr": (
        "AUPR",
        "The area under the precision-recall curve. A random ranking scores the fraction of pairs that are "
        "true, shown as chance, and a perfect one scores 1.",
    ),
    "auroc": ("AUROC", "The probability that a true edge outranks a false one. Chance is 0.5."),
}
_TITLES = {
    "top_targets": "Best targets",
    "n_targets": "Targets",
    "expression_effect": "Difference in own expression",
    "expression_fdr": "FDR of own expression",
    "lower": "Lower bound",
    "upper": "Upper bound",
    "baseline": "Unperturbed level",
    "n_predictions": "Predictions",
    "doubt": "Weight of plain correlation in the scores, raised when decoy regulators score well",
    "edges_by_model": "Edges that pass the false discovery rate by the model's probabilities",
    "edges_by_null": "Edges that pass the false discovery rate by the decoy regulators",
    "square_root": "Square root of the values taken",
    "scale": "Transformation of the values",
    "coexpression_share": "Fraction of the evidence that goes to co-expression, not to regulators",
    "similarity_weight": "Weight of co-expression in the scores",
    "prior_weight": "Weight of the prior's regulons in the scores",
    "prior_false_fraction": "Estimated fraction of the prior's edges that do not act in this data",
    "theta": "Threshold for joining two genes",
    "theta0": "Smallest regression coefficient kept",
    "skeleton": "Dependence measured at",
    "max_lag": "Longest lag tried, in sampling intervals",
    "n_joined": "Pairs joined before pruning",
    "n_kept": "Pairs kept after pruning",
    "correlation_cut": "Correlation threshold",
    "n_trees": "Trees per target",
}


def build_glossary(net: Network) -> dict[str, tuple[str, str]]:
    """Map each term to its title and its definition for the method of `net`."""
    score = (
        "The estimated probability that the edge is real, from 0 to 1. Where the time course cannot tell "
        "regulators apart, it is blended with co-expression."
        if net.method == "kinetic"
        else "The method's measure of support for the edge. It orders the edges, and is not a probability."
    )
    evidence = f"The quantity that orders the regulators: {describe_evidence(net)}."
    return {"score": ("Score", score), "evidence": ("Evidence", evidence)} | _TERMS


def get_title(key: str) -> str:
    """Return the readable name of the column or estimate `key`."""
    return _TERMS[key][0] if key in _TERMS else _TITLES.get(key, key.replace("_", " ").capitalize())
