"""The tables of a VECM: its relations, the tests on them, and its equations."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from wold.core.errors import InputError, within
from wold.core.language.parser import parse
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Curves, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.cointegration import JOHANSEN_OUTPUTS
from wold.core.study.outputs.diagnostics import statistic_columns, statistics_frame
from wold.core.study.outputs.least_squares import coefficient_frame
from wold.core.study.outputs.past import VariableOptions
from wold.core.study.plan import NoOptions, Output
from wold.core.var.error_correction import ErrorCorrection
from wold.core.var.relation_tests import linear_weights, restricted_relations, weak_exogeneity
from wold.core.var.settings import MAX_VARIABLES

_MOST_IN_WORDS = 3


class HypothesisOptions(Settings, frozen=True, kw_only=True):
    hypothesis: Annotated[
        tuple[str, ...],
        about(
            "Hypothesis",
            "Linear equations that the coefficients of every relation satisfy. For a unit elasticity: "
            "income = -money",
            blank="such as income = -money, rate = 0",
            max_length=MAX_VARIABLES,
        ),
    ] = ()


def _relation_names(form: ErrorCorrection) -> list[str]:
    return [f"relation {number}" for number in range(1, form.rank + 1)]


def _with_relations(fit: LinearFit) -> ErrorCorrection:
    if not fit.reduced.rank:
        raise InputError("With a rank of 0 there are no cointegrating relations.")
    return fit.reduced


def _relations(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    form = _with_relations(fit)
    names, errors = form.layout.level_names, form.relation_errors.T
    frame = coefficient_frame(_relation_names(form), names, form.relations.T, errors, np.inf)
    open_level = form.layout.case not in ("none", "restricted_constant")
    sentences = (_in_words(names, beta, i, open_level) for i, beta in enumerate(form.relations.T))
    note = f"In the long run, {'; '.join(sentences)}. " if form.rank <= _MOST_IN_WORDS else ""
    note += "β is normalised on the first variables, so put first those that belong in the relations."
    return Table(
        "Cointegrating relations", frame.rename(columns={"equation": "relation", "regressor": "term"}), note
    )


def _in_words(names: list[str], beta: Array, own: int, open_level: bool) -> str:
    terms = "".join(
        f" {'−' if weight > 0 else '+'} {abs(weight):.3g}" + f"·{name}" * (name != "constant")
        for i, (name, weight) in enumerate(zip(names, beta, strict=True))
        if weight and i != own
    )
    return f"{names[own]} =" + ((terms + " + a constant" * open_level).removeprefix(" +") or " 0")


def _relation_tests(fit: LinearFit, options: HypothesisOptions, workers: Workers) -> Table:
    form = _with_relations(fit)
    terms, weights, tests = form.layout.level_names, [], []
    for position, text in enumerate(options.hypothesis):
        with within("hypothesis", position):
            weights.append(linear_weights(parse(text), terms))
    if weights:
        joint = restricted_relations(form, np.array(weights))
        tests.append(("Hypothesis", ", ".join(options.hypothesis), joint, "rejected", "not rejected"))
    for term, unit in zip(terms, np.eye(len(terms)), strict=True):
        tests.append(
            ("Exclusion", term, restricted_relations(form, unit[None]), "belongs", "can be left out")
        )
    for i, name in enumerate(fit.model.variables.names):
        tests.append(("Weak exogeneity", name, weak_exogeneity(form, i), "adjusts", "need not adjust"))
    rows = [
        {"test": title, "of": of, **statistic_columns(test, no, yes)} for title, of, test, no, yes in tests
    ]
    note = (
        "Likelihood ratios, χ² given the rank, at 5%. Exclusion: the term is in no relation. Weak exogeneity: the "
        "variable does not adjust to any. In short samples they reject too often."
    )
    return Table("Tests on the relations", statistics_frame(rows).drop(columns="df2"), note)


def _short_run(fit: LinearFit, options: VariableOptions, workers: Workers) -> Table:
    form, rows = fit.reduced, chosen(fit.model.variables, options.variable)
    ols, equations = form.short_run, [f"Δ{fit.model.variables.names[row]}" for row in rows]
    errors = ols.standard_errors[rows] * np.sqrt(ols.degrees / form.history.periods)
    names = _relation_names(form) + form.layout.other_names
    frame = coefficient_frame(equations, names, ols.coefficients[rows], errors, np.inf)
    note = "The coefficients on the relations are the speeds of adjustment α. Standard errors are asymptotic."
    return Table("Error-correction equations", frame, note)


def _disequilibria(fit: LinearFit, options: NoOptions, workers: Workers) -> Curves:
    form = _with_relations(fit)
    return Curves(
        "Error-correction terms",
        Axis("relation", tuple(_relation_names(form))),
        Axis("line", ("β′z",)),
        Axis("date", (form.history.first + -1).run(form.history.periods)),
        form.disequilibria.T[:, None],
        note="A cointegrating relation keeps returning to its mean.",
    )


VECM_OUTPUTS = (
    replace(JOHANSEN_OUTPUTS[0], reported=True),
    Output("relations", "Cointegrating relations", "Parameters", _relations, reported=True),
    Output("relation_tests", "Tests on the relations", "Parameters", _relation_tests, HypothesisOptions),
    Output("regressions", "Error-correction equations", "Parameters", _short_run, VariableOptions),
    Output("error_correction", "Error-correction terms", "Parameters", _disequilibria),
)
