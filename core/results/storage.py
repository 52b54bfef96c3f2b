"""Result shapes as plain data and raw numbers. Reading them back can build nothing but the classes listed here."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wold.core.data.periods import Frequency, Period
from wold.core.results import shapes
from wold.core.results.axes import Axis

_NUMBER_TYPES = ("<f8", "<i8", "<c16", "|b1")
_WIDEST = {"f": "<f8", "i": "<i8", "u": "<i8", "c": "<c16", "b": "|b1"}


def _classes() -> dict[str, type]:
    found: list[Any] = [
        Axis,
        Period,
        *(kind for kind in vars(shapes).values() if dataclasses.is_dataclass(kind)),
    ]
    for kind in found:  # grows as it goes, to take in subclasses at any depth
        found += [subclass for subclass in kind.__subclasses__() if subclass.__module__.startswith("wold.")]
    return {kind.__name__: kind for kind in found if isinstance(kind, type)}


class Encoder:
    """Arrays go to `numbers`, and the plain data say where."""

    def __init__(self) -> None:
        self.numbers = bytearray()

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or value is pd.NA or isinstance(value, str | bool | int):
            return None if value is pd.NA else value
        if isinstance(value, float):
            return value if np.isfinite(value) else {"number": str(value)}
        if isinstance(value, Frequency):
            return {"frequency": value.value}
        if isinstance(value, np.ndarray) and value.dtype.kind in _WIDEST:
            kind, start = _WIDEST[value.dtype.kind], len(self.numbers)
            self.numbers += value.astype(kind).tobytes()
            return {"array": kind, "shape": value.shape, "start": start}
        if isinstance(value, pd.DataFrame):
            columns = [value.iloc[:, at] for at in range(value.shape[1])]
            return {
                "frame": [[self.encode(c.name), str(c.dtype), self.encode(c.to_numpy())] for c in columns]
            }
        if isinstance(value, Mapping):
            return {"mapping": {key: self.encode(item) for key, item in value.items()}}
        if dataclasses.is_dataclass(value):
            parts = {
                field.name: self.encode(getattr(value, field.name)) for field in dataclasses.fields(value)
            }
            return {"class": type(value).__name__, "fields": parts}
        return [self.encode(item) for item in value]


class Decoder:
    """Raises ValueError, KeyError or TypeError on anything that an Encoder did not write."""

    def __init__(self, numbers: bytes) -> None:
        self._numbers, self._classes = numbers, _classes()

    def decode(self, plain: Any) -> Any:
        match plain:
            case list():
                return tuple(map(self.decode, plain))
            case {"number": str(text)}:
                return float(text)
            case {"frequency": str(name)}:
                return Frequency(name)
            case {"array": kind, "shape": list(shape), "start": int(start)} if kind in _NUMBER_TYPES:
                return np.frombuffer(self._numbers, kind, int(np.prod(shape)), start).reshape(shape)
            case {"frame": list(columns)}:
                series = [
                    pd.Series(self.decode(values), dtype=kind, name=name) for name, kind, values in columns
                ]
                return pd.concat(series, axis=1) if series else pd.DataFrame()
            case {"mapping": dict(items)}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"class": str(name), "fields": dict(parts)}:
                return self._classes[name](**{key: self.decode(part) for key, part in parts.items()})
            case dict():
                raise ValueError("unknown kind of stored value")
        return plain
