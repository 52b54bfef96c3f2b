"""Exports past the stated limits are refused, and leave no file."""

import pytest

from tests.studies import estimate, simulated
from wold.core import InputError, save_draws
from wold.core.study.export import draws
from wold.gui.export import save_chart


def test_a_chart_has_limited_panels_and_pixels(qapp, tmp_path):
    frame = simulated(51).set_axis([f"v{at}" for at in range(51)], axis=1)
    result = estimate(frame, kind="var", lags=1, draws=0, horizon=1)
    with pytest.raises(InputError, match="2,500 panels, not 2,601"):
        save_chart(result.shape("responses", {}), tmp_path / "all.svg")
    with pytest.raises(InputError, match="pixels"):
        save_chart(
            result.shape("forecast", {"variable": "v0"}), tmp_path / "a.png", width=70, height=70, dpi=600
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_draws_as_a_table_are_limited(kind, tmp_path, monkeypatch):
    monkeypatch.setitem(draws._MOST_CELLS, kind, 2099)
    with pytest.raises(InputError, match="2,100 numbers are too many"):
        save_draws(estimate(simulated(), draws=100), tmp_path / f"draws.{kind}")
    assert not list(tmp_path.iterdir())
