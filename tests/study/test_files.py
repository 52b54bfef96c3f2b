import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wold.core import InputError, run
from wold.core.settings import replace
from wold.core.study.examples import example_path, examples
from wold.core.study.files import parse_study, save_study, study_from, study_text, write_atomically
from wold.core.var.priors import Flat

COMMENTED = """format = 1
seed = 4  # as in the paper

[data]
file = "us.csv"

# The committee's model
[models.baseline]
kind = "bvar"
variables = ["gdp", "rate"]
lags = 4  # a year
prior = { tightness = 0.3 }
"""

texts = st.text(st.characters(codec="utf-8"), max_size=12)
models = st.fixed_dictionaries(
    {"variables": st.lists(texts, max_size=3)},
    optional={
        "lags": st.integers(1, 12),
        "restrictions": st.lists(texts, max_size=3),
        "sample": st.tuples(texts, texts),
        "prior": st.sampled_from(["flat", {"tightness": 1e-5, "mean": {"a b": 0.9}}, {"decay": 1.0}]),
        "tables": st.dictionaries(texts, st.just({"of": "responses", "size": 0.25}), max_size=2),
    },
)
studies = st.fixed_dictionaries(
    {"title": texts, "series": st.dictionaries(texts, texts, max_size=2)},
    optional={"models": st.dictionaries(st.sampled_from(["a", "b.c", "x y"]), models)},
).map(study_from)


@given(studies, studies)
def test_any_study_survives_saving_also_over_any_other(study, earlier):
    for original in ("", study_text(earlier), COMMENTED):
        read = parse_study(study_text(study, original))
        assert (read, list(read.models)) == (study, list(study.models))


@pytest.mark.parametrize("text", [COMMENTED, *(example.path.read_text() for example in examples().values())])
def test_saving_without_a_change_changes_nothing(text):
    assert parse_study(study_text(parse_study(text), text)) == parse_study(text)
    assert set(text.splitlines()) <= set(study_text(parse_study(text), text).splitlines())


def test_an_edit_keeps_comments_and_stated_defaults():
    study = parse_study(COMMENTED)
    model = replace(study.models["baseline"], draws=99, prior=Flat())
    text = study_text(replace(study, models={"baseline": model, "other": model}), COMMENTED)
    assert all(
        part in text for part in ("# as in the paper", "# The committee's model", "lags = 4  # a year")
    )
    assert parse_study(text).models == {"baseline": model, "other": model}


def test_renaming_a_model_keeps_its_comments():
    study = parse_study(COMMENTED + '\n[models.last]\nvariables = ["gdp"]\n')
    renamed = replace(study, models={"main": study.models["baseline"], "last": study.models["last"]})
    text = study_text(renamed, COMMENTED + '\n[models.last]\nvariables = ["gdp"]\n')
    assert all(
        part in text for part in ("# as in the paper", "# The committee's model", "lags = 4  # a year")
    )
    assert list(parse_study(text).models) == ["main", "last"]


def test_paths_follow_a_study_to_another_folder(tmp_path):
    (tmp_path / "round 2").mkdir()
    text = save_study(parse_study(COMMENTED), tmp_path, tmp_path / "round 2" / "study.toml", COMMENTED)
    assert parse_study(text).data.file == "../us.csv"


def test_a_saved_example_takes_its_data_along_and_overwrites_nothing(tmp_path):
    example = example_path("monetary-policy")
    (tmp_path / "us_monthly_fred.csv").write_text("mine")
    text = save_study(parse_study(example.read_text()), example.parent, tmp_path / "copy.toml")
    assert parse_study(text).data.file == "us_monthly_fred-2.csv"
    assert (tmp_path / "us_monthly_fred.csv").read_text() == "mine"
    assert run(tmp_path / "copy.toml")["baseline"].summary["draws"] == 5000


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "study.toml").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "study.toml", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_saving_adds_only_what_was_changed_and_above_the_next_models_comment(tmp_path):
    example = example_path("monetary-policy")
    study = parse_study(before := example.read_text())
    edited = replace(study, models=study.models | {"baseline": replace(study.models["baseline"], trend=True)})
    after = save_study(edited, tmp_path, tmp_path / "study.toml", before)
    assert [line for line in after.splitlines() if line not in before.splitlines()] == ["trend = true"]
    assert after.index("trend = true") < after.index("# Ordering")


def test_keys_and_choices_in_another_letter_case_read_and_save_in_place():
    typed = COMMENTED
    for word in ("format", "seed", "data", "file", "kind", "bvar", "lags", "tightness"):
        typed = typed.replace(word, word.upper())
    study = parse_study(typed)
    assert study == parse_study(COMMENTED)
    edited = replace(study, models={"baseline": replace(study.models["baseline"], lags=2)})
    assert study_text(edited, typed) == typed.replace("LAGS = 4", "LAGS = 2")
    with pytest.raises(InputError, match="'LAGS' and 'lags' are the same key"):
        parse_study(typed + "lags = 2")
