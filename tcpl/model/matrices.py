"""Sums over pairs of concepts, worked a block at a time so that no concepts-by-concepts matrix is ever whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

BLOCK = 256
Matrix = Any  # a NumPy array or a SciPy CSR array, with one row for each concept
Pairs = np.ndarray  # [pairs, 2] concept numbers, prerequisite first


def matrix(pairs: Pairs, shape: tuple[int, int], values: np.ndarray | None = None) -> sparse.csr_array:
    """Values at the same place add up."""
    values = np.ones(len(pairs)) if values is None else values
    return sparse.csr_array((values.astype(np.float32), (pairs[:, 0], pairs[:, 1])), shape=shape)


def as_pairs(rows: object) -> Pairs:
    return np.array(rows, dtype=np.int64).reshape(-1, 2)


def codes(pairs: Pairs) -> np.ndarray:
    """One number for each pair, for set operations."""
    return pairs[:, 0] << 32 | pairs[:, 1]


def scale_rows(rows: Matrix, norm: int = 1) -> sparse.csr_array:
    """Rows that sum to 1, or with `norm=2` have unit length. Empty rows stay empty."""
    sizes = rows.power(norm).sum(axis=1) ** (1 / norm)
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(sizes, 1e-9)) @ rows, dtype=np.float32)


def dots(left: Matrix, right: Matrix, pairs: Pairs) -> np.ndarray:
    """[pairs] the prerequisite's row of `left`, dotted with the concept's row of `right`."""
    result = np.zeros(len(pairs), dtype=np.float32)
    rows, row_of_pair = np.unique(pairs[:, 0], return_inverse=True)
    for start, block in _blocks(left[rows], right):
        here = np.flatnonzero((row_of_pair >= start) & (row_of_pair < start + BLOCK))
        result[here] = block[row_of_pair[here] - start, pairs[here, 1]]
    return result


def nearest(left: Matrix, right: Matrix, count: int) -> tuple[Pairs, np.ndarray]:
    """For each row of `left`, the `count` other rows of `right` with the largest positive dot product."""
    count = min(count, right.shape[0] - 1)
    pairs, values = [], []
    for start, block in _blocks(left, right):
        rows = np.arange(len(block))
        block[rows, start + rows] = -np.inf
        best = np.argpartition(-block, count - 1, axis=1)[:, :count]
        pairs.append(np.column_stack([np.repeat(start + rows, count), best.ravel()]))
        values.append(np.take_along_axis(block, best, axis=1).ravel())
    positive = np.concatenate(values) > 0
    return np.concatenate(pairs)[positive], np.concatenate(values)[positive]


def best_in_group(groups: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest scores in each group."""
    order = np.lexsort((-scores, groups))
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]


def _blocks(left: Matrix, right: Matrix) -> Iterator[tuple[int, np.ndarray]]:
    columns = right.T.tocsr() if sparse.issparse(right) else right.T
    for start in range(0, left.shape[0], BLOCK):
        block = left[start : start + BLOCK] @ columns
        yield start, block.toarray() if sparse.issparse(block) else block
