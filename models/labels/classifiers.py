"""The classifiers that a head can use, and the paper's way of balancing their examples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Array, Weights

KERNEL, CHANNELS = 8, 16
COPIES = 3

Matrix = Any  # dense or sparse, a row an example


@dataclass(frozen=True)
class Classifier:
    weights: Weights  # classes by features, then the bias
    kernels: Weights | None = None  # a convolution that comes first: width by channels, then the biases

    def scores(self, rows: Matrix) -> Array:
        if self.kernels is not None:
            windows = rows.reshape(len(rows), -1, KERNEL)
            rows = np.maximum(windows @ self.kernels[:-1] + self.kernels[-1], 0).reshape(len(rows), -1)
        return rows @ self.weights[:, :-1].T + self.weights[:, -1]


def logistic(rows: Matrix, answers: Array, weights: Array, classes: int) -> Classifier:
    """Fits a logistic regression, which on the embedding alone is the paper's classification layer."""
    from sklearn.linear_model import LogisticRegression

    # Many classes need a weaker L2 penalty than a few noisy ones.
    model = LogisticRegression(C=2 if classes > 3 else 0.4, tol=1e-3, max_iter=300)
    return _linear(model.fit(rows, answers, weights), classes)


def svm(rows: Matrix, answers: Array, weights: Array, classes: int) -> Classifier:
    from sklearn.svm import LinearSVC

    return _linear(LinearSVC(random_state=0).fit(rows, answers, weights), classes)


def cnn(rows: Matrix, answers: Array, weights: Array, classes: int) -> Classifier:
    """Fits one convolution along the embedding, and a linear layer. The paper gives no architecture."""
    import torch

    torch.manual_seed(0)
    convolution, output = (
        torch.nn.Linear(KERNEL, CHANNELS),
        torch.nn.Linear(rows.shape[1] // KERNEL * CHANNELS, classes),
    )
    optimizer = torch.optim.AdamW([*convolution.parameters(), *output.parameters()], 3e-3)
    windows = torch.tensor(rows, dtype=torch.float32).reshape(len(rows), -1, KERNEL)
    truth, importance = torch.tensor(answers), torch.tensor(weights)
    for _ in range(20):
        for batch in torch.randperm(len(rows)).split(64):
            scores = output(convolution(windows[batch]).relu().flatten(1))
            optimizer.zero_grad()
            (
                torch.nn.functional.cross_entropy(scores, truth[batch], reduction="none") * importance[batch]
            ).mean().backward()
            optimizer.step()
    last, first = (torch.column_stack([layer.weight, layer.bias]).detach().numpy() for layer in (output, convolution))
    return Classifier(last, first.T)


def balanced(answers: Array, seed: int = 0) -> list[tuple[int, int]]:
    """Chooses examples, each with its copy number: the smallest class is tripled, and the others are made to match."""
    random, groups = np.random.default_rng(seed), [np.flatnonzero(answers == name) for name in np.unique(answers)]
    size = COPIES * min(map(len, groups))
    orders = [random.permutation(group).tolist() for group in groups]
    return [pair for order in orders for pair in [(case, copy) for copy in range(COPIES) for case in order][:size]]


def _linear(model: Any, classes: int) -> Classifier:
    learnt = np.column_stack([model.coef_, model.intercept_])
    weights = np.zeros((classes, learnt.shape[1]), np.float32)
    weights[:, -1] = -np.abs(model.intercept_).max() - 2  # for a class that these examples never show
    weights[model.classes_] = np.vstack([-learnt, learnt]) / 2 if len(learnt) == 1 else learnt
    return Classifier(weights)


CLASSIFIERS: dict[str, Callable[[Matrix, Array, Array, int], Classifier]] = {
    "combined": logistic,
    "layer": logistic,
    "svm": svm,
    "cnn": cnn,
}
