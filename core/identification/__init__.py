"""From reduced-form residuals to structural shocks."""
