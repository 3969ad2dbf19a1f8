"""The whole catalog as one array of word numbers, so that extraction and linking read the text once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import spacy
from spacy.language import Language
from spacy.util import compile_infix_regex

from tcpl.concepts.lexicon import base_form
from tcpl.errors import TcplError
from tcpl.progress import track

BREAK = "¶"  # stands between texts and between paragraphs
_SILENT = frozenset(["'s", "'"])  # "Bayes' rule", "Bayes's rule" and "Bayes rule" are one phrase
_HYPHENS = frozenset("-‐‑–")
_CHUNK = re.compile(r"\S+|\n[ \t]*\n")
Phrase = tuple[str, ...]  # base forms


@dataclass
class Tokens:
    texts: Sequence[str]
    words: list[str]  # the distinct base forms; BREAK is the first
    word: np.ndarray  # [tokens] index into `words`; begins and ends with BREAK
    text: np.ndarray  # [tokens] index into `texts`
    start: np.ndarray  # [tokens] characters into that text
    end: np.ndarray
    hyphenated: np.ndarray  # [tokens] whether a hyphen joins it to the next

    def bounds(self) -> np.ndarray:
        """[texts + 1] where each text's tokens start. The last token of each is a BREAK."""
        return np.searchsorted(self.text[1:], np.arange(len(self.texts) + 1)) + 1

    def surface(self, first: int, length: int) -> str:
        """The phrase as it was written."""
        return " ".join(self.texts[self.text[first]][self.start[first] : self.end[first + length - 1]].split())


@cache
def _english() -> Language:
    nlp = spacy.blank("en")
    # Captions drop the space after a mark, and spaCy leaves "input/output" or "sum(array)" in one piece.
    infixes = [*(nlp.Defaults.infixes or []), r"(?<=\w\w)[/(\[](?=\w)"]
    nlp.tokenizer.infix_finditer = compile_infix_regex(infixes).finditer  # type: ignore[union-attr]
    return nlp


@cache
def _split(chunk: str) -> tuple[tuple[str, int, int, bool], ...]:
    """(base form, start, end, hyphenated) of each token between two spaces. spaCy's rules never look past a space."""
    if chunk.isspace():
        return ((BREAK, 0, 0, False),)
    tokens = _english().tokenizer(chunk)
    return tuple(
        (form, token.idx, end := token.idx + len(token), chunk[end : end + 1] in _HYPHENS)
        for token in tokens
        if (form := base_form(token.text)) not in _SILENT and not (form in _HYPHENS and 0 < token.i < len(tokens) - 1)
    )


def phrase_of(name: str) -> Phrase:
    return tuple(form for chunk in name.split() for form, *_ in _split(chunk))


def tokenize(texts: Sequence[str]) -> Tokens:
    number = {BREAK: 0}
    blocks = [np.zeros((1, 5), dtype=np.int32)]
    for index, text in enumerate(track(texts, "Tokenizing")):
        rows = [
            (number.setdefault(form, len(number)), index, chunk.start() + start, chunk.start() + end, hyphen)
            for chunk in _CHUNK.finditer(text)
            for form, start, end, hyphen in _split(chunk[0])
        ]
        blocks.append(np.array([*rows, (0, index, len(text), len(text), False)], dtype=np.int32))
    word, text_index, starts, ends, hyphenated = np.concatenate(blocks).T.copy()
    return Tokens(texts, list(number), word, text_index, starts, ends, hyphenated.astype(bool))


def tagged_as_noun(tokens: Tokens, pipeline: str) -> np.ndarray:
    """[tokens] whether a trained pipeline takes each token for a noun."""
    try:
        nlp = spacy.load(pipeline, exclude=["parser", "ner", "lemmatizer"])
    except OSError:
        raise TcplError(
            f"The spaCy pipeline {pipeline!r} is not installed. Install it, or unset the setting."
        ) from None
    nlp.max_length = max(map(len, tokens.texts)) + 1
    is_noun = np.zeros(len(tokens.word), dtype=bool)
    bounds = tokens.bounds()
    for index, text in enumerate(track(tokens.texts, "Tagging")):
        ends = [token.idx + len(token) for token in nlp(text) if token.pos_ in ("NOUN", "PROPN")]
        own = slice(bounds[index], bounds[index + 1])
        is_noun[own] = np.isin(tokens.end[own], ends)
    if not is_noun.any():
        raise TcplError(f"The spaCy pipeline {pipeline!r} tags no nouns. Name one with a tagger, or unset the setting.")
    return is_noun
