"""`wold selftest` notices what is wrong. (test_wheel.py shows that it passes otherwise.)"""

import shutil

import pytest

import main
from wold.core.study import selftest


def test_a_wrong_number_and_a_missing_file_fail_it_and_the_other_checks_go_on(tmp_path, monkeypatch, capsys):
    shutil.copytree(selftest.RESOURCES, tmp_path / "resources")
    studies = tmp_path / "resources/selftest"
    known = (studies / "known.csv").read_text()
    (studies / "known.csv").write_text(known.replace("0.02164750954", "0.02164751954"))
    (studies / "growth.mod").unlink()
    monkeypatch.setattr(selftest, "STUDIES", studies)
    with pytest.raises(SystemExit, match="1"):
        main.main(["selftest", "--no-window"])
    lines = capsys.readouterr().out.splitlines()
    failed = [line for line in lines if line.startswith("FAILED")]
    assert len(failed) == 2
    assert "Least squares" in failed[0]
    assert "off by 1e-08" in failed[0]
    assert "growth.mod" in failed[1]
    assert lines[-2].startswith("ok")
