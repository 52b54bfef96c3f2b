"""The manual's first study and its Python run as printed, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_study_and_the_python_on_the_study_page_run(tmp_path):
    blocks = dict(
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/study-file.md").read_text("utf-8"), re.DOTALL)
    )
    shutil.copy(ROOT / "resources/data/us_macrodata.csv", tmp_path)
    (tmp_path / "study.toml").write_text(blocks["toml"])
    mount = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import main; main.mount_package()\n"
    script = mount + blocks["python"] + "print(len(forecast), len(result.table('peak')))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).endswith(
        "24 512\n"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
