"""Variants of the model. An edge scores high only if it is probable under all of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from regulag.dynamics.response import Saturation
from regulag.methods.kinetic.basis_functions import TransferFunction
from regulag.timecourse import TimeCourse


@dataclass(frozen=True)
class ModelVariant:
    """One setting of the modelling choices that the data cannot identify."""

    time_constants: tuple[float, ...]  # of the default lags, in units of `time_scale`
    input_variances: tuple[float, ...]  # the grid for the latent input, relative to the noise variance
    transfer_functions: tuple[TransferFunction, ...] = (np.positive,)  # the first is the identity
    smooth_predictors: bool = False
    include_covariates: bool = False  # whether co-expression covariates and unlisted regulators compete
    hub_prior_strength: float = 10  # prior strength of a regulator's edge rate, in pseudo-targets
    pooling_weight: float = 1  # in the geometric mean over the variants
    effect_prior_sd: float = 0.6  # in standard deviations of the target, per one of the regulator
    likelihood_exponent: float = 0.7  # tempers Bayes factors at 200 points, for model misspecification


_SIGMOIDS = ((-1.5, 1, 1.5), (1.5, 1, 1.5), (0, 1, 1.3), (-0.5, 2, 1), (0.5, 2, 1))
_CONSERVATIVE = ModelVariant(
    time_constants=(0.5,),
    input_variances=(0, 1, 10),
    transfer_functions=(np.positive, *(Saturation(*parameters) for parameters in _SIGMOIDS)),
    smooth_predictors=True,
    include_covariates=True,
    hub_prior_strength=30,
    effect_prior_sd=0.9,
    pooling_weight=0.6,
)
_UNSMOOTHED = ModelVariant(
    time_constants=(0.45, 1.3),
    input_variances=(0, 1, 10),
    transfer_functions=(
        np.positive,
        Saturation(-1.4, 1, 1.5),
        Saturation(1.4, 1, 1.5),
        Saturation(0, 1.3, 1.2),
    ),
    effect_prior_sd=0.9,
)
_SIGMOIDAL = ModelVariant(
    time_constants=(0.95,),
    input_variances=(0, 0.3, 3, 30, 300),
    transfer_functions=(*_CONSERVATIVE.transfer_functions, Saturation(-2.3, 1.2, 1.5)),
    smooth_predictors=True,
    hub_prior_strength=5,
)

# A fast linear fit, used only to select the lags.
PILOT_VARIANT = ModelVariant((0.1, 1.0), input_variances=(0, 2, 20, 200), likelihood_exponent=1)


def select_variants(course: TimeCourse, *, is_immediate: bool) -> tuple[ModelVariant, ...]:
    """Return the conservative, the unsmoothed and the sigmoidal variant for `course`.

    Their lags are shorter if responses are immediate (`is_immediate`).
    """
    conservative, unsmoothed, sigmoidal = _CONSERVATIVE, _UNSMOOTHED, _SIGMOIDAL
    has_short_list = 2 * len(course.regulators) <= len(course.genes)
    if has_short_list:  # it may omit the true regulator, which only the conservative variant allows for
        conservative = replace(conservative, pooling_weight=0.9)
    if has_short_list or is_immediate:  # a list gives most edges their direction, without a lag
        conservative = replace(conservative, time_constants=(0.2,))
        unsmoothed = replace(unsmoothed, time_constants=(0.1, 0.8))
    if is_immediate:  # a longer lag than the true one inflates the coefficients
        sigmoidal = replace(sigmoidal, time_constants=(0.8,), effect_prior_sd=1)
    return conservative, unsmoothed, sigmoidal
