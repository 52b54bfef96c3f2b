"""A line of cells as a code for each, so that a long file's few distinct texts are each looked at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Integers


def numbered(keys: Integers) -> tuple[Integers, Integers]:
    """The keys numbered from 0 in the order in which they appear, and where each first does."""
    if not keys.size or np.ptp(keys) > 4 * keys.size:
        keys = np.unique(keys, return_inverse=True)[1]
    else:
        keys = keys - keys.min()
    table = np.full(keys.max(initial=0) + 1, keys.size)
    np.minimum.at(table, keys, np.arange(keys.size))
    firsts = np.sort(table[table < keys.size])
    table[keys[firsts]] = np.arange(firsts.size)
    return table[keys], firsts


def crossed(first: Integers, second: Integers) -> Integers:
    """A code for each pair of codes that occurs."""
    return numbered(first * (second.max() + 1) + second)[0]


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Integers
    texts: list[str]  # distinct, in the order in which they appear

    @classmethod
    def of(cls, texts: Sequence[str]) -> Labels:
        known = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(np.fromiter(map(known.__getitem__, texts), np.int64, len(texts)), list(known))

    def __getitem__(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def tolist(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes.tolist()))

    def respelled(self, texts: Sequence[str]) -> Labels:
        """With a new text for each of its own; some may now be the same."""
        merged = Labels.of(texts)
        return Labels(merged.codes[self.codes], merged.texts)

    def filled_down(self) -> Labels:
        """For a label that is written only where it changes."""
        if "" not in self.texts:
            return self
        written = np.where(self.codes != self.texts.index(""), np.arange(len(self.codes)), 0)
        codes, firsts = numbered(above := self.codes[np.maximum.accumulate(written)])
        return Labels(codes, [self.texts[code] for code in above[firsts]])
