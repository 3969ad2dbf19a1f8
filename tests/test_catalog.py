import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import EXAMPLE, SHARED, needs_shared, srt, write
from tcpl.errors import TcplError
from tcpl.ingest import reader
from tcpl.ingest.catalog import Catalog, Order, Term
from tcpl.ingest.reader import read_catalog
from tcpl.ingest.sheets import parse_sheet
from tcpl.records import from_files, to_files
from tcpl.spreadsheet import protect


def read(folder, files):
    return read_catalog(write(folder / "uni", files))


def lectures(*paths):
    return {path: srt(f"words of {path}") for path in paths}


def test_natural_order(tmp_path):
    paths = ["Lecture 2.srt", "lecture-10.vtt", "lecture_24-z.srt", "lecture-24b-a.srt", "LECTURE-100.SRT"]
    catalog = read(tmp_path, lectures(*paths))
    assert [(r.id, r.position) for r in catalog.resources] == [(path, n) for n, path in enumerate(paths, 1)]


@pytest.mark.parametrize(
    ("paths", "courses"),
    [
        (["1.srt", "2.srt"], ["uni", "uni"]),
        (["algebra/1.srt", "physics/week1/1.srt"], ["algebra", "physics"]),
        (["Week 2/a.srt", "week10/a.srt"], ["uni", "uni"]),
        (["6.006/a.srt", "18.06/a.srt"], ["6.006", "18.06"]),
        (["README.md", "algebra/1.srt", "physics/1.srt"], [None, "algebra", "physics"]),
    ],
)
def test_courses_come_from_folders(tmp_path, paths, courses):
    assert [(r.id, r.course) for r in read(tmp_path, lectures(*paths)).resources] == list(
        zip(paths, courses, strict=True)
    )


def test_a_description_names_its_course_and_has_no_position():
    catalog = read_catalog(str(EXAMPLE))
    assert catalog.courses[0][:2] == ("probability", "A first course in probability")
    assert [(r.kind, r.position) for r in catalog.resources[:2]] == [("description", None), ("video", 1)]
    assert catalog.course_order == [Order("probability", "statistics")]
    assert from_files(Catalog, to_files(catalog)) == catalog


def test_each_file_left_out_is_named_with_its_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE_MB", 1)
    files = {
        **lectures("1.vtt", "1.srt"),
        "2.srt": b"\x00\x01\x02",
        "3.srt": "no cues here",
        "4.txt": "",
        "5.txt": "x" * (2**20 + 1),
        "6.srt": srt(*(f"voici la leçon numéro {n} sur les matrices carrées" for n in range(20))),
        "7.srt": srt("words of 1.vtt"),
        "LICENSE.md": "terms",
        "clip.mp4": b"",
    }
    write(tmp_path, {"private/secret.txt": "secret"})
    address = write(tmp_path / "uni", files)
    (tmp_path / "uni/8.txt").symlink_to(tmp_path / "private/secret.txt")
    (tmp_path / "uni/more").symlink_to(tmp_path / "private")
    catalog = read_catalog(address)
    assert [resource.id for resource in catalog.resources] == ["1.vtt"]
    hints = {"1.srt": "copy of 1.vtt", "2.srt": "not plain text", "3.srt": "no SRT", "4.txt": "empty"}
    hints |= {"5.txt": "larger", "6.srt": "not English", "7.srt": "copy of 1.vtt", "8.txt": "link", "more/": "link"}
    hints |= {"LICENSE.md": "licence", "clip.mp4": "kind of file"}
    assert {path: hints[path] in reason for path, reason in catalog.skipped} == dict.fromkeys(hints, True)


@pytest.mark.parametrize(
    "table",
    [
        "name,aliases\nheap,pile|stack\n",
        "\ufeffNAME; Aliases\r\nheap ;pile | stack\r\n;\r\n",
        "Our terms, 2027\t\n\naliases\tName\t\npile|stack\theap\t\n",
        'sep=;\n"name";"aliases"\n\n"heap";"pile|stack"',
    ],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, table):
    catalog = read(tmp_path, {**lectures("1.srt"), "Concepts.CSV": table})
    assert (catalog.terms, catalog.skipped) == ([Term("heap", ["pile", "stack"])], [])


cell = st.text(st.sampled_from("ab é,;\t|\"'=-\n"), min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cell, cell), max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_cells_survive_any_separator_and_formula_protection(rows, separator, has_title):
    text = io.StringIO()
    table = [["Pairs"], []] * has_title + [["Prerequisite", "Concept"]] + [list(map(protect, row)) for row in rows]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(table)
    sheet = parse_sheet(text.getvalue(), ("prerequisite", "concept"), ())
    assert [tuple(row.cells.values()) for row in sheet.rows] == rows


def test_resources_table_orders_files_and_adds_resources(tmp_path):
    table = "id,course,position,title,text\nb,,1,First,\na.srt,,2,,\nx,Other,5,,later\ny,OTHER,4,,sooner\nz,,,,about\n"
    catalog = read(tmp_path, {**lectures("a.srt", "b.srt"), "resources.csv": table})
    assert [r[:5] for r in catalog.resources] == [
        ("z", None, None, "z", "description"),
        ("y", "Other", 1, "y", "document"),
        ("x", "Other", 2, "x", "document"),
        ("b.srt", "uni", 1, "First", "video"),
        ("a.srt", "uni", 2, "A", "video"),
    ]


def test_a_bad_row_is_named_by_number_and_the_rest_are_read(tmp_path):
    tables = {
        "prerequisites.csv": "prerequisite,concept,label\na,b,Yes\n\na,c,maybe\n,c,1\nb,c,no\nb,c,1,extra\n",
        "mentions.csv": 'resource,concept,count\n1,a,"1,200"\n9,a,1\n1,b,2.5\n1,c,1.000\n',
        "resource_prerequisites.csv": "prerequisite,resource\n1,2\n1,1\nuni,2\n",
    }
    catalog = read(tmp_path, lectures("1.srt", "2.srt") | tables)
    assert [pair[:3] for pair in catalog.known_pairs] == [("a", "b", True), ("b", "c", False)]
    assert [count[:3] for count in catalog.given_counts] == [("1.srt", "a", 1200)]
    assert catalog.resource_order == [Order("1.srt", "2.srt")]
    bad = {"resource_prerequisites.csv": (3, 4), "prerequisites.csv": (4, 5, 7), "mentions.csv": (3, 4, 5)}
    assert [skipped.path for skipped in catalog.skipped] == [f"{name} row {n}" for name in bad for n in bad[name]]


@pytest.mark.parametrize(
    ("table", "message"),
    [("term\nheap\n", "no header row with 'name'"), ('name\nheap\n"tree\nlist\n', "row 3"), ("name,Name\n", "twice")],
)
def test_a_table_that_cannot_be_read_stops_the_run(tmp_path, table, message):
    with pytest.raises(TcplError, match=message):
        read(tmp_path, {**lectures("1.srt"), "concepts.csv": table})


@needs_shared
def test_a_real_course_is_read_whole_and_in_order():
    name = "mit-18.06-linear-algebra"
    with (SHARED / "course-order" / f"{name}.tsv").open() as file:
        expected = list(csv.DictReader(file, delimiter="\t"))
    catalog = read_catalog(str(SHARED / "courses" / name))
    assert [resource.id for resource in catalog.resources] == [row["file"] for row in expected]
    words = [len(text.text.split()) for text in catalog.texts]
    assert words == pytest.approx([int(row["words"]) for row in expected], rel=0.02)
