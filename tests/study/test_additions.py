from pathlib import Path

import pytest

from tests.studies import simulated
from wold.core.data.study_data import load_dataset
from wold.core.study.additions import added_names, may_mention
from wold.core.study.files import study_from


def dataset(**keys):
    return load_dataset(study_from(keys), Path(), simulated())


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"series": {"d": "2*a"}}, set()),
        ({"series": {"d": "2*a", "e": "b"}}, {"e"}),
        ({"series": {"d": "a + a"}}, None),
        ({"series": {"d": "2*a", "b": "2*b"}}, None),
        ({"series": {"d": "2*a"}, "labels": {"a": {"title": "Output"}}}, None),
        ({}, None),
    ],
)
def test_only_new_series_count_as_additions(keys, expected):
    assert added_names(dataset(series={"d": "2*a"}), dataset(**keys)) == expected


def test_equations_mention_a_series_in_any_case_and_through_macros():
    text = '@#define place = "us"\nvar Y_@{place}; varexo e; model; Y_@{place} = e; end;'
    model = study_from({"models": {"m": {"kind": "equations", "text": text}}}).models["m"]
    assert [may_mention(model, Path(), [name]) for name in ("y_us", "E", "y_uk")] == [True, True, False]
