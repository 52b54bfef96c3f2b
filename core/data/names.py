"""Short names, fit for formulas, for series that a file names awkwardly."""

import re
from collections import Counter, defaultdict
from collections.abc import Container

from wold.core.data.reading.words import plain

_LONGEST = 24
_FILLERS = {"a", "and", "at", "by", "de", "des", "du", "en", "for", "in", "la", "le", "of", "on", "the", "to"}


def short_names(names: list[str]) -> list[str]:
    """A plain word stays as it is. Others keep their first words, and whichever tell them from their like."""
    awkward = {name: _words(name) for name in names if not (_is_word(name) and len(name) <= 40)}
    alike = defaultdict(list)
    for name, parts in awkward.items():
        alike[_opening(parts)].append(name)
    taken = set(names) - set(awkward)
    short, stems = {}, Counter[str]()
    for opening, group in alike.items():
        uses = Counter(part for name in group for part in set(awkward[name]))
        for name in group:
            own = [part for part in awkward[name] if uses[part] < len(group)]
            stem = "_".join([opening[:_LONGEST], *own[:4]]).strip("_") or "series"
            stem = stem if _is_word(stem) else f"x{stem}"
            stems[stem] += 1
            short[name] = free_name(stem, taken, stems[stem])
            taken.add(short[name])
    return [short.get(name, name) for name in names]


def free_name(stem: str, taken: Container[str], number: int = 1) -> str:
    """`stem`, or else with a number from `number` on."""
    name = stem
    while name in taken:
        name, number = f"{stem}_{max(number, 2)}", max(number, 2) + 1
    return name


def _is_word(name: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]\w*", name))


def _words(name: str) -> list[str]:
    parts = re.findall(r"[^\W_]+", plain(name.replace("%", " pct ").replace("'s", "")))
    prose = " " in name and len(parts) > 3
    return [part for i, part in enumerate(parts) if not (prose and part in _FILLERS and 0 < i < 8)]


def _opening(parts: list[str]) -> str:
    opening = ""
    for part in parts:
        if opening and len(opening) + len(part) >= _LONGEST:
            break
        opening = f"{opening}_{part}".lstrip("_")
    return opening
