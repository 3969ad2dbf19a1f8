from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tcpl.graph.options import PublishOptions
from tcpl.graph.records import Label, Prediction
from tcpl.graph.selection import select

pairs = st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefg")).filter(lambda pair: pair[0] != pair[1])


def closure(edges):
    reached = set(edges)
    while more := {(a, d) for a, b in reached for c, d in reached if b == c} - reached:
        reached |= more
    return reached


@given(st.dictionaries(pairs, st.floats(0, 1), max_size=30), st.dictionaries(pairs, st.booleans(), max_size=8))
def test_invariants(scores, decided):
    labels = [Label(*pair, holds) for pair, holds in decided.items()]
    options = PublishOptions(min_score=0.2, max_prerequisites=2)
    selection = select([Prediction(*pair, score) for pair, score in scores.items()], labels, options)
    predicted = {edge[:2] for edge in selection.edges}
    edges = predicted | {pair for pair, holds in decided.items() if holds}
    reach = closure(edges)
    taken = Counter(concept for _, concept in predicted)

    assert not predicted & set(decided)
    assert all(scores[pair] >= 0.2 and pair[::-1] not in reach and taken[pair[1]] <= 2 for pair in predicted)
    left_out = {pair for pair, score in scores.items() if score >= 0.2} - predicted - set(decided)
    assert all(taken[pair[1]] == 2 or pair[::-1] in reach for pair in left_out)
    assert closure(selection.direct) == reach
    assert {c for cycle in selection.curated_cycles for c in cycle} == {a for a, b in reach if a == b}
    if not selection.curated_cycles:
        assert selection.direct == {edge for edge in edges if edge not in closure(edges - {edge})}


def test_the_weakest_edge_of_a_cycle_gives_way():
    predictions = [Prediction("c", "a", 0.6), Prediction("a", "b", 0.9), Prediction("b", "c", 0.8)]
    assert select(predictions, [], PublishOptions()).edges == predictions[1:]
