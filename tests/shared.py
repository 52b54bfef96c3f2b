"""Where the tests find the repository and the reference material beside it."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def reference(name):
    return json.loads((SHARED / "reference" / f"{name}.json").read_text(encoding="utf-8"))
