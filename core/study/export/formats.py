"""Which kinds of file each thing can be saved as, by suffix."""

import re
from collections.abc import Mapping
from pathlib import Path

from wold.core.errors import InputError, listing

CHARTS = {"png": "Picture", "svg": "Vector drawing", "pdf": "PDF"}
TABLES = {"xlsx": "Excel", "csv": "CSV", "tex": "LaTeX"}
DRAWS = {"csv": "CSV", "xlsx": "Excel", "npz": "NumPy", "mat": "MATLAB"}
REPORTS = {"pdf": "PDF", "docx": "Word", "html": "Web page"}
PAPERS = {"a4": (21.0, 29.7), "letter": (21.59, 27.94)}  # centimetres

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def format_of(path: Path, known: Mapping[str, str], what: str) -> str:
    if (suffix := path.suffix.lower().lstrip(".")) not in known:
        choices = listing((f".{each}" for each in known), "or")
        raise InputError(f"{what} can be saved as {choices}, and {path.name} is none of those.")
    return suffix


def printable(text: str) -> str:
    """Without control characters, which XML and LaTeX cannot hold."""
    return _UNPRINTABLE.sub(" ", text)
