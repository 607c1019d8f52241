import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from support import centred, drifted, in_r, names, sites, write_bed

import uhdsra
from uhdsra import InputError
from uhdsra.genotypes import dense
from uhdsra.kernels import logistic
from uhdsra.kernels.counts import count_all
from uhdsra.kernels.packing import pack
from uhdsra.models import ridge
from uhdsra.models.regressor import inner_folds
from uhdsra.tables.phenotypes import read_phenotypes

pytestmark = pytest.mark.usefixtures("client")


def additive(n_samples, n_snps, n_qtl, noise, **options):
    X, rng = drifted(n_samples, n_snps, 1, **options)[0], np.random.default_rng(1)
    genetic = centred(X[:, :n_qtl]).sum(axis=1)
    return X, genetic + rng.normal(0, noise * genetic.std(), n_samples), genetic


@pytest.mark.parametrize("degree", [1, 2])
def test_mars_agrees_with_earth(degree, tmp_path):
    X, y, _ = additive(800, 60, 4, 0.5)
    y += 1.5 * (X[:, 7] == 1) + 3 * (degree - 1) * (X[:, 0] == 2) * (X[:, 9] == 2)
    script = (
        f"m <- earth::earth(x, y, nk = 21, degree = {degree}); cat(m$fitted.values, sep = '\\n')"
    )
    theirs, ours = in_r(script, X, y, tmp_path), uhdsra.MARSSelector(degree=degree).fit(X, y)
    assert np.corrcoef(ours.fitted_, theirs)[0, 1] > 0.99
    assert np.square(y - ours.fitted_).sum() < 1.02 * np.square(y - theirs).sum()
    assert {0, 1, 2, 3, 7} <= set(ours.get_support(indices=True))
    assert any({0, 9} == {variant for variant, _ in term} for term in ours.terms_) == (degree == 2)


@pytest.mark.parametrize("n_snps", [80, 900])
def test_gblup_agrees_with_rrblup(n_snps, tmp_path):
    X, y, _ = additive(300, n_snps, 40, 1)
    script = (
        "m <- rrBLUP::mixed.solve(y, Z = x); cat(m$Ve / m$Vu, x %*% m$u + c(m$beta), sep = '\\n')"
    )
    theirs, ours = in_r(script, X, y, tmp_path), uhdsra.GBLUP().fit(X, y)
    assert ours.alpha_ == pytest.approx(theirs[0], rel=0.01)
    assert np.allclose(ours.predict(X), theirs[1:], atol=0.01 * y.std())


def test_gblup_inner_predictions_are_those_of_refits():
    X, y, _ = additive(90, 200, 20, 0.7)
    ours, (train, held_out) = uhdsra.GBLUP().fit(X, y), inner_folds(90)[1]
    theirs = Ridge(ours.alpha_).fit(X[train], y[train]).predict(X[held_out])
    assert np.allclose(ours.left_out_[held_out] + ours.mean_, theirs, atol=1e-3)


