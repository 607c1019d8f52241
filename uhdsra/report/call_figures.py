"""Figures of a model for true and false calls."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from uhdsra.report.answer import call_model_name, held_out_name
from uhdsra.report.drawing import (
    BLUE,
    GREY,
    ORANGE,
    PALE_GREY,
    canvas,
    class_colours,
    short,
    styled,
)
from uhdsra.runs.run import Run

_MOST_BARS = 40


def _named(run: Run) -> list[tuple[str, dict[str, Any]]]:
    return [(call_model_name(each), each) for each in run.summary["candidates"]]


@styled
def snr(run: Run) -> Figure:
    """The features by signal-to-noise ratio, with those that it selects in blue."""
    names, ratios = zip(*list(run.summary["snr"].items())[:_MOST_BARS], strict=True)
    figure, [ax] = canvas(0.7 + 0.19 * len(names), width=7)
    colours = [BLUE if i < run.figure_data["n_by_snr"] else PALE_GREY for i in range(len(names))]
    ax.bar_label(ax.barh(range(len(names)), ratios, color=colours), fmt="%.2f", padding=2)
    ax.set_yticks(range(len(names)), [short(name, 32) for name in names])
    ax.set(xlabel="signal-to-noise ratio", xmargin=0.1, ylim=(len(names) - 0.4, -0.6))
    return figure


@styled
def call_scatter(run: Run) -> Figure:
    """True and false calls on two principal components, before and after selection."""
    data = run.figure_data
    titles = (f"all {len(run.summary['features'])} features", f"the best {data['n_by_snr']} by SNR")
    figure, axes = canvas(3.8, 1, 2)
    sizes = np.bincount(data["plane_classes"])
    for ax, plane, title in zip(axes, data["planes"], titles, strict=True):
        for k in np.argsort(-sizes, kind="stable"):
            style = {"color": (ORANGE, BLUE)[k], "alpha": 0.35 if sizes[k] > 200 else 0.9}
            points = plane[:, data["plane_classes"] == k]
            ax.plot(
                *points, ".", markersize=5, markeredgewidth=0, label=("false", "true")[k], **style
            )
        ax.set(title=title, xlabel="PC1", ylabel="PC2")
    figure.legend(handles=axes[0].lines, markerscale=2.5, loc="outside right upper")
    return figure


@styled
def call_scores(run: Run) -> Figure:
    """G-mean, sensitivity and specificity of each candidate and rule, with 95% intervals."""
    rows = _named(run) + [(rule["name"], rule) for rule in run.summary["rules"]]
    held_out = held_out_name(run.summary)
    sets = {held_out: (BLUE, "folds")} | (
        {"test": (ORANGE, "test set")} if run.summary["test"] else {}
    )
    figure, axes = canvas(1.1 + 0.36 * len(rows), 1, 3, sharey=True)
    for ax, name in zip(axes, ("g_mean", "sensitivity", "specificity"), strict=True):
        for shift, (kind, (colour, label)) in enumerate(sets.items()):
            places = np.arange(len(rows)) + 0.3 * (shift - (len(sets) - 1) / 2)
            ends = np.array([each["intervals"][kind][name] for _, each in rows])
            ax.hlines(places, *ends.T, color=colour)
            values = [each[kind][name] for _, each in rows]
            ax.plot(values, places, "o", markersize=4, color=colour, label=label)
        ax.set_title(name.replace("g_", "G-"))
        ax.locator_params("x", nbins=4)
        ax.grid(axis="y", color="#eeeeee")
    axes[0].set_yticks(range(len(rows)), [name for name, _ in rows])
    axes[0].invert_yaxis()
    figure.legend(handles=axes[0].lines, loc="outside upper right", ncols=2)
    return figure


@styled
def call_curves(run: Run) -> Figure:
    """ROC and precision-recall curves on the folds' held-out calls, with each threshold marked."""
    held_out, rows = held_out_name(run.summary), _named(run)
    figure, (roc, precise) = canvas(4.2, 1, 2)

    def mark(scores: dict[str, float], shape: str, **style: Any) -> None:
        roc.plot(1 - scores["specificity"], scores["sensitivity"], shape, **style)
        precise.plot(scores["sensitivity"], scores["precision"], shape, color=style["color"])

    for i, ((name, each), colour) in enumerate(zip(rows, class_colours(len(rows)), strict=True)):
        false, true, precision = run.figure_data[f"curves {i}"]
        style = {"color": colour, "linewidth": 2 if each["saved"] else 1}
        label = f"{name} (AUC {each[held_out]['auc']:.3f})"
        roc.plot(np.append(0, false), np.append(0, true), label=label, **style)
        precise.plot(true, precision, **style)
        mark(each[held_out], "o", color=colour)
    for rule, shape in zip(run.summary["rules"], "x+", strict=False):
        mark(rule[held_out], shape, color="black", label=rule["name"])
    roc.plot([0, 1], [0, 1], ":", color=GREY)
    precise.axhline(precision[-1], linestyle=":", color=GREY)
    roc.set(title="ROC", xlabel="false calls kept", ylabel="sensitivity")
    precise.set(title="precision and recall", xlabel="sensitivity (recall)", ylabel="precision")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
