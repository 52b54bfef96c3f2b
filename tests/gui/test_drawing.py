"""Charts and tables of awkward numbers are drawn, and say what the numbers are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from wold.core.data.periods import Frequency, Period
from wold.core.results.axes import Axis
from wold.core.results.rounding import rounded_columns
from wold.core.results.shapes import Bands, Contributions, Curves
from wold.gui.plots.chart import Chart, Panel
from wold.gui.plots.charts import chart_of
from wold.gui.plots.drawing import Drawing
from wold.gui.plots.layers import Line
from wold.gui.plots.table_view import TableView, shown_frame

SCALES = st.sampled_from([0.0, 1e-300, 1e-8, 1.0, 1e12, 1e300])


def drawn(qapp, shape, ratio=1.0):
    drawing, image = (
        Drawing(qapp.font(), qapp.font()),
        QImage(int(600 * ratio), int(400 * ratio), QImage.Format.Format_RGB32),
    )
    image.setDevicePixelRatio(ratio)
    drawing.chart = chart_of({"": shape})
    size = drawing.arrange(QSize(600, 400))
    with QPainter(image) as painter:
        drawing.draw(painter, QRectF(0, 0, size.width(), size.height()))
    return drawing, np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4).copy()


@given(
    SCALES,
    st.sampled_from([0.0, 1.0, 1e15]),
    st.sampled_from([1, 2, 30, 400]),
    st.sampled_from([1.0, np.nan, np.inf]),
    st.sampled_from([None, Frequency.ANNUAL, Frequency.QUARTERLY, Frequency.MONTHLY]),
)
def test_any_numbers_are_drawn_within_their_axes(qapp, scale, level, count, odd, frequency):
    x = Axis(
        "x", tuple(Period(frequency, 1990 * frequency.per_year).run(count) if frequency else range(count))
    )
    values = level + scale * np.random.default_rng(count).normal(size=(1, 7, count))
    values[..., count // 2] += odd - 1
    panels, parts = Axis("variable", ("a",)), Axis("part", tuple("bcdefgh"))
    for shape in (
        Bands("", (panels,), x, values.swapaxes(1, 2)),
        Curves("", panels, parts, x, values),
        Contributions("", panels, parts, x, values, values[:, 0]),
    ):
        drawing, _ = drawn(qapp, shape)
        (low, high), shown = drawing.frame(0).y_range, values[0, 0][np.abs(values[0, 0]) < 1e300]
        assert low < high and ((low <= shown) & (shown <= high)).all()
        assert drawing.chart.panel(0).readout(x.positions[0], 0)


@pytest.mark.parametrize(("shock", "lines"), [("policy", [2, 1]), ("rate", [2, 2])])
def test_another_models_shock_is_drawn_only_where_it_belongs_or_is_named(shock, lines):
    def bands(*shocks):
        values = np.full((1, len(shocks), 3, 7), np.nan)
        return Bands("", (Axis("variable", ("a",)), Axis("shock", shocks)), Axis("x", (0, 1, 2)), values)

    chart = chart_of({"one": bands("policy", "demand"), "two": bands(shock)})
    solid = [
        [each for each in chart.panel(at).layers if isinstance(each, Line) and not each.dashed]
        for at in (0, 1)
    ]
    assert list(map(len, solid)) == lines
    assert chart.legend[1].text == ("two" if shock == "policy" else "two, rate shock")


@pytest.mark.parametrize("ratio", [1.0, 1.5, 2.0])
def test_a_long_line_keeps_its_weight_on_a_dense_screen(qapp, ratio):
    values = np.full((1, 300, 7), np.nan)
    values[..., 0] = 1
    shape = Bands("", (Axis("variable", ("a",)),), Axis("x", tuple(range(300))), values, zero_line=False)
    drawing, pixels = drawn(qapp, shape, ratio)
    middle = round(float(drawing.frame(0).y(1)) * ratio)
    redness = pixels[middle - 5 : middle + 6, 300, 2] / 255  # the line has none
    assert (1 - redness).sum() / ratio == pytest.approx(1.3, abs=0.4)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=5), st.sampled_from([1e-8, 1.0, 1e12]))
def test_a_table_keeps_two_digits_at_any_scale(values, scale):
    (column,) = rounded_columns(pd.DataFrame({"estimate": scale * np.array(values)}))
    read = [float(column.text(row).replace("−", "-").replace(",", "")) / scale for row in range(len(values))]
    assert read == pytest.approx(values, rel=0.051)


def test_the_shocks_names_stay_in_sight_and_take_no_click(app):
    app.example("long-run")
    app.window.resize(900, 330)
    charts = app.tab("Results").output.view.charts
    canvas, bar = charts.canvas, charts.verticalScrollBar()
    canvas.least = (8.4, 20)
    charts.show_chart(charts.chart)
    top = int(canvas.cell(0).top())

    def headers():
        return charts.surface.grab(QRect(0, round(canvas._header_box().top()), 400, 18)).toImage()

    unscrolled = headers()
    bar.setValue(top + 100)
    assert canvas._header_box().top() == top + 100
    assert headers() == unscrolled
    assert [canvas.index_at(QPointF(100, top + y)) for y in (105, 150)] == [None, 0]


def test_a_table_hides_a_mean_and_median_that_repeat_its_estimates(qapp):
    table = TableView()
    table.show_frame(pd.DataFrame({"name": ["mean"], "estimate": [1.5], "mean": [1.5], "q50": [1.5]}))
    assert list(shown_frame(table).columns) == ["Name", "Estimate"]
    table.show_frame(pd.DataFrame({"name": ["mean"], "estimate": [1.5], "mean": [1.0], "q50": [1.5]}))
    assert list(shown_frame(table).columns) == ["Name", "Estimate", "Mean", "Median"]


def test_named_points_each_have_a_labelled_row_with_room_for_it(qapp):
    names = tuple(f"parameter {at}" for at in range(30))
    values = np.arange(60.0).reshape(1, 2, 30)
    axes = Axis("measure", ("bias",)), Axis("estimator", ("a", "b")), Axis("name", tuple(range(30)), names)
    drawing, _ = drawn(qapp, Curves("Bias", *axes, values, errors=np.ones_like(values)))
    panel, frame = drawing.chart.panel(0), drawing.frame(0)
    ticks = panel.y_ticks(*frame.y_range, 9)
    assert [text for _, text in ticks] == list(names)
    assert frame.box.height() / 30 > QFontMetricsF(qapp.font()).height()
    assert panel.readout(0, ticks[7][0]) == "parameter 7\na: 7\nb: 37"


@pytest.mark.parametrize(("spare", "units"), [(500, "percentage points"), (85, "pp")])
def test_units_are_shortened_and_not_cut_off(qapp, monkeypatch, spare, units):
    width = spare + round(QFontMetricsF(qapp.font()).horizontalAdvance("10-year Treasury yield"))
    written, drawing = [], Drawing(qapp.font(), qapp.font())
    monkeypatch.setattr(drawing, "_text", lambda painter, box, text, *_: written.append(text))
    drawing.chart = Chart("", 1, lambda _: Panel("10-year Treasury yield", [], "percentage points"))
    drawing.arrange(QSize(width, 300))
    image = QImage(width, 300, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        drawing.draw(painter, QRectF(image.rect()))
    assert written[-2:] == ["10-year Treasury yield", units]
