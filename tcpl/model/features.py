"""What the scoring head is told about a pair, besides the two concepts' vectors."""

from collections.abc import Iterator

import numpy as np

from tcpl.model import weak_labels
from tcpl.model.corpus import Corpus
from tcpl.model.matrices import Pairs, dots, matrix, nearest, scale_rows

CHUNK = 100_000  # pairs whose features are held at once
SIMILAR_CONCEPTS = 10


def chunks(pairs: Pairs) -> list[Pairs]:
    return [pairs[start : start + CHUNK] for start in range(0, len(pairs), CHUNK)]


class Features:
    def __init__(self, corpus: Corpus, names: np.ndarray, contexts: np.ndarray) -> None:
        """`names` and `contexts` are [concepts, hidden] unit vectors from before joint training."""
        self.corpus, self.names, self.contexts = corpus, names, contexts
        self.shape = (corpus.size, corpus.size)
        pairs, similarity = nearest(names, names, SIMILAR_CONCEPTS)
        self.similar = scale_rows(matrix(pairs, self.shape, similarity**4))

    def weak_strength(self, pairs: Pairs) -> np.ndarray:
        signals = (self.corpus.signals(chunk, self.names, self.contexts) for chunk in chunks(pairs))
        return np.concatenate([weak_labels.strength(chunk) for chunk in signals])

    def of_corpus(self, pairs: Pairs) -> np.ndarray:
        """[pairs, features] that do not depend on any label."""
        signals = self.corpus.signals(pairs, self.names, self.contexts)
        summaries = [weak_labels.direction(signals) / 4, 3 * weak_labels.strength(signals)]
        return np.column_stack([*signals.values(), *summaries]).astype(np.float32)

    def of_edges(self, pairs: Pairs, visible: Pairs) -> np.ndarray:
        """[pairs, features] of the known edges around each pair. `visible` must not hold the edges being learned."""
        return np.log1p(np.column_stack(list(self._edge_counts(pairs, visible)))).astype(np.float32)

    def _edge_counts(self, pairs: Pairs, visible: Pairs) -> Iterator[np.ndarray]:
        children = matrix(visible, self.shape)
        parents = children.T.tocsr()
        grandchildren, grandparents = children @ children, parents @ parents
        itself = matrix(np.column_stack([np.arange(self.shape[0])] * 2), self.shape)
        for relatives in (
            children,
            parents,
            grandchildren.sign(),
            grandparents.sign(),
            self.similar @ children,
            self.similar @ parents,
        ):
            yield from relatives.sum(axis=1)[pairs.T]
        yield 10 * dots(itself, children, pairs)  # the reverse edge
        yield dots(parents, parents, pairs)
        yield dots(children, children, pairs)
        kin = scale_rows(parents, norm=2), scale_rows(children, norm=2)
        one_way = [
            (children, parents),  # paths of two, three and four edges
            (grandchildren, parents),
            (grandchildren, grandparents),
            (3 * children, kin[0] @ kin[0].T),  # edges to concepts that have the same prerequisites
            (3 * kin[1] @ kin[1].T, parents),  # edges from concepts that unlock the same ones
            (10 * self.similar, parents),  # edges of concepts with similar names
            (10 * children, self.similar),
            (30 * self.similar @ children, self.similar),
        ]
        for left, right in one_way:
            yield dots(left, right, pairs)
            yield dots(right, left, pairs)
