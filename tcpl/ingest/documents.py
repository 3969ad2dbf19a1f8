"""Plain text and Markdown."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

SUFFIXES = (".md", ".markdown", ".txt")
_FRONT_MATTER = re.compile(r"\A\s*---\n(\w[\w-]*:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*(.+)$", re.MULTILINE)
_HTML_TAG = re.compile(r"<[^<>]*>")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


class Document(NamedTuple):
    title: str | None
    text: str


def parse_markdown(source: str) -> Document:
    """The prose, without markup or code blocks. Paragraphs stay apart, so that no phrase spans two."""
    title = None
    if front := _FRONT_MATTER.match(source):
        source = source[front.end() :]
        if named := _TITLE.search(front[1]):
            title = named[1].strip("\"' ")
    paragraphs = []
    blocks = _MARKDOWN.parse(source)
    for index, block in enumerate(blocks):
        if block.type == "html_block":
            paragraphs.append(" ".join(_HTML_TAG.sub(" ", block.content).split()))
        elif block.type == "inline":
            paragraphs.append(
                "".join(
                    " " if part.type.endswith("break") else part.content
                    for part in block.children or []
                    if part.type not in ("html_inline", "image")
                )
            )
            if index == 1 and blocks[0].type == "heading_open":
                title = title or paragraphs[-1]
    return Document(title, "\n\n".join(filter(None, paragraphs)))
