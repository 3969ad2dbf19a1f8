"""What English words are like, from spaCy's look-up tables: word classes, plurals and frequency."""

import gzip
import json
import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from spacy.lang.en.stop_words import STOP_WORDS

# spaCy's stop words that are parts of terms: "breadth first search", "full rank", "side effect".
_TERM_PARTS = "first second third last top bottom front back side full empty part name call move amount"
_FILLERS = """um uh uhm er ah oh hmm mm ok okay yeah yep yes gonna wanna gotta gon na ta let thing things stuff guy guys
    lot lots bit kind sorry hi hello thanks thank bye today tomorrow yesterday actually basically maybe going got gets
    getting goes went want wants wanted know knows think said says saying need needs like look looks looking
    use uses called talk talking talked remember suppose tell given gives giving makes making takes taking comes come
    etc e.g. i.e. vs don doesn didn isn ll ve dont thats im youre youll weve theyre lets whats theres cant ca wo
    seven thirteen fourteen sixteen seventeen eighteen nineteen thirty seventy eighty ninety thousand million billion
    fourth fifth sixth seventh eighth ninth tenth hundredth th ith jth kth nth"""
FUNCTION_WORDS = frozenset((STOP_WORDS - set(_TERM_PARTS.split())) | set(_FILLERS.split()))
_NOT_PLURAL = re.compile(r"(ss|us|is|ics)$|^(series|species|news|bayes|lens)$")
_PLURAL_IN_ICS = frozenset(["topics", "metrics", "heuristics", "characteristics", "antibiotics"])
_RAREST = -19.0


def _table(name: str) -> Any:
    return json.loads(gzip.decompress((files("spacy_lookups_data") / "data" / f"en_{name}.json.gz").read_bytes()))


@cache
def word_classes() -> dict[str, frozenset[str]]:
    """WordNet's base forms, under "noun", "verb", "adj" and "adv"."""
    return {name: frozenset(words) for name, words in _table("lemma_index").items()}


@cache
def _irregular() -> dict[str, dict[str, list[str]]]:
    return _table("lemma_exc")


@cache
def _log_probabilities() -> dict[str, float]:
    return _table("lexeme_prob")


def log_probability(word: str) -> float:
    """How common a word is in everyday English, in whichever spelling is the commonest."""
    table = _log_probabilities()
    return max(table.get(form, _RAREST) for form in (word, word.title(), word.upper(), f"{word}s"))


@cache
def base_form(token: str) -> str:
    """Lower case, without accents, and singular: the form in which variants of a word meet."""
    plain = unicodedata.normalize("NFKD", token.casefold().replace("’", "'"))
    word = "".join(letter for letter in plain if not unicodedata.combining(letter))
    nouns = word_classes()["noun"]
    if word in FUNCTION_WORDS or len(word) < 4:
        return word
    if word not in nouns and (singulars := _irregular()["noun"].get(word)):
        return next((form for form in singulars if form.endswith("is")), singulars[0])  # bases: basis, not base
    if not word.endswith("s") or not word.isalpha() or (_NOT_PLURAL.search(word) and word not in _PLURAL_IN_ICS):
        return word
    if word[:-1] in nouns:
        return word[:-1]
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith("es") and (word[:-2] in nouns or word.endswith(("sses", "xes", "shes", "ches"))):
        return word[:-2]
    return word if word in nouns else word[:-1]


def classes_of(word: str) -> set[str]:
    """What a base form may be. Verbs in -ing and -ed are "gerund" and "participle"; an unlisted word is "unknown"."""
    index = word_classes()
    classes = {name for name, words in index.items() if word in words}
    for suffix, name in (("ing", "gerund"), ("ed", "participle")):
        stem = word.removesuffix(suffix)
        if stem != word and index["verb"] & {stem, f"{stem}e", stem[:-1], f"{stem[:-1]}y"}:
            classes.add(name)
    if word in _irregular()["verb"] and "gerund" not in classes:
        classes.add("participle")
    for suffix in ("er", "est"):
        stem = word.removesuffix(suffix)
        if stem != word and (word in _irregular()["adj"] or index["adj"] & {stem, f"{stem}e"}):
            classes.add("adj")
    if not classes and word.endswith("ly"):
        classes.add("adv")
    return classes or {"unknown"}
