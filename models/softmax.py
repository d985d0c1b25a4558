"""Fits a linear model that chooses among alternatives: files for a report, classes for a label, earlier reports.

scikit-learn has no such listwise fit, with lists of any length, several right answers and a penalty around a prior.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Array

HELD = 1e4  # an L2 penalty that keeps a weight as it is


def fit(
    features: list[Array],
    right: list[Array],
    prior: Array,
    l2_penalty: float | Array,
    weights: Array | None = None,
    positive: Sequence[bool] = (),
) -> Array:
    """Returns the weights that maximise the chance of choosing a right alternative, held near `prior` by an L2 penalty.

    Each case has an array of alternatives by features, and one that marks the right alternatives. A case without any
    teaches nothing. A feature marked `positive` is evidence that can never count against an alternative.
    """
    from scipy.optimize import minimize

    cases = [case for case, marks in enumerate(right) if marks.any()]
    if not cases:
        return prior
    rows = np.concatenate([features[case] for case in cases]).astype(np.float32)
    marks = np.concatenate([right[case] for case in cases])
    sizes = np.array([len(right[case]) for case in cases])
    starts = np.cumsum(sizes) - sizes  # each case's first row
    weight = np.ones(len(cases)) if weights is None else weights[cases]

    def loss(model: Array) -> tuple[float, Array]:
        scores = (rows @ model.astype(np.float32)).astype(float)
        powers = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-200
        every, good = np.add.reduceat(powers, starts), np.add.reduceat(powers * marks, starts)
        slopes = powers * (np.repeat(weight / every, sizes) - marks * np.repeat(weight / good, sizes))
        penalty_slopes = l2_penalty * (model - prior)
        value = weight @ np.log(every / good) + penalty_slopes @ (model - prior) / 2
        return value, slopes.astype(np.float32) @ rows + penalty_slopes

    bounds = [(0 if marked else None, None) for marked in positive] or None
    return minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 150}).x


def fit_named(
    names: Sequence[str],
    features: list[Array],
    right: list[Array],
    prior: Mapping[str, float],
    l2_penalty: float,
    weights: Array | None = None,
    positive: Sequence[bool] = (),
) -> dict[str, float]:
    """Does the same for weights that are stored under the names of the features."""
    fitted = fit(features, right, vector(prior, names), l2_penalty, weights, positive)
    return dict(zip(names, fitted.round(4).tolist(), strict=True))


def vector(weights: Mapping[str, float], names: Sequence[str]) -> Array:
    """Puts named weights in the order of the features. One that is missing is 0."""
    return np.array([weights.get(name, 0) for name in names], float)


def fit_binary(
    features: Array,
    truth: Array,
    prior: Array,
    l2_penalty: float | Array,
    weights: Array | None = None,
    positive: Sequence[bool] = (),
) -> Array:
    """Fits a logistic regression around a prior, as a choice between a row of features and a row of zeros."""
    pairs = np.stack([features, np.zeros_like(features)], axis=1)
    return fit(list(pairs), list(np.stack([truth, ~truth], axis=1)), prior, l2_penalty, weights, positive)
