"""Where each concept is mentioned."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from tcpl.concepts.lexicon import FUNCTION_WORDS
from tcpl.concepts.tokens import Tokens
from tcpl.concepts.vocabulary import Spelling, Vocabulary
from tcpl.graph.records import Mention, Passage
from tcpl.ingest.catalog import Text

PASSAGE_TOKENS = 80


def find_concepts(tokens: Tokens, vocabulary: Vocabulary) -> Iterator[tuple[int, str]]:
    """(first token, concept id) in reading order. The longest name wins: "null space" is no mention of "space"."""
    prefixes = {key[:size] for key in vocabulary.spellings for size in range(1, len(key) + 1)}
    may_start = np.array([word in prefixes for word in tokens.words])
    words = [tokens.words[number] for number in tokens.word.tolist()]

    def fits(spelling: Spelling, first: int, end: int) -> bool:
        if spelling.exactly:
            return tokens.surface(first, end - first) == spelling.exactly
        # A term may be split or joined differently, but "are a" is not "area".
        heard = tuple(words[first:end])
        return heard == spelling.phrase or FUNCTION_WORDS.isdisjoint(heard)

    free = 0
    for first in np.flatnonzero(may_start[tokens.word]).tolist():
        if first < free:
            continue
        found: set[str] = set()
        key, end = words[first], first + 1
        while key in prefixes and end < len(words):
            if key in vocabulary.spellings and (
                concepts := {s.concept for s in vocabulary.spellings[key] if fits(s, first, end)}
            ):
                found, free = concepts, end
            key, end = key + words[end], end + 1
        for concept in sorted(found):
            yield first, concept


def link(texts: list[Text], tokens: Tokens, vocabulary: Vocabulary) -> tuple[list[Mention], list[Passage]]:
    """The mentions, with `teaches` not yet decided, and the texts cut into passages."""
    counts: Counter[tuple[int, str]] = Counter()
    first_seconds: dict[tuple[int, str], float] = {}
    in_passage: dict[tuple[int, int], list[str]] = defaultdict(list)
    bounds = tokens.bounds()
    for token, concept in find_concepts(tokens, vocabulary):
        index = int(tokens.text[token])
        counts[index, concept] += 1
        in_passage[index, (token - bounds[index]) // PASSAGE_TOKENS].append(concept)
        if counts[index, concept] == 1 and texts[index].cue_seconds:
            cue = bisect_right(texts[index].cue_offsets, tokens.start[token]) - 1
            first_seconds[index, concept] = texts[index].cue_seconds[cue]
    mentions = [
        Mention(texts[index].resource, concept, times, first_seconds.get((index, concept)), teaches=False)
        for (index, concept), times in counts.items()
    ]
    passages = []
    for index, text in enumerate(texts):
        last = bounds[index + 1] - 1
        for number, first in enumerate(range(bounds[index], last, PASSAGE_TOKENS)):
            words = tokens.surface(first, min(PASSAGE_TOKENS, last - first))
            passages.append(Passage(text.resource, words, in_passage.get((index, number), [])))
    return mentions, passages
