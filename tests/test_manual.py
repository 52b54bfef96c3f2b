"""The manual's examples run as printed, and its links lead somewhere.

A page's blocks run in order, in a folder that holds the bundled data and models. A `toml` or `mod` block that
names a file in its first line is saved as that file, and a study is then run. An `output` block is what the
Python before it prints.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

import main
from tests.shared import ROOT
from wold.gui.help.pages import anchor

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)")


def blocks(page):
    return [
        (language, re.sub(f"(?m)^{indent}", "", text))
        for indent, language, text in BLOCK.findall(page.read_text("utf-8"))
    ]


def agrees(printed, shown):
    """Words exactly, and numbers to one unit in their last digit, as processors may round differently."""
    printed, shown = (NUMBER.split(re.sub(r"\s+", " ", text.strip())) for text in (printed, shown))
    return [text.strip() for text in printed[::2]] == [text.strip() for text in shown[::2]] and all(
        abs(float(ours) - float(theirs)) <= 1.001 * 10 ** -len(theirs.partition(".")[2]) * ("." in theirs)
        for ours, theirs in zip(printed[1::2], shown[1::2], strict=True)
    )


def test_the_comparison_of_output():
    assert agrees("gdp   -0.31  12\n", "gdp -0.30 12")
    assert not any(
        agrees("gdp -0.32 12", other) for other in ("gdp -0.30 12", "gdp -0.32 13", "cpi -0.32 12")
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    for folder in ("data", "models"):
        shutil.copytree(ROOT / "resources" / folder, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for language, text in blocks(page):
        file = re.match(rf"(?:#|//) ([\w-]+\.{language})\n", text)
        if file:
            (tmp_path / file[1]).write_text(text, encoding="utf-8")
        if language == "toml" and "models" in tomllib.loads(text) and file:
            assert main.main(["run", file[1], "--out", f"{file[1]}-results"]) == 0, capsys.readouterr().err
        elif language == "python":
            capsys.readouterr()
            exec(compile(text, page.name, "exec"), names)  # noqa: S102
            printed = capsys.readouterr().out
        elif language == "output":
            assert agrees(printed, text), printed
        elif language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            for command in filter(None, (shlex.split(line, comments=True) for line in lines)):
                assert command[0] == "wold"
                ran = subprocess.run([sys.executable, ROOT / "main.py", *command[1:]], capture_output=True)
                assert ran.returncode == 0, ran.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            assert heading in map(anchor, re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))), heading
