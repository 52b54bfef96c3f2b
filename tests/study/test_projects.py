import getpass
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import main
from tests.shared import ROOT
from tests.studies import simulated
from wold.core import InputError, open_project, run, save_project
from wold.core.data.study_data import load_what_works
from wold.core.numerics.parallel import Workers
from wold.core.study import project
from wold.core.study.examples import example_path, examples
from wold.core.study.files import save_study, study_from
from wold.core.study.running import make_ready
from wold.core.study.study import Model

KEPT = ROOT / "tests" / "study" / "kept_projects"
STUDY = """seed = 7  # lucky
[data]
# file = '{data}.old', or C:\\Users\\A. N. Author\\older.xlsx; see https://example.org/a/b, for a / b and c/d
file = '{data}'
[models.signs]
variables = ["a", "b", "c"]
draws = 200
shocks = ["up"]
restrictions = ["response(a, up, 0..2) > 0", "response(b, up, 0) = 0"]
[models.solved]
kind = "equations"
file = "models/ar.mod"
"""


@pytest.fixture
def saved(tmp_path):
    """A project on another machine, where nothing that it was made from exists."""
    home = tmp_path / "home"
    (home / "models").mkdir(parents=True)
    with pd.ExcelWriter(home / "data.xlsx", engine="xlsxwriter") as book:
        book.book.set_properties({"author": "A. N. Author"})
        frame = simulated().dropna()
        frame.set_axis(frame.index.astype(str)).to_excel(book, index_label="date")
    (home / "models/ar.mod").write_text(
        'var y; varexo e; parameters r;\n@#include "../values.inc"\nmodel; y = r*y(-1)+e; end; shocks; var e=1; end;'
    )
    (home / "values.inc").write_text("r = 0.5;")
    (home / "study.toml").write_text(STUDY.format(data=home / "data.xlsx"))
    assert main.main(["run", str(home / "study.toml"), "--out", str(tmp_path / "round.wold")]) == 0
    original = run(home / "study.toml")
    shutil.rmtree(home)
    return tmp_path / "round.wold", original


def written(result):
    return [output.name for output in result.plan.outputs if output.written]


def test_a_project_shows_its_results_without_estimating_and_reruns_to_the_same(saved):
    path, original = saved
    opened, again = open_project(path), run(path)
    for model, result in original.items():
        for name in written(result):
            pd.testing.assert_frame_equal(opened[model].table(name), result.table(name), check_exact=True)
            pd.testing.assert_frame_equal(again[model].table(name), result.table(name), check_exact=True)
        assert opened[model].summary == result.summary
        assert not opened[model].has_fit
    more = opened["signs"].table("responses", cumulative=True)
    pd.testing.assert_frame_equal(
        more, original["signs"].table("responses", cumulative=True), check_exact=True
    )


def test_a_project_holds_no_paths_names_or_pickles(saved, tmp_path):
    with zipfile.ZipFile(saved[0]) as archive:
        content = b"\n".join(
            [*(name.encode() for name in archive.namelist()), *map(archive.read, archive.namelist())]
        )
        assert json.loads(archive.read("project.json"))["seed"] == 7
    assert b"# lucky" in content
    assert (
        b"# file = 'data.xlsx.old', or older.xlsx; see https://example.org/a/b, for a / b and c/d" in content
    )
    for private in (
        str(tmp_path),
        str(ROOT),
        "A. N. Author",
        f"/{getpass.getuser()}/",
        "numpy._core",
        "PK\x03\x04",
    ):
        assert private.encode() not in content


def test_a_frame_from_python_goes_into_the_project(tmp_path):
    results = save_project(
        {"models": {"m": {"variables": ["a", "b"], "draws": 50}}}, tmp_path / "p.wold", data=simulated()
    )
    pd.testing.assert_frame_equal(
        run(tmp_path / "p.wold")["m"].table("forecast"), results["m"].table("forecast")
    )


@pytest.mark.parametrize("name", examples())
def test_every_example_runs_and_comes_back_whole(name, tmp_path):
    results = save_project(example_path(name), tmp_path / "p.wold")
    for model, opened in open_project(tmp_path / "p.wold").items():
        result = results.pop(model)
        for table in [*written(result), *result.tables]:
            pd.testing.assert_frame_equal(opened.table(table), result.table(table), check_exact=True)
            assert type(opened.shape(table, {})) is type(result.shape(table, {}))
        assert not opened.has_fit
    assert not results


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.wold")), ids=lambda path: path.stem)
def test_projects_from_earlier_versions_open_whole(path):
    opened, stored = open_project(path), project.open_study(path)
    assert list(opened) == list(stored.study.models)
    for model, result in opened.items():
        for key, shape in stored.results[model].shapes.items():
            name, options = key.split(" ", 1)
            pd.testing.assert_frame_equal(result.table(name, **json.loads(options)), shape.frame())
        assert not result.has_fit
    for model, result in run(path).items():
        name = next(name for name in ("responses", "parameters", *written(result)) if name in written(result))
        pd.testing.assert_frame_equal(result.table(name), opened[model].table(name), rtol=1e-4, atol=1e-7)


