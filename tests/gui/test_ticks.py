from hypothesis import given
from hypothesis import strategies as st

from wold.gui.plots.ticks import numbers


@given(st.floats(-1e3, 1e3), st.floats(1e-2, 1e3), st.sampled_from([1e-8, 1.0, 1e12]), st.integers(0, 9))
def test_an_axis_always_has_a_scale_of_distinct_labels_that_say_where_they_are(low, span, unit, most):
    ticks = numbers(low * unit, (low + span) * unit, most)
    assert len({text for _, text in ticks}) == len(ticks) >= 2
    for value, text in ticks:
        assert abs(float(text.replace("−", "-").replace(",", "")) - value) <= 1e-3 * span * unit
