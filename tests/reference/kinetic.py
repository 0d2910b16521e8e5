"""The kinetic model's posterior, by enumerating every set of regulators, with dense covariances."""

from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

INTERCEPT_VARIANCE = 4.0


def enumerate_models(predictor, max_size):
    """Every set of at max_size `max_size` columns in which no regulator appears twice."""
    models = (list(c) for size in range(max_size + 1) for c in combinations(range(len(predictor)), size))
    return [model for model in models if len(set(predictor[model])) == len(model)]


def compute_log_evidence(y, columns, intercept, noise, effect_sd):
    covariance = (
        noise + effect_sd**2 * columns @ columns.T + INTERCEPT_VARIANCE * np.outer(intercept, intercept)
    )
    return multivariate_normal(cov=covariance).logpdf(y)


def compute_conditional_inclusion(y, columns, predictor, odds, noise, effect_sd, exponent, max_size):
    """Each column's posterior probability, for a known noise covariance. The last column is the intercept."""
    models = enumerate_models(predictor[:-1], max_size)
    log_likelihoods = [
        compute_log_evidence(y, columns[:, model], columns[:, -1], noise, effect_sd) for model in models
    ]
    weights = exponent * np.array(log_likelihoods) + [np.log(odds[model]).sum() for model in models]
    weights = np.exp(weights - logsumexp(weights))
    return np.array([weights[[j in model for model in models]].sum() for j in range(len(predictor) - 1)])


def build_error_covariance(times, rate, fraction, input_variance, initial_variance=4.0, correlation_time=0.6):
    """The covariance of one series' errors by definition, at the initial hyperparameters."""
    noise = fraction * np.eye(len(times)) + (1 - fraction) * np.exp(-rate * np.abs(times[:, None] - times))
    noise /= np.linalg.det(noise) ** (1 / len(times))
    response = np.zeros((len(times), len(times) - 1))
    for k, interval in enumerate(np.diff(times)):
        response[k + 1] = np.exp(-rate * interval) * response[k]
        response[k + 1, k] += 1 - np.exp(-rate * interval)
    midpoints = (times[1:] + times[:-1]) / 2
    input_covariance = (
        response @ np.exp(-np.abs(midpoints[:, None] - midpoints) / correlation_time) @ response.T
    )
    return (
        noise
        + initial_variance * np.exp(-rate * np.add.outer(times, times))
        + input_variance * input_covariance
    )


def compute_marginal_inclusion(y, candidates, odds, times, decays, fractions, input_variances, effect_sd):
    """Each regulator's probability on one series, with the error model summed and integrated out too.

    NaN in `y` is a missing value. The variance has the prior 0.1 / chi-squared(1).
    """
    observed, regulator_count = ~np.isnan(y), len(odds)
    variances = np.geomspace(1e-3, 30, 80)
    log_variance_prior = -0.5 * np.log(variances) - 0.05 / variances
    models = enumerate_models(np.arange(regulator_count), regulator_count)
    weights = np.full(len(models), -np.inf)
    for (a, rate), fraction, input_variance in product(enumerate(decays), fractions, input_variances):
        noise = build_error_covariance(times, rate, fraction, input_variance)[np.ix_(observed, observed)]
        for index, model in enumerate(models):
            columns = candidates[a][np.ix_(observed, model)].astype(float)
            covariance = (
                variances[:, None, None] * noise + effect_sd**2 * columns @ columns.T + INTERCEPT_VARIANCE
            )
            log_likelihoods = -0.5 * (
                np.linalg.slogdet(covariance)[1] + np.linalg.inv(covariance) @ y[observed] @ y[observed]
            )
            total = logsumexp(log_likelihoods + log_variance_prior) + np.log(odds[model]).sum()
            weights[index] = np.logaddexp(weights[index], total)
    weights = np.exp(weights - logsumexp(weights))
    return np.array([weights[[j in model for model in models]].sum() for j in range(regulator_count)])