def test_a_project_of_each_kind_is_kept():
    kinds = {
        type(model)
        for path in KEPT.glob("*.wold")
        for model in project.open_study(path).study.models.values()
    }
    assert kinds == set(Model.__args__)


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {member: change(members.get(member))}).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("member", "change", "expected"),
    [
        (
            "project.json",
            lambda text: text.replace(b'"format": 1', b'"format": 2'),
            "install the newer version",
        ),
        ("project.json", lambda text: b"[]", "damaged"),
        ("results/1/numbers", lambda numbers: numbers[:100], "damaged"),
        ("results/1/index.json", lambda text: text.replace(b'"Bands"', b'"Path"'), "damaged"),
        ("study.toml", lambda text: text.replace(b"files/data-1", b"files/../.."), "points outside itself"),
        ("files/../escape", lambda _: b"", "points outside itself"),
        ("big.json", lambda _: bytes(project.MAX_TEXT_BYTES + 1), "too large"),
    ],
)
def test_a_project_that_is_not_sound_is_refused(saved, member, change, expected):
    with pytest.raises(InputError, match=expected):
        open_project(rewritten(saved[0], member, change))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_MEMBERS"])
def test_a_project_past_a_limit_is_neither_opened_nor_written(saved, tmp_path, monkeypatch, limit):
    ready = make_ready(saved[0])
    monkeypatch.setattr(project, limit, 2)
    with pytest.raises(InputError, match="too large"):
        open_project(saved[0])
    with pytest.raises(InputError, match="too large"):
        ready.save(tmp_path / "large.wold", {}, Workers())
    assert not (tmp_path / "large.wold").exists()


def test_a_project_cannot_include_a_file_from_outside(saved, tmp_path):
    (tmp_path / "private.txt").write_text("r = 0.1;")
    member = next(name for name in zipfile.ZipFile(saved[0]).namelist() if name.endswith("ar.mod"))
    outside = (tmp_path / "private.txt").as_posix().encode()
    with pytest.raises(InputError, match="points outside itself"):
        open_project(rewritten(saved[0], member, lambda text: text.replace(b"../values.inc", outside)))


def test_a_project_is_saved_into_a_folder_that_is_not_there_yet(saved, tmp_path):
    assert main.main(["run", str(saved[0]), "--out", str(tmp_path / "new" / "round.wold")]) == 0
    assert list(open_project(tmp_path / "new" / "round.wold")) == ["signs", "solved"]


def test_random_damage_is_refused_or_harmless(saved):
    (path, original), generator = saved, random.Random(0)
    whole, refused = path.read_bytes(), 0
    for trial in range(40):
        at = generator.randrange(len(whole)) if trial % 2 else len(whole) - 1 - generator.randrange(700)
        path.write_bytes(
            whole[:at] if trial % 5 == 0 else whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]
        )
        try:
            pd.testing.assert_frame_equal(
                open_project(path)["signs"].table("responses"), original["signs"].table("responses")
            )
        except InputError:
            refused += 1
    assert refused > 20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="starting 100 interpreters would be slow")
def test_killing_wold_at_100_moments_of_saving_never_leaves_an_unreadable_project(saved):
    script = """
import os, random, signal, sys, time
from pathlib import Path
import main; main.mount_package()
from wold.core.data.study_data import load_dataset
from wold.core.study.project import open_study, write_project
path = Path(sys.argv[1]); opened = open_study(path); dataset = load_dataset(opened.study, opened.folder)
def save(results): write_project(path, opened.study, dataset, opened.folder, results, opened.text)
start = time.perf_counter(); save({}); save(opened.results); cycle = time.perf_counter() - start
random.seed(0)
for _ in range(100):
    if not (child := os.fork()):
        while True: save({}); save(opened.results)
    time.sleep(random.uniform(0, 2 * cycle)); os.kill(child, signal.SIGKILL); os.waitpid(child, 0)
    print(len(open_study(path).results), flush=True)
"""
    counts = subprocess.check_output([sys.executable, "-c", script, saved[0]], cwd=ROOT, text=True).split()
    assert len(counts) == 100
    assert set(counts) == {"0", "2"}


AR = 'var y; varexo e; parameters r;\n@#include "{}"\nmodel; y = r*y(-1)+e; end; shocks; var e=1; end;'


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        return "\n".join(f"{name} {archive.read(name).decode('latin-1')}" for name in archive.namelist())


