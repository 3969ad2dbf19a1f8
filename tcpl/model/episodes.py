"""Training examples. Each episode hides some edges from the model's input, and asks it to find them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tcpl.errors import TcplError
from tcpl.model.features import Features
from tcpl.model.matrices import Pairs, codes
from tcpl.model.weak_labels import weak_labels

FOLDS = 10
ROUNDS = 3
RANDOM_NEGATIVES = 1500
VALIDATION_NEGATIVES = 15_000
MIN_FOR_VALIDATION = 30  # edges
USUAL_PREREQUISITES = 2.5  # for each concept; fewer curated edges than that are taken for a sample of the true ones


@dataclass
class Episode:
    visible: Pairs  # the curated edges that the R-GCN and the features may use
    pairs: Pairs  # the hidden edges, then the negatives
    target: np.ndarray  # [pairs] 1 for a curated edge, 0 for a negative, and between them for a weak label
    weight: np.ndarray  # [pairs]
    offset: float  # log of how far edges are oversampled; added to the logit, so that scores keep the real base rate
    features: np.ndarray  # [pairs, features]


class Curriculum:
    """The episodes to train on, and one of held-out edges to stop by."""

    def __init__(self, features: Features, candidates: Pairs, rng: np.random.Generator) -> None:
        self._corpus, self._rng = features.corpus, rng
        self._choose_edges(features, candidates)
        self._others = candidates[~np.isin(codes(candidates), codes(self._edges))]

        order = rng.permutation(len(self._edges))
        held_out, taught = np.split(order, [len(order) // FOLDS if len(order) >= MIN_FOR_VALIDATION else 0])
        drafts = [
            self._draft(fold[:RANDOM_NEGATIVES], np.setdiff1d(taught, fold), RANDOM_NEGATIVES)
            for _ in range(ROUNDS)
            for fold in np.array_split(rng.permutation(taught), min(FOLDS, len(taught)))
        ]
        if len(held_out):
            drafts.append(self._draft(held_out, taught, VALIDATION_NEGATIVES))

        of_corpus = features.of_corpus(np.concatenate([draft.pairs for draft in drafts]))
        ends = np.cumsum([len(draft.pairs) for draft in drafts])
        self.episodes = [
            replace(draft, features=np.hstack([fixed, features.of_edges(draft.pairs, draft.visible)]))
            for draft, fixed in zip(drafts, np.split(of_corpus, ends[:-1]), strict=True)
        ]
        self.validation = self.episodes.pop() if len(held_out) else None

    def _choose_edges(self, features: Features, candidates: Pairs) -> None:
        """The curated edges, then weak labels, which fade out by the time there is one curated edge a concept."""
        known, concepts = self._corpus.known, self._corpus.size
        self.weak_weight = max(0.0, 1 - len(known) / concepts)
        weak, belief = known[:0], np.zeros(0)
        if self.weak_weight:
            weak, belief = weak_labels(candidates, features.weak_strength(candidates))
            undecided = ~np.isin(codes(weak), codes(np.concatenate([known, known[:, ::-1], self._corpus.rejected])))
            weak, belief = weak[undecided], belief[undecided]
        self.weak_labels = len(weak)
        self._edges = np.concatenate([known, weak])
        if not len(self._edges):
            raise TcplError(
                "The catalog gives no sign that any concept depends on another, so there is nothing to learn from. "
                "Add more lectures, or some known pairs in prerequisites.csv."
            )
        self._belief = np.concatenate([np.ones(len(known)), belief])
        self._weight = np.concatenate([np.ones(len(known)), np.full(len(weak), self.weak_weight)])
        expected = self.weak_weight * len(weak) + (1 - self.weak_weight) * USUAL_PREREQUISITES * concepts
        self._true_edges = max(self._weight.sum(), expected)

    def _draft(self, hidden: np.ndarray, shown: np.ndarray, random_negatives: int) -> Episode:
        """An episode without its features. `hidden` and `shown` are places in the list of edges."""
        backwards = self._edges[hidden, ::-1]
        backwards = backwards[~np.isin(codes(backwards), codes(self._edges))]
        rejected = self._rng.permutation(self._corpus.rejected)[: RANDOM_NEGATIVES // 10]
        drawn = self._rng.choice(self._others, min(random_negatives, len(self._others)), replace=False)
        negatives = np.concatenate([backwards, rejected, drawn])

        oversampling = self._weight[hidden].sum() / self._true_edges * max(1, len(self._others)) / max(1, len(drawn))
        odds_for = self._belief[hidden] * oversampling
        target = odds_for / (odds_for + 1 - self._belief[hidden])
        return Episode(
            visible=self._edges[shown[shown < len(self._corpus.known)]],
            pairs=np.concatenate([self._edges[hidden], negatives]),
            target=np.concatenate([target, np.zeros(len(negatives))]).astype(np.float32),
            weight=np.concatenate([self._weight[hidden], np.ones(len(negatives))]).astype(np.float32),
            offset=math.log(oversampling),
            features=np.zeros(0),
        )
