"""The words of Dynare's language, by what Wold does with them."""

import re

from wold.core.equations.reading.blocks import DECLARATIONS

OTHER_LIKELIHOOD_BLOCKS = ("filter_initial_state", "heteroskedastic_shocks")
OTHER_LIKELIHOOD_OPTION = re.compile(r"\b(?:dsge_var|endogenous_prior|lik_init\s*=\s*[45])\b", re.I)

BLOCKS = (
    "model", "steady_state_model", "initval", "endval", "histval", "shocks", "mshocks", "observation_trends",
    "estimated_params", "estimated_params_init", "estimated_params_bounds", "optim_weights", "osr_params_bounds",
    "homotopy_setup", "conditional_forecast_paths", "occbin_constraints", "shock_groups", "moment_calibration",
    "irf_calibration", "matched_moments", "epilogue", "ramsey_constraints", *OTHER_LIKELIHOOD_BLOCKS,
)  # fmt: skip
STEADY = ("steady", "check", "resid")
SOLVES = (
    *("stoch_simul", "estimation", "simul", "perfect_foresight_solver", "extended_path", "occbin_solver"),
    *("calib_smoother", "method_of_moments", "perfect_foresight_with_expectation_errors_solver"),
)
"""The model is taken as it stands at the first of these."""

_OPTIMAL = (
    "Wold does not derive optimal policy. Write the policy rule, or the first-order conditions, as equations."
)
_TRENDS = "Wold does not remove trends from variables. Write the model in stationary form."
_EDITS = "Wold does not apply this change to the model. Make it in the declarations and equations themselves."
REFUSED = {
    **dict.fromkeys(("ramsey_model", "ramsey_policy", "discretionary_policy", "osr"), _OPTIMAL),
    **dict.fromkeys(("trend_var", "log_trend_var"), _TRENDS),
    **dict.fromkeys(("change_type", "model_replace", "model_remove", "var_remove"), _EDITS),
    **dict.fromkeys(
        ("load_params_and_steady_state", "initval_file"),
        "This loads values that the model needs from another file. Write them as plain assignments.",
    ),
}
"""Skipping one of these would change the numbers."""

REPORTS = (
    "write_latex_dynamic_model", "write_latex_static_model", "write_latex_original_model", "collect_latex_files",
    "write_latex_steady_state_model", "write_latex_parameter_table", "write_latex_definitions", "model_info",
    "write_latex_prior_table", "model_diagnostics", "identification", "dynare_sensitivity", "prior_function",
    "perfect_foresight_setup", "perfect_foresight_with_expectation_errors_setup", "occbin_setup", "rplot",
    "osr_params", "external_function", "model_local_variable", "set_dynare_seed", "save_params_and_steady_state",
    "send_endogenous_variables_to_workspace", "unit_root_vars", "dsample", "shock_decomposition", "forecast",
    "conditional_forecast", "plot_conditional_forecast", "model_options",
)  # fmt: skip
"""Commands that only report, and are skipped."""

KEYWORDS = (
    "planner_objective", *DECLARATIONS, "predetermined_variables", "varobs", "verbatim",
    *BLOCKS, *STEADY, *SOLVES, *REFUSED, *REPORTS,
)  # fmt: skip