@pytest.mark.parametrize("how", ["absolute", "above", "linked", "from text"])
def test_includes_travel_with_a_project_and_name_no_folder(how, tmp_path):
    home = tmp_path / "users" / "alice" / "work"
    home.mkdir(parents=True)
    values = home.parents[1] / "values.inc"
    values.write_text("r = 0.5;")
    if how == "linked":
        (home / "link.inc").symlink_to(values)
    text = AR.format({"absolute": values.as_posix(), "linked": "link.inc"}.get(how, "../../values.inc"))
    (home / "ar.mod").write_text(text)
    model = f"text = '''{text}'''" if how == "from text" else "file = 'ar.mod'"
    (home / "study.toml").write_text(f"[models.m]\nkind = 'equations'\n{model}")
    expected = save_project(home / "study.toml", tmp_path / "p.wold")["m"].table("responses")
    shutil.rmtree(tmp_path / "users")
    save_project(tmp_path / "p.wold", tmp_path / "again.wold")
    pd.testing.assert_frame_equal(run(tmp_path / "again.wold")["m"].table("responses"), expected)
    assert not [word for word in ("alice", "users") if word in everything_in(tmp_path / "p.wold")]


@pytest.mark.parametrize("lost", ["files/data-1/data.wold-data", "files/model-2/in/ar.mod"])
def test_a_project_is_not_replaced_by_one_that_lacks_a_file(saved, lost):
    opened, before = project.open_study(saved[0]), saved[0].read_bytes()
    (opened.folder / lost).unlink()
    arguments = (saved[0], opened.study, load_what_works(opened.study, opened.folder), opened.folder, {})
    with pytest.raises(InputError, match="was not saved"):
        project.write_project(*arguments)
    assert saved[0].read_bytes() == before
    project.write_project(*arguments, whole=False)
    assert project.open_study(saved[0]).study.models["signs"] == opened.study.models["signs"]


def test_an_older_copy_of_an_included_file_outdates_the_model(saved):
    ready = make_ready(saved[0])
    task, folder = ready.tasks["solved"], ready.opened.folder
    values = folder / "files/model-2/values.inc"
    values.touch()
    assert not task.outdated(folder)
    values.write_text("r = 0.9;")
    os.utime(values, (0, 0))
    assert task.outdated(folder)
    with pytest.raises(InputError, match="changed during the run"):
        ready.save(saved[0], {"solved": task.run(Workers())}, Workers())


def test_a_project_saved_as_a_study_takes_its_includes_along(saved, tmp_path):
    opened, path = project.open_study(saved[0]), tmp_path / "plain.toml"
    (tmp_path / "ar").mkdir()
    (tmp_path / "ar/values.inc").write_text("r = 0.1; // somebody else's")
    texts = {save_study(opened.study, opened.folder, path, opened.text) for _ in range(2)}
    opened.unpacked.cleanup()
    pd.testing.assert_frame_equal(
        run(path)["solved"].table("responses"), saved[1]["solved"].table("responses")
    )
    assert len(texts) == 1
    assert "somebody" in (tmp_path / "ar/values.inc").read_text()


def test_a_study_saved_elsewhere_still_finds_what_its_text_includes(tmp_path):
    (tmp_path / "values.inc").write_text("r = 0.5;")
    (tmp_path / "elsewhere").mkdir()
    study = study_from({"models": {"m": {"kind": "equations", "text": AR.format("values.inc")}}})
    save_study(study, tmp_path, tmp_path / "elsewhere/s.toml")
    assert run(tmp_path / "elsewhere/s.toml")["m"].table("responses")["estimate"][1] == pytest.approx(0.5)


def test_tables_of_a_later_version_are_not_stored_under_an_earlier_ones_name(saved, monkeypatch):
    result = open_project(saved[0])["signs"]
    held = set(result.to_store(Workers()).shapes)
    result.table("responses", cumulative=True)
    assert set(result.to_store(Workers()).shapes) > held
    monkeypatch.setattr("wold.core.study.result.__version__", "99")
    assert set(result.to_store(Workers()).shapes) == held
    assert result.shape("responses", {"size": 2}).note.startswith("From Wold 99, unlike the saved results")
    assert "Wold 99" not in result.shape("responses", {}).note


def test_an_option_that_draws_do_not_have_is_refused(saved, tmp_path, capsys):
    asked = ["--model", "signs", "--result", "draws", "--set", "draws=10", "--out", str(tmp_path / "d.csv")]
    assert main.main(["export", str(saved[0]), *asked]) == 2
    assert "--set does not apply to draws" in capsys.readouterr().err