def test_gblup_on_many_samples_solves_the_same_equations(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_DENSE", 200)
    X, y, _ = additive(300, 400, 40, 0.7)
    ours = uhdsra.GBLUP().fit(X, y)
    assert np.allclose(
        ours.predict(X), Ridge(ours.alpha_).fit(X, y).predict(X), atol=0.02 * y.std()
    )


def test_linear_reduced_models_equal_ridge_and_find_the_qtl():
    X, y, _ = additive(600, 5000, 10, 0.5, missing=0.02)
    packed, y = pack(X[:, :250].T), (y - y.mean()) / y.std()
    fits = logistic.fit_genotypes(
        packed, count_all(packed, 600).mean()[0], y, np.arange(250), np.array([0, 250]), 100.0
    )
    theirs = Ridge(100).fit(centred(X[:, :250]), y).coef_
    assert np.linalg.norm(fits.coefficients[1] - theirs) < 0.01 * np.linalg.norm(theirs)
    assert (
        roc_auc_score(np.arange(5000) < 10, uhdsra.MDSRA(quantitative=True).fit(X, y).scores_)
        > 0.98
    )


def test_the_screen_bounds_what_the_selectors_read(monkeypatch):
    monkeypatch.setattr(dense, "MOST_COLUMNS", 200)
    X, y, _ = additive(500, 4000, 5, 0.5)
    for kind in (uhdsra.MARSSelector, uhdsra.BoostingSelector):
        fitted = kind(size=10, screen=uhdsra.MDSRA(quantitative=True)).fit(X, y)
        assert fitted.support_[:5].all() and np.count_nonzero(fitted.scores_) <= 200


def test_the_network_learns_what_a_line_cannot():
    X, _, genetic = additive(700, 6, 6, 0)
    y = np.abs(genetic) + np.random.default_rng(0).normal(0, 0.2, 700)
    assert uhdsra.MLP().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.7
    assert uhdsra.GBLUP().fit(X[:500], y[:500]).score(X[500:], y[500:]) < 0.2


def test_the_study_on_a_simulated_f2(tmp_path):
    data = uhdsra.simulate("f2", tmp_path / "data", samples=800, snps=300)
    options = {
        "column": "trait",
        "true_values": "true_value",
        "qtl": data / "truth.tsv",
        "folds": 3,
    }
    run = uhdsra.trait(data / "f2", data / "phenotypes.tsv", tmp_path / "run", **options)
    approaches = {
        (each["method"], each["size"], each["model"]): each["cv"]
        for each in run.summary["candidates"]
    }
    assert len(approaches) == 8 and approaches["mars", None, "mlp"]["r_true"] > 0.8
    assert min(run.summary["cv"]["r_true"], run.summary["test"]["r_true"]) > 0.85
    table = pd.read_csv(data / "phenotypes.tsv", sep="\t")
    assert table.true_value.var() / table.trait.var() == pytest.approx(0.4, abs=0.07)
    found = uhdsra.predict(run, data / "f2", tmp_path / "out.tsv")
    assert list(found) == ["sample", "prediction", "breeding_value", "rank", "reliability"]
    assert (
        found.breeding_value.corr(table.true_value) > 0.9
        and abs(found.prediction.mean() - table.trait.mean()) < 0.1
    )
    assert found["rank"][found.breeding_value.idxmax()] == 1
    assert (run.path / "report.html").read_text().count("<img") == 4
    selected = uhdsra.select(
        data / "f2",
        phenotypes=data / "phenotypes.tsv",
        column="trait",
        output=tmp_path / "snps",
        size=30,
    )
    assert len(selected.selected) == 30


@pytest.mark.parametrize(("method", "model"), [("none", "blend"), ("mars", "mlp")])
def test_covariates_repeated_records_and_candidates(method, model, tmp_path):
    X, y, genetic = additive(400, 100, 6, 0.6)
    sex, rng = np.where(X[:, 50] > 0, "M", "f"), np.random.default_rng(0)
    table = pd.DataFrame({"sample": names(400), "sex": sex, "y": y + 20 * (sex == "M")})
    records = pd.concat([table[:300], table[:100]]).assign(age=rng.uniform(0, 10, 400))
    records = records.assign(y=(records.y + 2 * records.age).mask(rng.random(400) < 0.05))
    records.to_csv(tmp_path / "y.csv", sep=";", decimal=",", index=False)
    table[:300].assign(fold=np.arange(300) % 3)[["sample", "fold"]].to_csv(
        tmp_path / "folds.csv", index=False
    )
    bed, options = (
        write_bed(tmp_path / "x.bed", X),
        {"method": method, "model": model, "fold_file": tmp_path / "folds.csv"},
    )
    run = uhdsra.trait(bed, tmp_path / "y.csv", tmp_path / "run", covariates="Sex,age", **options)
    held_out = run.table("samples.tsv")
    assert (
        held_out.held_out_in
        == "fold-" + (held_out["sample"].str[1:].astype(int) % 3 + 1).astype(str)
    ).all()
    assert (
        run.summary["effects"]["age"]["slope"] == pytest.approx(2, abs=0.15)
        and 0.65 < run.summary["cv"]["r"] < 0.9
    )

    table.assign(age=5).to_csv(tmp_path / "new.csv", index=False)
    other = write_bed(
        tmp_path / "new.bed", 2 - X[:, ::-1], sites(100).assign(ref="G", alt="A")[::-1]
    )
    found = uhdsra.predict(run, other, covariates=tmp_path / "new.csv")[300:]
    assert np.corrcoef(found.breeding_value, genetic[300:])[0, 1] > 0.88
    assert np.abs(found.prediction - table.y[300:] - 10).mean() < y.std()
    with pytest.raises(InputError, match="--min-overlap is 80%"):
        uhdsra.predict(run, write_bed(tmp_path / "few.bed", X[:, :3]))


def test_shuffled_phenotypes_give_no_accuracy(tmp_path):
    X, y, _ = additive(300, 1000, 10, 1)
    pd.DataFrame({"id": names(300), "y": np.random.default_rng(0).permutation(y)}).to_csv(
        tmp_path / "y.csv", index=False
    )
    options = {"model": ["gblup", "boosting"], "test_size": 0, "size": 20}
    run = uhdsra.trait(
        write_bed(tmp_path / "x.bed", X), tmp_path / "y.csv", tmp_path / "run", **options
    )
    assert max(each["cv"]["r"] for each in run.summary["candidates"]) < 0.15


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,5", "2.5"], "one decimal mark"),
        (["1,234", "987"], "thousands"),
        (["12 kg"], "row 2.*not a plain number"),
        (["-9", "-8.5"], "missing one"),
    ],
)
def test_ambiguous_numbers_name_their_cause(cells, cause, tmp_path):
    rows = zip(names(30), [*cells, *map(str, range(30))], strict=False)
    (tmp_path / "y").write_text("sample;y\n" + "".join(f"{name};{cell}\n" for name, cell in rows))
    with pytest.raises(InputError, match=cause):
        read_phenotypes(tmp_path / "y", names(30), None, {})
