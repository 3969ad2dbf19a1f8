import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import SHARED, needs_shared, srt, write
from tcpl.ingest.captions import Cue, parse_captions
from tcpl.ingest.decoding import Unreadable, decode
from tcpl.ingest.documents import parse_markdown
from tcpl.ingest.reader import read_catalog


def spoken(source):
    return " ".join(cue.text for cue in parse_captions(source).cues)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<i>a</i> <font color='red'>b</font> {\\an8}c", "a b c"),
        ("<v Dr Lee>a <c.loud>b</c><00:00:01.000> c</v>", "a b c"),
        ("n < 5 and k > 2", "n < 5 and k > 2"),
        ("a List<int> &amp; n &lt; 5 &not a set", "a List<int> & n < 5 &not a set"),
        ("PROFESSOR: so [LAUGHTER] a[index] is [1, 2]", "so a[index] is [1, 2]"),
        (">> yes", "yes"),
        ("DNA: a molecule", "DNA: a molecule"),
        ("12", "12"),
        ("p --> q", "p --> q"),
    ],
)
def test_a_cue_keeps_what_was_spoken(line, expected):
    assert spoken(srt("start", line, "end")) == f"start {expected} end"


def test_webvtt_identifiers_comments_and_styles_are_not_speech():
    source = (
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.500 --> 00:02.000 align:start\none\n\n"
        "NOTE check\nthis later\n\nsecond cue\n01:00:02.000 --> 01:00:03.000\ntwo\n"
    )
    assert parse_captions(source).cues == [Cue(1.5, "one"), Cue(3602, "two")]


def test_lines_that_roll_up_the_screen_are_read_once():
    assert spoken(srt("one", "one\ntwo", "two", "two\nthree")) == "one two three"


def test_a_damaged_time_is_reported_and_its_words_kept():
    captions = parse_captions(srt("one", "two", "three").replace("00:00:10,000 -->", "00:xx:10 -->"))
    assert captions == ([Cue(0, "one two"), Cue(20, "three")], [6])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert decode("Bayes’ naïve\xa0café\r\n".encode(encoding)) == "Bayes’ naïve café\n"


def test_utf8_that_mixes_scripts_is_not_taken_for_another_encoding():
    assert decode("each 谅佰悸沮 outcome".encode()) == "each 谅佰悸沮 outcome"


def test_markdown_gives_its_prose_and_title():
    source = "---\ntitle: 'Week 1'\n---\n# Heaps\nA **heap** is [a tree](http://x).\n```\ncode()\n```\n- one\n- two"
    assert parse_markdown(source) == ("Week 1", "Heaps\n\nA heap is a tree.\n\none\n\ntwo")


lines = st.from_regex(r"[a-z0-9é]{1,8}( [a-z0-9é,.]{1,8}){0,5}", fullmatch=True)


@given(
    st.lists(st.tuples(st.integers(0, 35_999_999), lines), min_size=1, max_size=8, unique_by=lambda cue: cue[1]),
    st.sampled_from(["{n}\n{t},{ms} --> {t},{ms}", "{t}.{ms} --> {t}.{ms} line:0", "{t}.{ms},{t}.{ms}"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_every_format_gives_back_the_cues_written(cues, timing, line_end):
    def block(number, time, text):
        clock = f"{time // 3_600_000}:{time // 60_000 % 60:02}:{time // 1000 % 60:02}"
        return f"{timing.format(n=number, t=clock, ms=f'{time % 1000:03}')}\n{text}\n\n"

    source = "".join(block(number, *cue) for number, cue in enumerate(cues, 1)).replace("\n", line_end)
    assert [(round(seconds * 1000), text) for seconds, text in parse_captions(decode(source.encode())).cues] == cues


@given(st.lists(st.text(max_size=12) | st.sampled_from(["\n", "\n\n", "0:00:01.0 --> 0:00:02.0", "WEBVTT", "1"])))
def test_any_text_gives_cues_or_a_reason(parts):
    with contextlib.suppress(Unreadable):
        assert all(cue.text.strip() and cue.seconds >= 0 for cue in parse_captions("".join(parts)).cues)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "bom-crlf.srt",
        "clean.srt",
        "clean.vtt",
        "dot-times.srt",
        "no-index.srt",
        "sounds-and-speaker.srt",
        "teams-unpadded.vtt",
        "utf-16.srt",
        "youtube-rolling.en.vtt",
        "youtube.sbv",
    ],
)
def test_one_lecture_in_many_forms(name, tmp_path):
    forms = SHARED / "caption-forms"
    catalog = read_catalog(write(tmp_path, {name: (forms / "files" / name).read_bytes()}))
    assert catalog.texts[0].text == (forms / "expected.txt").read_text().strip()


@needs_shared
def test_public_format_tests_are_each_read_or_named():
    folder = SHARED / "format-tests"
    catalog = read_catalog(str(folder))
    accounted = {resource.id for resource in catalog.resources} | {skipped.path for skipped in catalog.skipped}
    assert accounted >= {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()}
