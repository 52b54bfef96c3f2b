"""True values rank uniformly in the posterior. tests/benchmarks/equation_ranks.py is the long version."""

from itertools import islice

import pandas as pd
import pytest

from tests.estimation.ranks import Multiplier, PresentValue, p_values, ranks


@pytest.mark.parametrize("case", [Multiplier, PresentValue])
def test_true_values_rank_uniformly(case, monkeypatch):
    monkeypatch.setattr("wold.core.study.methods.bayes.Bayes._evidence", lambda *_: {})  # ranks do not use it
    assert p_values(pd.DataFrame(islice(ranks(case, chains=2), 24))).min(axis=None) > 0.003
