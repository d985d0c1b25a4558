"""Stores a random forest as plain arrays, so that a model file holds no code and triage needs no scikit-learn."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Array, Weights

TREES = 200


@dataclass(frozen=True)
class Forest:
    nodes: Weights  # trees by nodes by: feature, threshold, left, right, whether a missing value goes left, chance

    @classmethod
    def fit(cls, rows: Array, truth: Array) -> Forest:
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(TREES, max_leaf_nodes=32, min_samples_leaf=5, max_features=0.2, random_state=0)
        trees = [estimator.tree_ for estimator in forest.fit(rows, truth).estimators_]
        nodes = np.zeros((TREES, max(tree.node_count for tree in trees), 6), np.float32)
        for own, tree in zip(nodes, trees, strict=True):
            parts = tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.missing_go_to_left
            own[: tree.node_count] = np.column_stack([*parts, tree.value[:, 0, 0]])
        return cls(nodes)

    def votes(self, rows: Array) -> Array:
        """Returns each row's chance, as the mean over the trees. All rows go down all trees at once."""
        trees, places = np.arange(len(self.nodes)), np.zeros((len(rows), len(self.nodes)), int)
        while True:
            feature, threshold, left, right, missing_left, chance = np.moveaxis(self.nodes[trees, places], -1, 0)
            if (leaf := left < 0).all():
                return chance.mean(axis=1, dtype=float)
            values = np.take_along_axis(rows, np.maximum(feature, 0).astype(int), axis=1)
            goes_left = np.where(np.isnan(values), missing_left > 0, values <= threshold)
            places = np.where(leaf, places, np.where(goes_left, left, right)).astype(int)
