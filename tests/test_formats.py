"""What earlier releases wrote must still open. Add a folder per format version; edit none."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, read_back

import uhdsra

VERSIONS = sorted((ROOT / "tests" / "formats").iterdir())


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_store_and_run(folder):
    dosages, variants = read_back(folder / "store")
    assert (dosages == np.loadtxt(folder / "dosages.txt")).all()
    assert uhdsra.info(folder / "store")["n_variants"] == len(variants)
    summary = uhdsra.info(folder / "linear")
    assert summary["n_selected"] == len(uhdsra.Run(folder / "linear").selected)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["linear", "cnn", "blend", "mlp"])
def test_models_predict_as_they_did(folder, name, tmp_path):
    uhdsra.predict(folder / name, folder / "store", tmp_path / "now.tsv")
    then, now = (
        pd.read_csv(path, sep="\t") for path in (folder / f"{name}.tsv", tmp_path / "now.tsv")
    )
    pd.testing.assert_frame_equal(now[list(then)], then, atol=1e-3)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["calls-svm", "calls-boosting"])
def test_models_of_calls_score_as_they_did(folder, name):
    now = uhdsra.predict(folder / name, folder / "calls.tsv")
    then = pd.read_csv(folder / f"{name}.tsv", sep="\t", dtype={"prediction": str})
    assert np.allclose(now.score, then.score, atol=0.002)
    assert now.prediction.tolist() == then.prediction.tolist()
