"""A snapshot in numbers, and what its text says about a pair of concepts."""

import re

import numpy as np
from scipy import sparse

from tcpl.graph.records import Graph
from tcpl.model.matrices import Pairs, as_pairs, codes, dots, matrix, nearest, scale_rows

ALL_PAIRS_UP_TO = 1000  # concepts
CANDIDATES_FROM_EACH_SOURCE = 40
Signals = dict[str, np.ndarray]  # each [pairs]


def _concept_and_passage_counts(graph: Graph, number: dict[str, int]) -> sparse.csr_array:
    places = [(number[c], place) for place, p in enumerate(graph.passages) for c in p.concepts if c in number]
    return matrix(as_pairs(places), (len(number), len(graph.passages)))


class Corpus:
    """Concepts and resources are numbered in the snapshot's order. Every matrix has a row for each concept."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.size = len(graph.concepts)
        concept = {c.id: number for number, c in enumerate(graph.concepts)}
        self.resource_number = resource = {r.id: number for number, r in enumerate(graph.resources)}
        self.known = as_pairs([(concept[p], concept[c]) for p, c, holds in graph.labels if holds])
        self.rejected = as_pairs([(concept[p], concept[c]) for p, c, holds in graph.labels if not holds])
        self.known = self.known[~np.isin(codes(self.known), codes(self.rejected))]

        mentioned = as_pairs([(concept[m.concept], resource[m.resource]) for m in graph.mentions])
        times = np.array([m.times for m in graph.mentions], dtype=np.float32)
        teaches = np.array([m.teaches for m in graph.mentions], dtype=np.float32)
        shape = (self.size, len(resource))
        self.counts = matrix(mentioned, shape, times)
        self.present = matrix(mentioned, shape)
        self.dwells = matrix(mentioned, shape, times / (times + 2))  # near 1 where it is more than a passing word
        self.home = scale_rows(matrix(mentioned, shape, times * (1 + 3 * teaches)))  # where it is taught and used most
        self.profile = scale_rows(matrix(mentioned, shape, np.log1p(times)), norm=2)

        self.passage_counts = _concept_and_passage_counts(graph, concept)
        self.in_passage = self.passage_counts.sign()
        self.passages_with = self.in_passage.sum(axis=1)
        self.passage_profile = scale_rows(self.in_passage, norm=2)
        self.passage_resource = np.array([resource[p.resource] for p in graph.passages], dtype=np.int64)

        self.order = as_pairs([(resource[a], resource[b]) for a, b in graph.resource_order])
        self._place_in_courses()
        self._name_words()

    def _place_in_courses(self) -> None:
        """`taught` [concepts, courses] is how much each course deals with a concept; `taught_at`, when, from 0 to 1."""
        graph = self.graph
        number = {course.id: index for index, course in enumerate(graph.courses)}
        course = np.array([number[r.course] if r.course and r.position else -1 for r in graph.resources])
        position = np.array([r.position or 0 for r in graph.resources])
        passages = np.lexsort((position[self.passage_resource], course[self.passage_resource]))  # in teaching order
        passage_course = course[self.passage_resource[passages]]
        first = np.searchsorted(passage_course, passage_course)
        progress = (np.arange(len(passages)) - first) / (
            np.searchsorted(passage_course, passage_course, "right") - first
        )

        in_order = self.in_passage[:, passages].sorted_indices().tocoo()
        placed = passage_course[in_order.col] >= 0
        concepts, places = in_order.row[placed].astype(np.int64), in_order.col[placed]
        groups = np.column_stack([concepts, passage_course[places]])
        _, starts, sizes = np.unique(codes(groups), return_index=True, return_counts=True)
        # Not the very first mention, which is often a preview.
        introduced = progress[places[starts + np.minimum(sizes // 6, 4)]]
        shape = (self.size, max(1, len(number)))
        self.taught = matrix(groups[starts], shape, np.log1p(sizes))
        self.taught_at = matrix(groups[starts], shape, np.log1p(sizes) * introduced)

        members = as_pairs([(index, number[r.course]) for index, r in enumerate(graph.resources) if r.course])
        in_course = scale_rows(self.counts @ matrix(members, (len(graph.resources), shape[1])))
        courses = matrix(as_pairs([(number[a], number[b]) for a, b in graph.course_order]), (shape[1],) * 2)
        resources = matrix(self.order, (len(graph.resources),) * 2)
        self.unit = sparse.hstack([self.home, in_course], format="csr")  # over resources, then courses
        steps = sparse.block_diag([resources, courses], format="csr")
        self.after = self.unit @ steps
        self.long_after = self.after @ steps

    def _name_words(self) -> None:
        names = [set(re.findall(r"[\w+#*]+", re.sub(r" \(.*\)$", "", c.name.lower()))) for c in self.graph.concepts]
        names = [{word.removesuffix("s") for word in name} for name in names]
        number = {word: index for index, word in enumerate(sorted(set().union(*names)))}
        places = as_pairs([(row, number[word]) for row, name in enumerate(names) for word in name])
        self.words = matrix(places, (self.size, len(number)))
        self.word_count = np.maximum(self.words.sum(axis=1), 1)

    def teaching_texts(self) -> list[str]:
        """For each concept, its name and the passage that is most about it, in the resource that teaches it."""
        texts = []
        for row, concept in enumerate(self.graph.concepts):
            counts = self.passage_counts[[row]]
            home = self.home[[row]].toarray()[0, self.passage_resource[counts.indices]]
            passage = self.graph.passages[counts.indices[np.argmax(counts.data * home)]].text if counts.nnz else ""
            texts.append(f"{concept.name}: {passage}" if passage else concept.name)
        return texts

    def candidates(self, names: np.ndarray) -> Pairs:
        """The pairs worth scoring, sorted: all of them in a small catalog. `names` is [concepts, hidden]."""
        if self.size <= ALL_PAIRS_UP_TO:
            return np.argwhere(~np.eye(self.size, dtype=bool))
        sources = [(names, names), (self.passage_profile, self.passage_profile), (self.home, self.dwells)]
        found = [nearest(left, right, CANDIDATES_FROM_EACH_SOURCE)[0] for left, right in sources]
        pairs = np.concatenate([*found, self.known, self.rejected])
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        return pairs[np.unique(codes(pairs), return_index=True)[1]]

    def signals(self, pairs: Pairs, names: np.ndarray, contexts: np.ndarray) -> Signals:
        """Evidence for "the first is a prerequisite of the second", each about between -1 and 1."""
        prerequisite, concept = pairs.T
        together = dots(self.in_passage, self.in_passage, pairs)
        passages = self.passages_with
        expected = passages[prerequisite] * passages[concept] / max(1, self.in_passage.shape[1])
        shared_words = dots(self.words, self.words, pairs)
        shared_courses = dots(self.taught, self.taught, pairs)
        gap = (dots(self.taught, self.taught_at, pairs) - dots(self.taught_at, self.taught, pairs)) / (
            shared_courses + 0.1
        )
        course_profile = scale_rows(self.taught, norm=2)
        signals = {
            "name_similarity": dots(names, names, pairs),
            "context_similarity": dots(contexts, contexts, pairs),
            "in_context": dots(names, contexts, pairs),
            "in_context_reversed": dots(contexts, names, pairs),
            "shared_passages": np.log1p(together) / 3,
            "passage_share": together / (passages[concept] + 2),
            "passage_share_reversed": together / (passages[prerequisite] + 2),
            "passage_lift": np.log((together + 1) / (expected + 1)) / 2,
            "resource_overlap": dots(self.profile, self.profile, pairs),
            "course_overlap": dots(course_profile, course_profile, pairs),
            # The two halves of reference distance: is the first used where the second is taught, and the reverse.
            "used_by": dots(self.dwells, self.home, pairs),
            "used_by_reversed": dots(self.home, self.dwells, pairs),
            "taught_earlier": np.tanh(25 * gap),
            "teaching_gap": gap,
            "name_inside": shared_words / self.word_count[prerequisite],
            "name_inside_reversed": shared_words / self.word_count[concept],
        }
        for name, later in (("just_before", self.after), ("before", self.long_after)):
            signals[name] = np.sqrt(dots(later, self.unit, pairs))
            signals[f"{name}_reversed"] = np.sqrt(dots(self.unit, later, pairs))
        each = {
            "passages": np.log1p(passages) / 4,
            "resources": np.log1p(self.present.sum(axis=1)) / 3,
            "words": np.minimum(self.word_count, 5) / 3,
            "resources_after": np.log1p(self.after.sum(axis=1)),
            "time": self.taught_at.sum(axis=1) / (self.taught.sum(axis=1) + 0.1),
        }
        for name, values in each.items():
            signals[f"prerequisite_{name}"], signals[f"concept_{name}"] = values[prerequisite], values[concept]
        return signals
