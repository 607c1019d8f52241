"""Every figure of the report. Each takes a `Run` and returns a Matplotlib figure."""

from uhdsra.report.call_figures import call_curves, call_scatter, call_scores, snr
from uhdsra.report.class_figures import (
    class_counts,
    comparison,
    confusion,
    costs,
    learning,
    panel_curve,
    pca,
    roc,
)
from uhdsra.report.genome_figures import overlap, scores, shap, shap_regions
from uhdsra.report.trait_figures import approaches, markers, predicted

__all__ = [
    "approaches",
    "call_curves",
    "call_scatter",
    "call_scores",
    "class_counts",
    "comparison",
    "confusion",
    "costs",
    "learning",
    "markers",
    "overlap",
    "panel_curve",
    "pca",
    "predicted",
    "roc",
    "scores",
    "shap",
    "shap_regions",
    "snr",
]
