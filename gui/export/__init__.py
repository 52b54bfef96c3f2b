"""Charts and reports as files, with or without a display.

from wold.gui.export import save_chart, save_report
"""

from wold.gui.export.charts import save_chart
from wold.gui.export.reports import save_report

__all__ = ["save_chart", "save_report"]
