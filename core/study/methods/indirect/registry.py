"""The indirect methods, and what plans each."""

from wold.core.study.methods.indirect.estimate import indirect_plan
from wold.core.study.methods.indirect.laboratory import bias_plan, power_plan
from wold.core.study.methods.indirect.wald import wald_plan

INDIRECT_METHODS = {"wald": wald_plan, "indirect": indirect_plan, "power": power_plan, "bias": bias_plan}
