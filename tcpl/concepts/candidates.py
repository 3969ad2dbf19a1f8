"""Phrases that might be concepts, ranked by how much they behave like a subject's terms."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from tcpl.concepts.lexicon import FUNCTION_WORDS, classes_of, log_probability
from tcpl.concepts.tokens import Phrase, Tokens

MAX_WORDS = 4
STRONG = 4.0  # a phrase that scores this much owns its words: they do not count as uses of its parts
SECTION_TOKENS = 1000  # burstiness is measured over sections of this size, so that one long file is like many short
_WORD = re.compile(r"[^\W\d_][^\W_]+|c\+\+|\dd")
# Formulas read aloud: x1, qn, lambda. They may open a term ("L1 loss", "beta blocker") but not end one.
_SYMBOL = re.compile(
    r"..|[^\W\d]{1,4}\d+\w?|[xyz][ijkn]+|alpha|beta|gamma|delta|epsilon|eta|theta|lambda|rho|sigma|tau|phi|psi|omega|tilde"
)
_NOUN_CUES = "the a an this that each every its of our their any no these those some about by in for on with called"
_VERB_CUES = "to we i you they it he she will can could would should must 'll n't not just do does 're 'm am"
_NAMING_CUES = "called call known define defined definition term introduce about concept notion idea"
_JOINERS = "of and"
# Words about the class rather than its subject. No concept starts or ends with one.
_CLASSROOM = """lecture course video slide quiz exam homework assignment lesson chapter week semester professor student
    example exercise question answer review recitation blackboard board picture way detail introduction intro
    overview summary topic idea reason fact sense moment minute people person everybody couple bunch
    good great nice bad new old little different particular previous following certain important interesting easy
    possible original entire actual specific typical corresponding usual exact correct wrong main basic final
    bigger smaller larger better best pretty fine cool sure able remaining current given additional appropriate
    plus minus equal extra include including learn understand discuss cover study"""
# Heads too vague to stand alone, and too loose to end a phrase unless it is a fixed one.
_VAGUE = """case part side step time point problem number type form result version piece place end rest work name
    solution approach method property rule term value line order size level process choice situation issue goal
    pair instance amount structure operation element item input output information application technique top bottom
    theorem lemma corollary formula notation procedure implementation definition statement component length
    half zero first second third last left right front back"""


class Candidate(NamedTuple):
    phrase: Phrase
    name: str
    score: float


class _Words:
    """Facts about each distinct word, as arrays in the order of `Tokens.words`."""

    def __init__(self, tokens: Tokens) -> None:
        def where(test: Callable[[str], object]) -> np.ndarray:
            return np.array([bool(test(word)) for word in tokens.words])

        def among(words: str) -> np.ndarray:
            return where(set(words.split()).__contains__)

        classes = {word: classes_of(word) for word in tokens.words}
        self.count = np.bincount(tokens.word)
        self.content = where(lambda word: _WORD.fullmatch(word) and word not in FUNCTION_WORDS)
        self.letter = where(lambda word: len(word) == 1 and word.isalpha() and word not in "ai")
        self.noun_cue, self.verb_cue, self.naming_cue = among(_NOUN_CUES), among(_VERB_CUES), among(_NAMING_CUES)
        self.joiner, self.vague = among(_JOINERS), among(_VAGUE)
        self.adjective = where(lambda word: classes[word] & {"adj", "participle"})
        self.verb = where(lambda word: classes[word] & {"verb", "gerund"})
        usable = self.content & ~among(_CLASSROOM)
        self.symbol = where(_SYMBOL.fullmatch) & self.content
        self.head = usable & ~self.symbol & where(lambda word: classes[word] & {"noun", "unknown", "gerund"})
        self.modifier = usable & where(lambda word: classes[word] != {"verb"})
        self.adverb = where(lambda word: classes[word] == {"adv"})
        everyday = np.array([log_probability(word) for word in tokens.words])
        # How many times commoner the word is here than in everyday English, as a logarithm.
        self.specific = np.log(self.count / len(tokens.word)) - everyday
        self.rare = -everyday


def rank_candidates(tokens: Tokens, titles: Collection[Phrase], is_noun: np.ndarray | None = None) -> list[Candidate]:
    """Best first. `is_noun` is a tagger's opinion of each token, where there is a tagger."""
    words = _Words(tokens)
    titled = {title[i : i + n] for title in titles for n in range(1, MAX_WORDS + 1) for i in range(len(title))}
    least = 2 if len(tokens.word) < 50_000 else 3
    covered = np.zeros((MAX_WORDS + 1, len(tokens.word)), dtype=bool)  # [length, start] inside a longer term
    candidates = []
    for length in range(MAX_WORDS, 0, -1):
        starts = _starts(tokens, words, length)
        if is_noun is not None:
            starts = starts[is_noun[starts + length - 1]]
        for phrase, score, places in _scored(tokens, words, starts, length, covered[length], titled, least):
            name = _display_name(tokens, places, length)
            is_proper_name = length == 1 and name.istitle()  # most often a person or a place
            candidates.append(Candidate(phrase, name, score - 2 * is_proper_name))
            if score > STRONG:
                for shorter in range(1, length):
                    for offset in range(length - shorter + 1):
                        covered[shorter, places + offset] = True
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.phrase))


