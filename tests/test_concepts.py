import pytest
import spacy

from rig import EXAMPLE, srt, write
from tcpl.concepts.extraction import extract
from tcpl.concepts.options import ConceptOptions
from tcpl.concepts.vocabulary import key_of
from tcpl.errors import TcplError
from tcpl.graph.records import Label
from tcpl.ingest.reader import read_catalog


def extracted(address, **options):
    return extract(read_catalog(str(address)), ConceptOptions(**options))


def names(extraction):
    return [concept.name for concept in extraction.concepts]


@pytest.mark.parametrize(
    ("variants", "key"),
    [
        (["null space", "Nullspace", "null-spaces"], "nullspace"),
        (["matrix", "Matrices", "matrixes"], "matrix"),
        (["basis", "bases"], "basis"),
        (["Bayes' theorem", "Bayes’s Theorem", "bayes theorem"], "bayestheorem"),
        (["naïve query", "naive queries"], "naivequery"),
        (["statistics"], "statistics"),
        (["C++"], "c++"),
        (["A*"], "a*"),
    ],
)
def test_variants_share_a_stable_id(variants, key):
    assert {key_of(name) for name in variants} == {key}


@pytest.mark.parametrize(
    ("terms", "speech", "counts"),
    [
        ("space\nnull space", "the null space, a nullspace and a space", {"null space": 2, "space": 1}),
        ("null space", "it is null. Space is big", {}),
        ("area", "these are a few areas", {"area": 1}),
        ("C\nC++\nA*", "in C++, not C; a b and c; use A* here", {"C": 1, "C++": 1, "A*": 1}),
        ("Kernel (algebra)", "two kernels", {"Kernel (algebra)": 1}),
        ("breadth-first search,BFS", "Breadth first search, or bfs", {"breadth-first search": 2}),
        ("tree\ntrees", "a tree", {"tree": 1, "trees": 1}),
    ],
)
def test_linking(tmp_path, terms, speech, counts):
    found = extracted(write(tmp_path, {"1.srt": srt(speech), "concepts.csv": f"name,aliases\n{terms}"}))
    name = {concept.id: concept.name for concept in found.concepts}
    assert {name[mention.concept]: mention.times for mention in found.mentions} == counts


def test_mentions_have_a_first_time_even_across_cues_and_say_where_it_is_taught(tmp_path):
    files = {
        "1.srt": srt("next week, the hash table"),
        "2.srt": srt("hello", "this is a hash", "table, and a hash table is quick"),
        "3.txt": "hash tables, hash tables",
        "concepts.csv": "name\nhash table",
    }
    assert extracted(write(tmp_path, files)).mentions == [
        ("1.srt", "hashtable", 1, 0, False),
        ("2.srt", "hashtable", 2, 10, True),
        ("3.txt", "hashtable", 2, None, False),
    ]


def test_the_example_yields_its_terms_and_no_fragments():
    found = set(names(extracted(EXAMPLE)))
    assert found >= {
        "sample space",
        "Bayes' theorem",
        "central limit theorem",
        "p-value",
        "margin of error",
        "variance",
    }
    assert not found & {"margin", "limit theorem", "random variables", "number", "called", "course"}


def test_terms_are_found_in_lower_case_speech_without_punctuation(tmp_path):
    texts = [text.text.lower().replace(".", "").replace(",", "") for text in read_catalog(str(EXAMPLE)).texts]
    found = set(names(extracted(write(tmp_path, {f"{n}.txt": text for n, text in enumerate(texts)}))))
    assert found >= {"sample space", "standard error", "null hypothesis", "random variable"}


def test_an_acronym_joins_its_long_form(tmp_path):
    text = "This is called the singular value decomposition. The SVD is useful, so we apply the SVD to it. " * 6
    found = extracted(write(tmp_path, {"1.txt": text}))
    assert found.concepts == [("singularvaluedecomposition", "singular value decomposition", ["SVD"])]
    assert found.mentions[0].times == 18


def test_the_users_list_is_the_list_unless_more_are_asked_for(example):
    write(example, {"concepts.csv": "name\nSample Spaces\nNever Said"})
    assert names(extracted(example)) == ["Sample Spaces", "Never Said"]
    more = names(extracted(example, add_extracted=True, max_concepts=5))
    assert more[:2] == ["Sample Spaces", "Never Said"]
    assert len(more) == 7
    assert "sample space" not in more


def test_labels_match_by_variant_and_faulty_rows_are_named(example):
    rows = "Events,chance,1\nevent,nonsense,1\nevent,events,1\nvariance,event,1\nvariance,event,0\nchance,event,0"
    write(example, {"concepts.csv": "name,aliases\nevent\nprobability,chance\nvariance"})
    found = extracted(write(example, {"prerequisites.csv": f"prerequisite,concept,label\n{rows}"}))
    assert found.labels == [Label("event", "probability", True), Label("probability", "event", False)]
    assert [skipped.path for skipped in found.skipped] == [f"prerequisites.csv row {n}" for n in (3, 4, 5)]


def test_without_a_list_the_tables_names_become_concepts(tmp_path):
    files = {
        "resources.csv": "id\nvideo",
        "mentions.csv": "resource,concept,count\nvideo,Heap,4",
        "prerequisites.csv": "prerequisite,concept\nTree,heaps",
    }
    found = extracted(write(tmp_path, files))
    assert (found.labels, found.mentions) == ([("tree", "heap", True)], [("video", "heap", 4, None, True)])


def test_a_named_pipeline_decides_what_is_a_noun(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "hypothesis"}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path / "pipeline")
    assert names(extracted(EXAMPLE, pipeline=str(tmp_path / "pipeline"))) == ["null hypothesis"]
    with pytest.raises(TcplError, match="not installed"):
        extracted(EXAMPLE, pipeline="no_such_pipeline")
