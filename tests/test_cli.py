import json
import resource
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import cli

import uhdsra
from uhdsra.cli.main import main


def test_commands_from_simulation_to_prediction(tmp_path):
    def run(*words):
        done = cli(*words, cwd=tmp_path)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done

    run(
        "simulate",
        "breeds",
        "-o",
        "data",
        "--samples",
        120,
        "--snps",
        900,
        "--classes",
        3,
        "--workers",
        1,
    )
    assert "120 samples x 900 SNPs" in run("convert", "data/breeds", "-o", "store").stdout
    assert json.loads(run("info", "store", "--json").stdout)["n_variants"] == 900
    done = run(
        "classify",
        "store",
        "--labels",
        "data/breeds.fam",
        "-o",
        "run",
        "--model",
        "Linear",
        "--performance-report",
    )
    assert "Dashboard: http://127.0.0.1:" in done.stderr and "reduced models" in done.stderr
    assert done.stdout == run("info", "run").stdout and "F1" in done.stdout
    assert "reduced_models" in (tmp_path / "run" / "dask-report.html").read_text()
    assert "120 predictions" in run("predict", "run", "data/breeds.bed", "-o", "out.tsv").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--folds", "1"], "--folds is 1"),
        (["--min-maf", "5"], "from 0 to 0.5"),
        (["--method", "lasso"], "choose from md-sra"),
        (["--column", "colour"], "it has 'sample', 'class'"),
        (["--region", "here"], "CHROM:FROM-TO"),
        (["--workers", "1", "--scheduler", "x"], "give one"),
        (["--device", "gpu"], "no worker has a GPU"),
        (["absent.vcf"], "no such file"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, cause, breeds, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    common = [
        "classify",
        str(breeds / "store"),
        "--labels",
        str(breeds / "labels.tsv"),
        "-o",
        str(tmp_path / "run"),
    ]
    done = CliRunner().invoke(main, common + words)
    assert done.exit_code == 1 and cause in done.stderr and isinstance(done.exception, SystemExit)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("typed", "offered"), [("ca", "calls"), ("trait --model g", "gblup")])
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"uhdsra {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = words | {"_UHDSRA_COMPLETE": "bash_complete"}
    done = CliRunner().invoke(main, env=environment, prog_name="uhdsra")
    assert done.stdout == f"plain,{offered}\n"


def test_an_output_that_cannot_be_written(breeds, tmp_path):
    (tmp_path / "file").touch()
    words = ["convert", str(breeds / "breeds.bed"), "-o", str(tmp_path / "file" / "store")]
    done = CliRunner().invoke(main, words)
    assert done.exit_code == 1 and "store: Not a directory" in done.stderr


def test_an_unknown_keyword_is_named():
    with pytest.raises(uhdsra.InputError, match="did you mean 'repeats'"):
        uhdsra.select("x", "y", "z", repeat=2)


def test_overwrite_replaces_only_our_files_and_only_with_a_whole_result(breeds, tmp_path):
    arguments = breeds / "breeds.bed", breeds / "labels.tsv", tmp_path
    (tmp_path / "notes.txt").write_text("mine")
    uhdsra.select(*arguments, size=5, method=["fst", "random"])
    with pytest.raises(uhdsra.InputError, match="--overwrite"):
        uhdsra.select(*arguments)
    with pytest.raises(uhdsra.InputError, match="--size is 99,999"):
        uhdsra.select(*arguments, size=99_999, overwrite=True)
    assert len(uhdsra.Run(tmp_path).selected) == 5
    run = uhdsra.select(tmp_path / "store", *arguments[1:], size=9, overwrite=True)
    assert len(run.selected) == 9 and uhdsra.info(tmp_path / "store")["n_samples"] == 240
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "notes.txt",
        "selected.tsv",
        "store",
        "summary.json",
    }
    with pytest.raises(uhdsra.InputError, match="holds a run, not a store"):
        uhdsra.convert(breeds / "breeds.bed", tmp_path, overwrite=True)


def test_a_full_disk_leaves_a_message_and_nothing_finished(breeds, tmp_path):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    done = cli("convert", breeds / "breeds.bed", "-o", tmp_path / "store", preexec_fn=limit)
    assert (
        done.returncode == 1 and "File too large" in done.stderr and "Traceback" not in done.stderr
    )
    with pytest.raises(uhdsra.InputError, match="neither a finished store"):
        uhdsra.info(tmp_path / "store")


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.main", "numpy"),
        ("workflows.predict_classes", "sklearn"),
        ("workflows.classify", "tensorflow"),
        ("workflows.predict_calls", "sklearn"),
    ],
)
def test_heavy_libraries_load_only_when_needed(module, heavy):
    script = f"import sys, uhdsra.{module}; print('{heavy}' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
