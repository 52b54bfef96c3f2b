"""The manual's pages, cut into sections that can be searched."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
_EXCERPT = 90


@dataclass(frozen=True)
class Section:
    page: str
    heading: str
    text: str  # without markup

    def excerpt(self, word: str) -> str:
        """A few words around the first use of `word`."""
        start = self.text.rfind(" ", 0, max(self.text.lower().find(word) - _EXCERPT // 3, 0)) + 1
        return "…" * (start > 0) + self.text[start : start + _EXCERPT]


@dataclass(frozen=True)
class Page:
    markdown: str
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].heading


def anchor(heading: str) -> str:
    """What follows the # in a link to this heading, by GitHub's rule."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def read_pages() -> dict[str, Page]:
    """Every page by the name of its file: the contents, and then in the order in which they list them."""
    listed = re.findall(r"\]\(([\w-]+)\.md\)", (DOCS / "index.md").read_text(encoding="utf-8"))
    return {name: _read(name) for name in ("index", *listed)}


def search(pages: Iterable[Page], words: list[str]) -> list[Section]:
    """The sections that hold every word: first those with the words in their heading, then by frequency."""
    found = [
        section
        for page in pages
        for section in page.sections
        if all(word in f"{page.title} {section.heading} {section.text}".lower() for word in words)
    ]

    def rank(section: Section) -> tuple[int, ...]:
        heading, text = section.heading.lower(), section.text.lower()
        return sum(word in heading for word in words), text.count(" ".join(words)), *map(text.count, words)

    return sorted(found, key=rank, reverse=True)


def _read(name: str) -> Page:
    markdown = (DOCS / f"{name}.md").read_text(encoding="utf-8")
    parts: list[list[str]] = []
    in_code = False
    for line in markdown.splitlines():
        in_code ^= line.lstrip().startswith("```")
        if not parts or (not in_code and re.match("#+ ", line)):
            parts.append([line.lstrip("# ")])
        else:
            parts[-1].append(line)
    return Page(markdown, [Section(name, _plain(part[0]), _plain(" ".join(part[1:]))) for part in parts])


def _plain(markdown: str) -> str:
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", markdown)
    return " ".join(re.sub(r"```\w*|`|\*\*|-{3,}:?", "", text).replace("|", " ").split())
