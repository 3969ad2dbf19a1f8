"""From a Catalog to its concepts, their mentions and the user's labels."""

import math
from collections import Counter, defaultdict

from tcpl.concepts.candidates import rank_candidates
from tcpl.concepts.linking import find_concepts, link
from tcpl.concepts.options import ConceptOptions
from tcpl.concepts.tokens import Tokens, phrase_of, tagged_as_noun, tokenize
from tcpl.concepts.vocabulary import MIN_SCORE, Vocabulary, key_of, usual_size
from tcpl.graph.records import Extraction, Label, Mention, Passage
from tcpl.ingest.catalog import Catalog, Resource, Skipped, Term


def extract(catalog: Catalog, options: ConceptOptions) -> Extraction:
    tokens = tokenize([text.text for text in catalog.texts])
    vocabulary = _vocabulary(catalog, tokens, options)
    mentions, passages = link(catalog.texts, tokens, vocabulary)
    skipped: list[Skipped] = []
    mentions = _with_given_counts(mentions, passages, catalog, vocabulary, skipped)
    mentions = _mark_teaching(mentions, catalog.resources, vocabulary)
    labels, stranded = _labels(catalog, vocabulary, skipped)
    return Extraction(list(vocabulary.concepts.values()), mentions, passages, labels, stranded, skipped)


def _vocabulary(catalog: Catalog, tokens: Tokens, options: ConceptOptions) -> Vocabulary:
    vocabulary = Vocabulary()
    vocabulary.add_terms(catalog.terms)
    if catalog.terms and not options.add_extracted:
        return vocabulary
    # The list is open, so whatever the other tables name is a concept.
    named = [name for pair in catalog.known_pairs for name in (pair.prerequisite, pair.concept)]
    named += [count.concept for count in catalog.given_counts]
    first_spelling = {key_of(name): name for name in reversed(named) if not vocabulary.find(name)}
    vocabulary.add_terms([Term(name, []) for name in sorted(first_spelling.values())])
    given = set(vocabulary.concepts)
    is_noun = tagged_as_noun(tokens, options.pipeline) if options.pipeline else None
    candidates = rank_candidates(tokens, [phrase_of(resource.title) for resource in catalog.resources], is_noun)
    if options.max_concepts:
        vocabulary.add_candidates(candidates, options.max_concepts, -math.inf)
    else:
        vocabulary.add_candidates(candidates, usual_size(len(tokens.word)), MIN_SCORE)
    # A fragment such as "margin" is left with no use of its own once "margin of error" has taken them.
    uses = Counter(concept for _, concept in find_concepts(tokens, vocabulary))
    vocabulary.remove({concept for concept in vocabulary.concepts if uses[concept] < 2} - given)
    return vocabulary


def _resolve(name: str, where: str, vocabulary: Vocabulary, skipped: list[Skipped]) -> str | None:
    found = vocabulary.find(name)
    if len(found) == 1:
        return found[0]
    choices = " or ".join(repr(vocabulary.concepts[concept].name) for concept in found)
    skipped.append(Skipped(where, f"{name!r} could be {choices}" if found else f"{name!r} is not in concepts.csv"))
    return None


def _with_given_counts(
    mentions: list[Mention], passages: list[Passage], catalog: Catalog, vocabulary: Vocabulary, skipped: list[Skipped]
) -> list[Mention]:
    """mentions.csv outranks the text. A resource with no text gets one wordless passage, to hold its concepts."""
    given: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for row in catalog.given_counts:
        if concept := _resolve(row.concept, row.where, vocabulary, skipped):
            given[row.resource][concept] += row.times
    merged = {(mention.resource, mention.concept): mention for mention in mentions}
    with_text = {passage.resource for passage in passages}
    for resource, counts in given.items():
        for concept, times in counts.items():
            heard = merged.get((resource, concept))
            merged[resource, concept] = Mention(resource, concept, times, heard and heard.first_seconds, False)
        if resource not in with_text:
            passages.append(Passage(resource, "", sorted(counts)))
    return list(merged.values())


def _mark_teaching(mentions: list[Mention], resources: list[Resource], vocabulary: Vocabulary) -> list[Mention]:
    """In each course, a concept is taught by the first resource that dwells on it, and by any named after it."""
    titles = tokenize([resource.title for resource in resources])
    in_title = {(resources[titles.text[token]].id, concept) for token, concept in find_concepts(titles, vocabulary)}
    place = {resource.id: index for index, resource in enumerate(resources)}
    by_course = defaultdict(list)
    for mention in sorted(mentions, key=lambda mention: place[mention.resource]):
        resource = resources[place[mention.resource]]
        if resource.position or not resource.course:  # a course's description only names what is taught
            by_course[resource.course, mention.concept].append(mention)
    teaching = set()
    for group in by_course.values():
        enough = max(2, min(8, 0.3 * max(mention.times for mention in group)))
        for index, mention in enumerate(group):
            titled = (mention.resource, mention.concept) in in_title
            if titled or mention.times >= enough:
                teaching.add(mention)
                teaching.update(later for later in group[index:] if (later.resource, later.concept) in in_title)
                break
    return [mention._replace(teaches=mention in teaching) for mention in mentions]


def _labels(catalog: Catalog, vocabulary: Vocabulary, skipped: list[Skipped]) -> tuple[list[Label], list[Label]]:
    rows = defaultdict(list)
    stranded = []
    for row in catalog.known_pairs:
        prerequisite = _resolve(row.prerequisite, row.where, vocabulary, skipped)
        concept = prerequisite and _resolve(row.concept, row.where, vocabulary, skipped)
        if concept and prerequisite == concept:
            skipped.append(Skipped(row.where, f"{row.concept!r} cannot be its own prerequisite"))
        elif prerequisite and concept:
            rows[prerequisite, concept].append(row)
        else:
            stranded.append(Label(key_of(row.prerequisite), key_of(row.concept), row.holds))
    labels = []
    for (prerequisite, concept), same_pair in rows.items():
        first = same_pair[0]
        if contrary := [row for row in same_pair if row.holds != first.holds]:
            skipped.append(Skipped(first.where, f"it contradicts {contrary[0].where}, so neither is used"))
        else:
            labels.append(Label(prerequisite, concept, first.holds))
    return labels, stranded