def _starts(tokens: Tokens, words: _Words, length: int) -> np.ndarray:
    """Where a phrase of this many words has the shape of a noun phrase."""
    word = tokens.word
    starts = np.flatnonzero(words.head[word]) - (length - 1)
    starts = starts[starts > 0]
    starts = starts[~tokens.hyphenated[starts - 1] & ~tokens.hyphenated[starts + length - 1]]
    for offset in range(length - 1):
        here = word[starts + offset]
        fits = words.modifier[here]
        if offset:
            fits |= words.joiner[here] & (offset == 1)  # "divide and conquer", "change of basis"
        else:
            fits |= words.letter[here] & tokens.hyphenated[starts]  # "B-tree", "p-value"
        starts = starts[fits]
    return starts


def _scored(
    tokens: Tokens,
    words: _Words,
    starts: np.ndarray,
    length: int,
    covered: np.ndarray,
    titled: Collection[Phrase],
    least: int,
) -> Iterator[tuple[Phrase, float, np.ndarray]]:
    """Each phrase of this length, with its score and the tokens where it starts."""
    word = tokens.word
    grams, which = np.unique(word[starts[:, None] + np.arange(length)], axis=0, return_inverse=True)
    count = np.bincount(which, minlength=len(grams))

    def share(flags: np.ndarray) -> np.ndarray:
        return np.bincount(which, flags, len(grams)) / count

    before, after = word[starts - 1], word[starts + length]
    alone = ~covered[starts]
    # Ends a noun phrase, rather than describing the noun that follows.
    closed = ~(words.head[after] & ~(words.verb[after] & words.adjective[after]))
    opened = ~words.modifier[before] | words.verb[before]
    whole = share(alone & closed & opened) * count
    as_noun, as_verb = share(words.noun_cue[before]), share(words.verb_cue[before])
    named = (
        share(alone & closed & (words.naming_cue[before] | words.naming_cue[word[np.maximum(starts - 2, 0)]])) * count
    )

    sections = len(word) // SECTION_TOKENS + 1
    spread = np.bincount(np.unique(which * sections + starts // SECTION_TOKENS) // sections, minlength=len(grams))
    bursty = np.log(sections * -np.expm1(-count / sections) / spread)  # against the same count spread at random

    head, first = grams[:, -1], grams[:, 0]
    content = words.content[grams]
    specific = np.where(content, np.clip(words.specific[grams], -2, 6), 0).sum(1) / content.sum(1)
    score = 0.7 * np.log1p(whole) + 0.5 * np.log1p(named) + 1.2 * np.clip(bursty, 0, 1.5) + 0.45 * specific
    score += 1.5 * np.log(np.clip(share(closed) / 0.7, 0.05, 1)) + 0.8 * np.log(np.clip(as_noun / 0.3, 0.1, 1))
    score += np.log(np.clip(share(alone) / 0.3, 0.05, 1))
    score -= 4 * as_verb * words.verb[first]
    if length == 1:
        score += 0.35 * np.clip(words.rare[head] - 13, -5, 0) - 0.6
        score -= 1.5 * words.adjective[head] + 4 * words.vague[head]
        score += 0.8 * np.log(np.clip(as_noun / 0.35, 0.1, 1))
    else:
        # A fixed phrase takes a fair share of the uses of its rarest word.
        fixed = count / np.where(content, words.count[grams], len(word)).min(1)
        score += 0.6 + 0.6 * np.log(np.clip(fixed / 0.2, 0.01, 1))
        score -= 0.4 * words.vague[head] + 0.5 * words.adjective[head] + 1.0 * words.vague[first]
        score -= 1.5 * words.joiner[grams].any(1) + 3 * (grams[:, :-1] == grams[:, 1:]).any(1)
        score -= 3 * words.adverb[grams[:, -2]] + 1.5 * words.symbol[grams].any(1)

    by_phrase = starts[np.argsort(which, kind="stable")]
    ends = np.cumsum(count)
    for index in np.flatnonzero((count >= least) & (whole > 0.5)):
        phrase = tuple(tokens.words[number] for number in grams[index])
        yield phrase, float(score[index]) + (phrase in titled), by_phrase[ends[index] - count[index] : ends[index]]


def _display_name(tokens: Tokens, places: np.ndarray, length: int) -> str:
    """The usual spelling; singular and in lower case where the text uses those at all often."""
    sample = places[:: len(places) // 60 + 1]
    spellings = Counter(tokens.surface(start, length) for start in sample)
    head = tokens.words[tokens.word[places[0] + length - 1]]

    def weight(spelling: str) -> float:
        return spellings[spelling] * (4 if spelling.islower() else 1) * (8 if spelling.lower().endswith(head) else 1)

    return max(spellings, key=weight)
