import os
import re

import pytest
from support import drifted, program, sites, write_bed, write_labels

import uhdsra
from uhdsra.report import figures

HOSTILE = ["<script>document.title='run'</script>", "$a_{$ & b", "_hidden"]
PROBE = """<iframe src="report.html"></iframe><script>onload = () => {
const page = frames[0].document, images = [...page.images];
const fetched = frames[0].performance.getEntriesByType("resource");
document.body.textContent = `drawn ${images.filter(i => i.naturalWidth > 300).length}`
  + ` of ${images.length};`
  + `fetched ${fetched.filter(r => !r.name.startsWith("data:")).length};`
  + `scripts ${page.scripts.length};` + page.querySelector("#answer").innerText
  + page.querySelector("#classes").innerText;
}</script>"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, client):
    folder, (X, y) = tmp_path_factory.mktemp("report"), drifted(90, 600, 3)
    bed = write_bed(folder / "x.bed", X, sites(600).assign(id=lambda table: "=" + table.id))
    labels = write_labels(folder / "y.tsv", [HOSTILE[k] for k in y])
    options = {"method": ["md-sra", "fst"], "folds": 2, "epochs": 3, "region": "chr1:1,000-90,000"}
    return uhdsra.classify(bed, labels, folder / "run", **options)


def test_the_page_in_a_browser_without_a_network(run, tmp_path):
    (run.path / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    flags += [
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    shown = program(
        "chromium", *flags, "--dump-dom", (run.path / "probe.html").as_uri(), timeout=120
    )
    assert "drawn 12 of 12;fetched 0;scripts 0;90 samples of 3 classes" in shown
    assert "&lt;script&gt;document.title" in shown
    assert not re.search(r"""(src|href)=["'](?!data:)""", (run.path / "report.html").read_text())


def test_figures_are_functions_and_tables_hold_no_formulas(run):
    others = {"panel_curve", "approaches", "markers", "predicted", "snr"}
    for name in (n for n in figures.__all__ if n not in others and not n.startswith("call_")):
        assert any(axes.has_data() for axes in getattr(figures, name)(run).axes), name
    assert figures.shap_regions(run, "1:1-5000")._repr_png_().startswith(b"\x89PNG")
    assert run.selected.id.str.startswith("'=").all()
