"""Random forests as plain arrays, so that a run saves and loads without pickle."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_LEAF = -1
_VISITS_AT_ONCE = 200_000
_WORTH_THREADS = 1000  # Rows. With fewer, a tree costs less than handing it to a thread.


def grow(features: np.ndarray, targets: np.ndarray, **options: Any) -> Any:
    """A scikit-learn forest in which each level weighs the same."""
    from sklearn.ensemble import RandomForestClassifier

    weights = len(targets) / np.bincount(targets)[targets]
    forest = RandomForestClassifier(n_jobs=-1 if len(targets) >= _WORTH_THREADS else 1, **options)
    return forest.fit(_padded(features), targets, sample_weight=weights)


def freeze(forests: Sequence[Any], levels: int) -> dict[str, np.ndarray]:
    """The nodes of every tree of the forests, end to end."""
    trees = [(tree.tree_, forest.classes_) for forest in forests for tree in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree, _ in trees)])
    votes, children = np.zeros((roots[-1], levels), np.float32), np.zeros((roots[-1], 2), np.int32)
    for (tree, classes), root in zip(trees, roots, strict=False):
        nodes, below = slice(root, root + tree.node_count), np.c_[tree.children_left, tree.children_right]
        votes[nodes, classes] = tree.value[:, 0]
        children[nodes] = np.where(below == _LEAF, _LEAF, below + root)
    return {
        "roots": roots[:-1],
        "children": children,
        "votes": votes,
        "questions": np.concatenate([tree.feature for tree, _ in trees]).astype(np.int32),
        "thresholds": np.concatenate([tree.threshold for tree, _ in trees]),
    }


def vote(state: Mapping[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """The trees' mean probabilities for each row."""
    features, roots, children = _padded(features), state["roots"], state["children"]
    step = max(1, _VISITS_AT_ONCE // len(roots))
    chances = np.zeros((len(features), state["votes"].shape[1]))
    for start in range(0, len(features), step):
        part = features[start : start + step]
        nodes = np.repeat(roots, len(part))
        moving = np.arange(len(nodes))
        while len(moving := moving[children[nodes[moving], 0] != _LEAF]):
            at = nodes[moving]
            right = part[moving % len(part), state["questions"][at]] > state["thresholds"][at]
            nodes[moving] = children[at, right.view(np.int8)]
        chances[start : start + step] = state["votes"][nodes].reshape(len(roots), len(part), -1).mean(axis=0)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _padded(features: np.ndarray) -> np.ndarray:
    """In single precision, as scikit-learn splits them. With no feature at all, a forest votes by chance."""
    return features.astype(np.float32) if features.shape[1] else np.zeros((len(features), 1), np.float32)
