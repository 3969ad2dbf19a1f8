"""The concept list: the user's terms and the extracted ones, with the variants of each merged."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from tcpl.concepts.candidates import Candidate
from tcpl.concepts.lexicon import FUNCTION_WORDS, log_probability
from tcpl.concepts.tokens import Phrase, phrase_of
from tcpl.graph.records import Concept
from tcpl.ingest.catalog import Term

MIN_SCORE = 2.5  # below this, a candidate fills the list only when the user asks for a length
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")  # "Kernel (algebra)" is spoken as "kernel"
_EVERYDAY = -11.0  # a word this common, such as "map", is not taken for an acronym


class Spelling(NamedTuple):
    concept: str
    phrase: Phrase
    exactly: str | None  # "C" and "IT" count only as written; None matches any case


def key_of(name: str) -> str:
    """The same for "null space", "Nullspace" and "null-spaces". It is the concept's id, so it must not drift."""
    return "".join(phrase_of(name)) or name


def usual_size(words: int) -> int:
    """New terms arrive roughly with the square root of a text's length."""
    return max(40, round(0.35 * math.sqrt(words)))


class Vocabulary:
    def __init__(self) -> None:
        self.concepts: dict[str, Concept] = {}  # by id; the user's first, then best first
        self.spellings: dict[str, list[Spelling]] = {}  # by key
        self._by_name: dict[str, str] = {}

    def find(self, name: str) -> list[str]:
        """The ids that a name in a table may mean."""
        if name in self._by_name:
            return [self._by_name[name]]
        key = key_of(name)
        return [key] if key in self.concepts else sorted({s.concept for s in self.spellings.get(key, [])})

    def add_terms(self, terms: list[Term]) -> None:
        """Every distinct name stays a concept, spelled as given, even two that differ only in case or number."""
        shortest: dict[str, str] = {}
        for name in sorted({term.name for term in terms}, key=lambda name: (len(name), name)):
            shortest.setdefault(key_of(name), name)
        for name, aliases in terms:
            key = key_of(name)
            self._by_name[name] = concept = key if shortest[key] == name else f"{key}~{name}"
            self._add(concept, [name, *aliases])

    def add_candidates(self, candidates: list[Candidate], limit: int, min_score: float) -> None:
        """Add up to `limit` concepts, each with all its spellings and its acronym."""
        names: dict[str, list[str]] = {}
        best: list[Candidate] = []
        for candidate in candidates:
            key = "".join(candidate.phrase)
            if key not in names and candidate.score >= min_score and len(key) <= 100:
                best.append(candidate)
            names.setdefault(key, []).append(candidate.name)
        long_forms = _long_forms(best[: 2 * limit])
        keys = {"".join(candidate.phrase) for candidate in best[:limit]}
        size = len(self.concepts) + limit
        for candidate in best:
            key = "".join(candidate.phrase)
            if len(self.concepts) >= size:
                break
            if key in self.spellings or _lists_two(candidate.phrase, keys):
                continue
            concept = long_forms.get(key, key)
            if concept in self.spellings:  # the long form is there already, perhaps as the user's term
                self._add(self.spellings[concept][0].concept, names[key])
            else:
                acronyms = [name for short, long in long_forms.items() if long == concept for name in names[short]]
                self._add(concept, names[concept] + acronyms)

    def remove(self, concepts: set[str]) -> None:
        self.concepts = {key: concept for key, concept in self.concepts.items() if key not in concepts}
        kept = {key: [s for s in spellings if s.concept not in concepts] for key, spellings in self.spellings.items()}
        self.spellings = {key: spellings for key, spellings in kept.items() if spellings}

    def _add(self, concept: str, names: list[str]) -> None:
        name, aliases = self.concepts[concept][1:] if concept in self.concepts else (names[0], [])
        self.concepts[concept] = Concept(concept, name, [n for n in dict.fromkeys(aliases + names) if n != name])
        for written in {_QUALIFIER.sub("", name) for name in names}:
            if phrase := phrase_of(written):
                easily_confused = len(phrase) == 1 and (len(phrase[0]) == 1 or phrase[0] in FUNCTION_WORDS)
                spelling = Spelling(concept, phrase, written if easily_confused else None)
                self.spellings.setdefault("".join(phrase), []).append(spelling)


def _lists_two(phrase: Phrase, keys: set[str]) -> bool:
    """True of "eigenvalues and eigenvectors", where each is a concept; false of "divide and conquer"."""
    return len(phrase) > 2 and phrase[1] == "and" and {phrase[0], "".join(phrase[2:])} <= keys


def _long_forms(candidates: Iterable[Candidate]) -> dict[str, str]:
    """The key of each acronym, with the key of the one phrase that has its initials."""
    by_initials: dict[str, list[str]] = {}
    singles = []
    for phrase, name, _ in candidates:
        if len(phrase) > 2:
            by_initials.setdefault("".join(word[0] for word in phrase), []).append("".join(phrase))
        elif len(phrase) == 1 and (name.isupper() or log_probability(phrase[0]) < _EVERYDAY):
            singles.append(phrase[0])
    return {word: by_initials[word][0] for word in singles if len(by_initials.get(word, [])) == 1}
