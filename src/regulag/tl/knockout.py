"""Predict the response of every gene to knock-outs and over-expression."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from regulag._utils.formatting import format_names, format_option
from regulag._utils.typing import Floats, Ints
from regulag._utils.validation import validate_integer, validate_number
from regulag.dynamics.integration import Perturbation, Trajectory, sample_steady_states, sample_trajectories
from regulag.dynamics.model import KineticModel
from regulag.errors import InputError
from regulag.io.networks.reader import to_network
from regulag.network import Network
from regulag.parallel.runner import SEED_COUNT
from regulag.pp.counts import NORMALIZATION_STEP, PSEUDOCOUNT
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import prepare_data

_OVEREXPRESSION_FACTOR = 2.0  # times the input's observed maximum
_RELATIVE_ERROR = 0.25  # a true change can pass the bounds of the model, which come from the observed range
_MAX_TIME_COUNT = 200
_BURN_IN_INTERVALS = 12


def predict_knockout(
    net: Any,
    genes: str | Iterable[str] = (),
    *,
    overexpress: str | Iterable[str] = (),
    times: float | Iterable[float] | None = None,
    series: str | None = None,
    data: Any = None,
    interval: float = 0.9,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Predict how each gene changes when regulators are knocked out or over-expressed.

    By default the result is the change at steady state, from the mean state at the first time of the series.
    In a network with inferred activities, it is the change from the mean state over all times.

    Args:
        net: A network of the method `kinetic`, or its file.
        genes: The regulators to knock out, together.
        overexpress: The regulators to hold at twice their highest observed level.
        times: Predict the changes at these times after the perturbation starts.
        series: Predict how a mutant strain differs from this series of `data`, at each of its times.
        data: The data that `net` was inferred from. Only `series` requires it.
        interval: The intended probability that one measurement of a change lies between the bounds.
        seed: The seed of the draws of edges and weights.
        **options: Keywords of `rl.infer` that replace those recorded in `net` when `data` is prepared.

    Returns:
        A row per gene, largest change first, on the scale of the prepared values (log2 for raw counts). With
        `times` or `series`, each gene has a row per `time`.

        - `change`: the expected change.
        - `lower`, `upper`: the interval. It includes the noise of one measurement.
        - `baseline`: the unperturbed level.
        - `perturbed`: whether the gene is in `genes` or `overexpress`.

    Raises:
        InputError: `net` stores no fitted model, or a gene is not one of its candidate regulators.
    """
    net = to_network(net)
    model = KineticModel.from_network(net)
    interval = validate_number("interval", interval, 0.1, 0.99)
    rng = np.random.default_rng(validate_integer("seed", seed, 0, SEED_COUNT - 1))
    if (series is None) != (data is None) or (series is not None and times is not None):
        raise InputError("For a trajectory, set either times, or both series and data.")
    if options and data is None:
        raise InputError(f"predict_knockout accepts {format_names(options)} only together with data.")
    knocked_out, overexpressed = (_find_regulators(net, model, names) for names in (genes, overexpress))
    if len(both := np.intersect1d(knocked_out, overexpressed)):
        raise InputError(f"{format_names(model.genes[both])} is in both genes and overexpress. Remove one.")
    if not len(perturbed := np.r_[knocked_out, overexpressed]):
        raise InputError("genes and overexpress are both empty. Name at least one regulator.")

    zero_level = np.log2(PSEUDOCOUNT) if NORMALIZATION_STEP in net.info.get("preparation", ()) else 0.0
    if zero_level:
        # Batch correction can move a value below that of a zero count.
        model = replace(model, lower=np.maximum(model.lower, np.minimum(zero_level, model.baseline)))
    lowest_inputs = np.where(model.uses_activity, 0, model.scale_inputs(model.lower))
    highest_inputs = _OVEREXPRESSION_FACTOR * model.scale_inputs(model.input_upper)
    perturbation = Perturbation(perturbed, np.r_[lowest_inputs[knocked_out], highest_inputs[overexpressed]])
    if series is not None:
        reference = _read_series(net, model, data, str(series), options)
        draws = _sample_mutant_strain(model, perturbation, reference, rng)
    elif times is not None:
        reference = Trajectory.from_baseline(model, _validate_times(times))
        from_zero = Trajectory.from_baseline(model, np.union1d(0, reference.times))
        draws = sample_trajectories(model, perturbation, from_zero, rng, int(reference.times[0] > 0))
    else:
        reference = Trajectory.from_baseline(model, np.zeros(1))
        draws = sample_steady_states(model, perturbation, rng)[:, None]
    imposed_levels = np.minimum(model.lower, zero_level)
    imposed_levels[overexpressed] = (model.lower + _OVEREXPRESSION_FACTOR * (model.upper - model.lower))[
        overexpressed
    ]
    draws[..., perturbed] = (imposed_levels - reference.levels)[:, perturbed]

    table = _summarize_draws(model, draws, reference, perturbed, interval)
    table = table.drop(columns="time") if series is None and times is None else table
    table.attrs = {
        "knocked_out": list(model.genes[knocked_out]),
        "overexpressed": list(model.genes[overexpressed]),
        "interval": interval,
        "time_unit": net.time_unit,
    }
    return table


