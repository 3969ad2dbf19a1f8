"""Stand-ins for labels, read off the corpus: pairs that belong together, the way round that the evidence points."""

import numpy as np

from tcpl.model.corpus import Signals
from tcpl.model.matrices import Pairs, best_in_group

PER_CONCEPT = 3
MIN_STRENGTH = 0.2


def direction(signals: Signals) -> np.ndarray:
    """Log-odds that the first of a pair comes first. Reversing the pair flips the sign."""

    def lead(name: str) -> np.ndarray:
        return signals[name] - signals[f"{name}_reversed"]

    inside = (signals["name_inside"] == 1).astype(float) - (signals["name_inside_reversed"] == 1)
    wider_use = signals["prerequisite_resources"] - signals["concept_resources"]
    order = 1.5 * signals["taught_earlier"] + lead("just_before") + lead("before")
    return order + 2.5 * lead("used_by") + 3 * inside + 1.5 * np.clip(wider_use, -0.6, 0.6)


def relatedness(signals: Signals) -> np.ndarray:
    """From 0 to about 1: how far the second concept is explained in terms of the first."""
    # Said in the same breath, and more often than chance would have it.
    spoken = np.sqrt(signals["passage_share"]) * np.clip(signals["passage_lift"] * 2, 0, 1)
    meaning = np.clip((signals["name_similarity"] + signals["in_context"]) / 2, 0, 1)
    return 0.5 * spoken + 0.5 * meaning + 0.15 * signals["used_by"] + 0.15 * (signals["name_inside"] == 1)


def strength(signals: Signals) -> np.ndarray:
    return relatedness(signals) * np.tanh(direction(signals) / 2)


def weak_labels(pairs: Pairs, strengths: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """Each concept's few strongest prerequisites, and how far to believe each, from 0.5 to 0.95."""
    best = best_in_group(pairs[:, 1], strengths, PER_CONCEPT)
    best = best[strengths[best] >= MIN_STRENGTH]
    return pairs[best], 0.5 + 0.45 * np.tanh((strengths[best] - MIN_STRENGTH) / 0.45)
