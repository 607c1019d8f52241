"""Figures along the genome."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from matplotlib.figure import Figure

from uhdsra.genotypes.variants import contig_codes, contig_key
from uhdsra.report.answer import METHOD_NAMES
from uhdsra.report.drawing import BLUE, GREY, ORANGE, PALE_BLUE, PALE_GREY, canvas, short, styled
from uhdsra.report.regions import Region, parse_region
from uhdsra.runs.run import Run

_SCORE_NAMES = {"tag": "MAF of tags", "fst": "FST", "1d-sra": "effect"}
_FLANK, _NEIGHBOURS = 250_000, 15


def draw_track(axes: Any, data: dict[str, Any], track: Any) -> None:
    """Marked points in blue and others in grey, alternating in shade by contig."""
    x, values, marked, contigs = track
    size = 1.6 if len(x) > 3000 else 4
    for mark, shades in enumerate(((GREY, PALE_GREY), (BLUE, PALE_BLUE))):
        for parity, shade in enumerate(shades):
            these = (marked == mark) & (contigs % 2 == parity)
            axes.plot(
                x[these], values[these], ".", color=shade, markersize=2 * size, markeredgewidth=0
            )
    label_genome(axes, data)


def label_genome(axes: Any, data: dict[str, Any]) -> None:
    """Name as many contigs along the x axis as fit."""
    edges, ticks = data["genome_edges"], list[tuple[float, str]]()
    for start, end, name in zip(edges, edges[1:], data["contigs"], strict=False):
        if end > start and (
            not ticks or (start + end) / 2 - ticks[-1][0] > 0.009 * (len(short(name, 12)) + 0.5)
        ):
            ticks.append(((start + end) / 2, short(name, 12)))
    axes.set_xlim(-0.005, 1.005)
    if data["genome_by_position"]:
        axes.set_xticks(*zip(*ticks, strict=True))
        axes.set_xlabel("contig")
    else:
        axes.set(xticks=[], xlabel="SNPs in file order (they have no positions)")


@styled
def scores(run: Run) -> Figure:
    """Each method's scores along the genome, with the selected SNPs in blue and the cut."""
    data = run.figure_data
    figure, axes = canvas(2.3 * len(data["methods"]), len(data["methods"]))
    for ax, method in zip(axes, data["methods"], strict=True):
        track = data[f"scores {method}"]
        draw_track(ax, data, track)
        if method not in ("tag", "panel") and track[2].any():
            ax.axhline(track[1, track[2] == 1].min(), color=ORANGE, linewidth=1)
        kept = run.summary["selections"][method]["n_selected"]
        ax.set(
            title=f"{METHOD_NAMES[method]}: {kept:,} SNPs kept",
            ylabel=_SCORE_NAMES.get(method, "score"),
        )
    return figure


@styled
def overlap(run: Run) -> Figure:
    """The share of each method's SNPs that each other method kept too."""
    names = [METHOD_NAMES[method] for method in run.figure_data["methods"]]
    shared = np.array(run.figure_data["overlap"])
    shares = shared / np.diag(shared)[:, None]
    figure, [ax] = canvas(0.9 + 0.6 * len(names), width=2 + 1.3 * len(names))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else "black"
        ax.text(
            column,
            row,
            f"{shared[row, column]:,}\n{share:.0%}",
            ha="center",
            va="center",
            color=colour,
        )
    ax.set(xticks=range(len(names)), xticklabels=names, yticks=range(len(names)), yticklabels=names)
    ax.set(ylabel="of those kept by", xlabel="also kept by")
    return figure


@styled
def shap(run: Run) -> Figure:
    """The saved model's SHAP values along the genome."""
    figure, [ax] = canvas(2.4)
    draw_track(ax, run.figure_data, run.figure_data["shap"])
    ax.set_ylabel("SHAP value")
    return figure


def _shap_table(run: Run) -> pa.Table:
    types = pyarrow.csv.ConvertOptions(
        column_types={"chrom": pa.string(), "id": pa.string()},
        include_columns=["chrom", "pos", "id", "shap"],
    )
    return pyarrow.csv.read_csv(
        run.path / "shap.tsv",
        parse_options=pyarrow.csv.ParseOptions(delimiter="\t"),
        convert_options=types,
    )


@styled
def shap_regions(run: Run, region: str | None = None) -> Figure:
    """SHAP values around the three top SNPs that lie apart, or in `region`, as CHROM:FROM-TO."""
    table = _shap_table(run)
    positions, values = table["pos"].to_numpy(), table["shap"].to_numpy()

    def on_contig(name: str) -> Any:
        return (contig_codes(table["chrom"], {contig_key(name): 0}) == 0) & (positions > 0)

    regions, free = (
        [parse_region(region)] if region else [],
        np.where(positions > 0, values, -np.inf),
    )
    while not region and len(regions) < 3 and np.isfinite(free.max()):
        top = int(free.argmax())
        same = on_contig(chrom := table["chrom"][top].as_py())
        distances = np.abs(positions - positions[top])
        flank = max(_FLANK, int(np.sort(distances[same])[: 2 * _NEIGHBOURS].max(initial=0)))
        regions.append(Region(chrom, max(0, positions[top] - flank), positions[top] + flank))
        free[top], free[same & (distances <= flank)] = -np.inf, -np.inf
    figure, axes = canvas(2.4, 1, max(1, len(regions)), sharey=True)
    for ax, (chrom, start, end) in zip(axes, regions, strict=False):
        rows = np.flatnonzero(on_contig(chrom) & (positions >= start) & (positions <= end))
        rows = rows[np.argsort(-values[rows])[:5000]]
        ax.vlines(positions[rows] / 1e6, 0, values[rows], color=PALE_BLUE, linewidth=0.6)
        ax.plot(positions[rows] / 1e6, values[rows], ".", color=BLUE)
        title = (
            f"top SNP: {short(table['id'][int(rows[0])].as_py())}"
            if len(rows)
            else "none of the model's SNPs"
        )
        ax.set(xlim=(start / 1e6, end / 1e6), xlabel=f"contig {short(chrom)}, Mb", title=title)
    axes[0].set_ylabel("SHAP value")
    return figure
