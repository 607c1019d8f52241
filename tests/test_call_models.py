"""SNR, the SVM, the trees and the tallies, each against an outside judge."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from support import in_r

from uhdsra import CallSVM, CallTrees, SNRSelector
from uhdsra.callsets.signal import signal_to_noise
from uhdsra.callsets.view import Calls, as_calls
from uhdsra.evaluation import tallies
from uhdsra.models.calls.scoring import call_scores
from uhdsra.models.calls.trees import forest_arrays


def ring(count, share=0.5, features=5, seed=0):
    """True calls lie further from the centre, which no line can tell."""
    rng = np.random.default_rng(seed)
    y = (rng.random(count) < share).astype(int)
    X = rng.normal(size=(count, features)) * (1 + 1.5 * y[:, None]) + 0.3 * y[:, None]
    return (X * np.arange(1, features + 1)).astype(np.float32), y


def direct_snr(X, y, chromosomes):
    by_class = [pd.DataFrame(X[y == k].astype(float)).groupby(chromosomes[y == k]) for k in (0, 1)]
    gap = (by_class[0].mean() - by_class[1].mean()).abs()
    return (gap / (by_class[0].std() + by_class[1].std())).mean().to_numpy()


@given(st.lists(st.integers(1, 899), max_size=12, unique=True), st.integers(1, 4))
def test_snr_is_the_direct_computation_for_any_partitioning(cuts, n_chromosomes):
    (X, y), rng = ring(900, 0.3), np.random.default_rng(len(cuts))
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:, 0] += 1e4
    chromosomes, chunks, bundles, labels = rng.integers(n_chromosomes, size=900), {}, [], []
    for number, rows in enumerate(np.split(np.arange(900), sorted(cuts))):
        piece, its_labels = as_calls(X[rows], y[rows], chromosomes[rows])
        piece.bundles["chunk"] = number
        piece.bundles["contig"] = np.unique(chromosomes[rows])[piece.bundles["contig"]]
        chunks[number] = piece.chunks[0]
        bundles.append(piece.bundles)
        labels.append(its_labels)
    found = signal_to_noise(
        Calls(chunks, np.concatenate(bundles), np.arange(5)), np.concatenate(labels)
    )
    assert np.allclose(found, direct_snr(X, y, chromosomes), rtol=1e-9)


def test_the_selector_ignores_scaling_scaffolds_and_constants():
    X, y = ring(3000, features=8)
    chromosomes = np.arange(3000) % 3
    expected = direct_snr(X[6:], y[6:], chromosomes[6:])
    chromosomes[:6] = 9
    selector = SNRSelector().fit(
        np.c_[MinMaxScaler().fit_transform(X), np.ones(3000)], y, chromosomes=chromosomes
    )
    assert np.allclose(selector.scores_, [*expected, 0], atol=1e-5)
    assert set(selector.get_support(indices=True)) == set(np.argsort(-expected)[:5])


def test_the_svm_agrees_with_e1071(tmp_path):
    X, y = ring(700, 0.3)
    script = (
        "x <- apply(x, 2, function(v) (v - min(v)) / diff(range(v))); "
        "m <- e1071::svm(x, factor(y), scale = FALSE, cost = 10, gamma = 4); "
        "v <- m$decision.values; cat(if (colnames(v) == '1/0') v else -v)"
    )
    ours = CallSVM(undersample=False, C=10, gamma=4).fit(X, y).decision_function(X)
    assert np.allclose(ours, in_r(script, X, y, tmp_path), atol=0.01)


@pytest.mark.parametrize(("count", "features"), [(1, 1), (255, 4), (700, 7), (513, 24)])
def test_scores_equal_scikit_learns(count, features):
    X, y = ring(800, features=features)
    theirs = make_pipeline(MinMaxScaler(clip=True), SVC(C=5, gamma=3)).fit(X, y)
    new = ring(count, features=features, seed=1)[0]
    ours = CallSVM(undersample=False, C=5, gamma=3).fit(X, y).decision_function(new)
    assert np.allclose(ours, theirs.decision_function(new), atol=0.005)


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_either_class_is_undersampled_and_landmarks_match_the_exact_svm(share):
    (X, y), (new, truth) = ring(12_000, share), ring(4000, seed=1)
    exact, approximate = CallSVM().fit(X, y), CallSVM(most_exact=500).fit(X, y)
    assert exact.details()["n_trained"] == 2 * np.bincount(y).min()
    assert "landmarks" in approximate.details() and "landmarks" not in exact.details()
    assert exact.score(new, truth) > 0.85 and approximate.score(new, truth) > 0.85
    assert np.mean(exact.predict(new) == approximate.predict(new)) > 0.97


@pytest.mark.parametrize("leaves", [2, 15, 32])
def test_forests_score_as_lightgbm_does(leaves):
    (X, y), new, rng = ring(3000), ring(1100, seed=1)[0], np.random.default_rng(0)
    X[:, 1], new[:, 1] = X[:, 1].round(), new[:, 1].round()
    X[rng.random(3000) < 0.3 * y, 0] = np.nan
    new[rng.random(new.shape) < 0.1] = np.nan
    settings = {"objective": "binary", "num_leaves": leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y), 30)
    theirs = booster.predict(new, raw_score=True, num_threads=1)
    assert np.allclose(call_scores(forest_arrays(booster), new.T), theirs, atol=1e-4)


@pytest.mark.parametrize(
    "estimator", [SNRSelector(), CallTrees(), CallSVM(C=10, gamma=5)], ids=repr
)
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@given(st.integers(0, 1000), st.floats(0.05, 1))
def test_a_tally_gives_scikit_learns_metrics(seed, wanted):
    rng = np.random.default_rng(seed)
    y = (np.arange(400) < 5 + seed % 390).astype(int)
    scores = (y + rng.normal(size=400)).round(2)
    counts = tallies.tally(y, scores)
    assert tallies.areas(counts) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(y, scores),
            "average_precision": metrics.average_precision_score(y, scores),
        }
    )
    level = tallies.best_level(counts, wanted)
    kept, matrix = scores >= tallies.LEVELS[level], tallies.confusion_at(counts, level)
    assert (matrix == metrics.confusion_matrix(y, kept)).all()
    assert tallies.rates(matrix)["f1"] == pytest.approx(metrics.f1_score(y, kept))
    assert kept[y == 1].mean() >= wanted - 1e-9 > np.mean(scores[y == 1] > tallies.LEVELS[level])

    false, true, _ = metrics.roc_curve(y, scores)
    best = tallies.confusion_at(counts, tallies.best_level(counts, None))
    assert tallies.intervals(best)["g_mean"][1] >= np.sqrt(true * (1 - false)).max()