def _find_regulators(net: Network, model: KineticModel, names: Any) -> Ints:
    names = [names] if np.isscalar(names) else [] if names is None else list(names)
    names = net.checked_genes(names) if names else []
    regulators = model.genes[model.is_regulator]
    if invalid := [name for name in names if name not in regulators]:
        raise InputError(
            f"{format_names(invalid)} was not a candidate regulator, so the model has no edges from it. "
            f"Check that it varies, and rerun infer with it in {format_option('regulators')}."
        )
    return model.genes.get_indexer(pd.Index(names))


def _validate_times(times: Any) -> Floats:
    values = np.unique(
        [validate_number("times", time, 0) for time in ([times] if np.isscalar(times) else times)]
    )
    if not 0 < len(values) <= _MAX_TIME_COUNT or values[-1] == 0:
        raise InputError(f"times must have 1 to {_MAX_TIME_COUNT} values, of which one is above 0.")
    return values


def _read_series(
    net: Network, model: KineticModel, data: Any, series: str, options: dict[str, Any]
) -> Trajectory:
    data_options, latent = DataOptions.from_network(net, **options), model.genes[model.uses_activity]
    course = prepare_data(data, data_options if len(latent) else data_options.without_prior()).course
    if not latent.isin(course.prior.regulators if course.prior else []).all():
        raise InputError(f"The activities of {format_names(latent)} require the prior of net. Set prior.")
    course = course.add_unmeasured_regulators()
    if series not in course.series_names:
        raise InputError(
            f"series must be one of {format_names(sorted(course.series_names), 20)}, and is {series!r}."
        )
    if len(missing := model.genes.difference(pd.Index(course.genes))):
        raise InputError(
            f"data lacks the genes {format_names(missing)}. Pass the data that net was inferred from."
        )
    points = course.series_rows[course.series_names.index(series)]
    columns = pd.Index(course.genes).get_indexer(model.genes)
    course = replace(course, latent_regulators=columns[model.uses_activity])
    inputs = course.values.copy()
    inputs[:, course.regulators] = course.regulator_values
    levels, inputs = (values[points][:, columns] for values in (course.values, inputs))
    return Trajectory(course.times[points], levels, model.scale_inputs(inputs))


def _sample_mutant_strain(
    model: KineticModel, perturbation: Perturbation, reference: Trajectory, rng: np.random.Generator
) -> Floats:
    """Start the perturbation long before the series, so that the strain is at steady state at its start."""
    response_time = 1 / np.nanmin(model.decay) + model.delay.max(initial=0)
    burn_in = reference.times[0] - response_time * np.arange(_BURN_IN_INTERVALS, 0, -1)
    rows = np.maximum(np.arange(-_BURN_IN_INTERVALS, len(reference.times)), 0)
    extended = Trajectory(np.r_[burn_in, reference.times], reference.levels[rows], reference.inputs[rows])
    return sample_trajectories(model, perturbation, extended, rng, _BURN_IN_INTERVALS)


def _summarize_draws(
    model: KineticModel, draws: Floats, reference: Trajectory, perturbed: Ints, interval: float
) -> pd.DataFrame:
    """Reduce `draws` (draws by times by genes) to the result table."""
    is_perturbed = np.isin(np.arange(len(model.genes)), perturbed)
    change = draws.mean(axis=0, dtype=float)
    # The draws are in random order, so fixed quantiles of the error serve as independent samples of it.
    deviates = ndtri((np.arange(len(draws)) + 0.5) / len(draws))
    levels, bounds = [(1 - interval) / 2, (1 + interval) / 2], []
    for changes in draws.swapaxes(0, 1):
        error_std = np.where(is_perturbed, 0, np.hypot(model.noise_std, _RELATIVE_ERROR * changes))
        bounds.append(np.quantile(changes + deviates[:, None] * error_std, levels, axis=0))
    lower, upper = np.stack(bounds, axis=1)
    columns = {
        "time": reference.times[:, None],
        "change": change,
        "lower": np.minimum(lower, change),
        "upper": np.maximum(upper, change),
        "baseline": reference.levels,
        "perturbed": is_perturbed,
    }
    order = np.argsort(-np.abs(change).max(axis=0), kind="stable")
    order = order[((model.is_target | is_perturbed) & ~np.isnan(model.baseline))[order]]
    return pd.DataFrame(
        {name: np.broadcast_to(values, change.shape).T[order].ravel() for name, values in columns.items()},
        index=pd.Index(model.genes[order].repeat(len(reference.times)), name="gene"),
    )
