"""A run's result in a few plain sentences, for the terminal and the top of the report."""

import math
from typing import Any

from uhdsra.errors import some

Summary = dict[str, Any]

METHOD_NAMES = {
    "md-sra": "MD-SRA",
    "1d-sra": "1D-SRA",
    "tag": "LD tagging",
    "fst": "top FST",
    "random": "random SNPs",
    "none": "no selection",
    "panel": "Panel search",
    "mars": "MARS",
    "boosting": "Boosting",
    "snr": "SNR",
}
MODEL_NAMES = {
    "cnn": "CNN",
    "gblup": "GBLUP",
    "boosting": "boosted trees",
    "blend": "blend of GBLUP and trees",
    "mlp": "network",
    "svm": "SVM",
    "svm-unbalanced": "SVM without undersampling",
    "linear": "ridge linear model",
    "frequency": "allele-frequency likelihood",
    "centroid": "corrected centroid",
}
_WEAK_RECALL, _FEW_CALLS = 0.7, 200


def held_out_name(summary: Summary) -> str:
    """Where the candidates were compared: "cv", or "inner" for a run without folds."""
    return "cv" if summary["cv"] else "inner"


def selection_name(name: str) -> str:
    """A selection in words, from a name such as "mars" or "boosting-5pct"."""
    method, _, size = (name, "", "") if name in METHOD_NAMES else name.rpartition("-")
    return f"{METHOD_NAMES[method]} {size.replace('pct', '%')}".strip()


def approach_name(candidate: Summary) -> str:
    """A candidate for a trait, in words."""
    share = f" {candidate['size']:.0%}" if isinstance(candidate["size"], float) else ""
    return f"{METHOD_NAMES[candidate['method']]}{share} + {MODEL_NAMES[candidate['model']]}"


def call_model_name(candidate: Summary) -> str:
    """A candidate for calls, in words."""
    count = candidate["n_selected"]
    features = f"all {count} features" if candidate["method"] == "none" else f"best {count} by SNR"
    return f"{MODEL_NAMES[candidate['model']]}, {features}"


def _saved_model(summary: Summary) -> str:
    method, model = summary["method"], MODEL_NAMES[summary["model"]]
    chosen = "with no selection" if method == "none" else f"from {METHOD_NAMES[method]}"
    unit = "features" if summary["command"] == "calls" else "SNPs"
    return f"The saved model is the {model} on {summary['n_selected']:,} {unit}, {chosen}."


def _trait(summary: Summary) -> list[str]:
    held_out, gblup = held_out_name(summary), summary["candidates"][0]
    [saved] = [each for each in summary["candidates"] if each["saved"]]
    net = f", net of {', '.join(summary['effects'])}" * bool(summary["effects"])
    sentences = [
        _saved_model(summary),
        f"Its held-out correlation with the phenotypes{net} is {saved[held_out]['r']:.3f}"
        + f", against {gblup[held_out]['r']:.3f} for GBLUP on the same splits"
        * (saved is not gblup)
        + ".",
    ]
    if "r_true" in saved[held_out]:
        sentences.append(f"With the true breeding values it is {saved[held_out]['r_true']:.3f}.")
    if (count := summary["n_test"]) > 3:
        z, margin = math.atanh(summary["test"]["r"] * 0.999999), 1.96 / (count - 3) ** 0.5
        sentences.append(
            f"On {count:,} test samples that played no part in any choice, it is "
            f"{summary['test']['r']:.3f} "
            f"(95% interval {math.tanh(z - margin):.2f} to {math.tanh(z + margin):.2f})."
        )
    return sentences


def _selection(summary: Summary) -> list[str]:
    passed = f"{summary['qc']['passed']:,} of {summary['data']['n_allowed']:,} SNPs passed QC"
    kept = [
        f"{selection_name(name)} kept {each['n_selected']:,}"
        for name, each in summary["selections"].items()
    ]
    poor = summary["qc"]["poorly_called_samples"]
    if trait := summary.get("trait"):
        samples = (
            f"{trait['n_records']:,} records of {trait['name']} on {trait['n_samples']:,} samples"
        )
    else:
        samples = (
            f"{sum(summary['classes'].values()):,} samples of {len(summary['classes'])} classes"
        )
    samples += f" ({poor:,} too poorly called to train on)" * bool(poor)
    return ["; ".join([samples, passed, *kept]) + "."]


def _scores(summary: Summary) -> list[str]:
    sentences = [_saved_model(summary)]
    if summary["test"]:
        low, high = summary["f1_interval"]["test"]
        count = sum(each["n"] for each in summary["per_class"]["test"].values())
        sentences.append(
            f"On {count:,} test samples that played no part in any choice, its F1 is "
            f"{summary['test']['f1']:.3f} (95% interval {low:.2f} to {high:.2f}) "
            f"and its AUC {summary['test']['auc']:.3f}."
        )
    if summary["cv"]:
        rivals = sum(not each["baseline"] for each in summary["candidates"])
        flattered = f", slightly flattered by being the best of {rivals} candidates" * (rivals > 1)
        sentences.append(f"Its cross-validated F1 is {summary['cv']['f1']:.3f}{flattered}.")
    return sentences


def _cautions(summary: Summary) -> list[str]:
    sentences = []
    for verdict in summary.get("against_random", []):
        how = "better than chance" if verdict["better"] else "no better than chance"
        noise = not verdict["better"] and verdict["f1"] - verdict["random_f1"] > 0.001
        sentences.append(
            f"{METHOD_NAMES[verdict['method']]} chose SNPs {how}: they give an F1 of "
            f"{verdict['f1']:.3f}, and as many random ones {verdict['random_f1']:.3f}"
            f"{', a gap within noise' * noise}."
        )
    recalls = summary["per_class"][held_out_name(summary)]
    if weak := sorted(
        (each["recall"], name)
        for name, each in recalls.items()
        if each["n"] and each["recall"] < _WEAK_RECALL
    ):
        sentences.append(
            f"Recall is under {_WEAK_RECALL:.0%} for {some(name for _, name in weak)}."
        )
    if summary["not_assessable"]:
        sentences.append(
            f"{some(summary['not_assessable'])}: not assessable, having a single sample or group."
        )
    return sentences


def _panel(summary: Summary) -> list[str]:
    panel, sentences = summary.get("panel", {}), []
    if panel.get("target") is not None:
        reached = f"{summary['n_selected']:,} SNPs reach {panel['f1']:.3f}"
        verdict = (
            f"is met: {reached}" if panel["target_met"] else f"cannot be met: at best, {reached}"
        )
        sentences.append(f"The target F1 of {panel['target']:g} {verdict}.")
    if pairs := panel.get("confused_pairs"):
        sentences.append(
            f"Still confused: {some((' and '.join(pair['classes']) for pair in pairs), 3)}."
        )
    return sentences


def _call_rates(scores: Summary, intervals: Summary) -> str:
    low, high = intervals["g_mean"]
    return (
        f"keeps {scores['sensitivity']:.1%} of true calls and rejects {scores['specificity']:.1%} "
        f"of false ones: a G-mean of {scores['g_mean']:.3f} (95% interval {low:.3f} to {high:.3f})"
    )


def _calls(summary: Summary) -> list[str]:
    counts, details = summary["calls"], summary["model_details"]
    [saved] = [each for each in summary["candidates"] if each["saved"]]
    shown = "test" if summary["test"] else held_out_name(summary)
    where = {
        "test": "On test calls that played no part in any choice",
        "cv": "On the folds that chose it",
        "inner": "On the inner split that chose it and its threshold",
    }[shown]
    sentences = [
        f"{counts['true']:,} true and {counts['false']:,} false calls, with "
        f"{len(summary['features']):,} features; splits hold out {summary['held_out_by']}.",
        _saved_model(summary),
        f"{where}, it {_call_rates(saved[shown], saved['intervals'][shown])}.",
    ]
    if details.get("landmarks"):
        sentences.append(
            f"Its {details['n_trained']:,} training calls are too many for an exact SVM, so the "
            f"kernel is approximated from {details['landmarks']:,} of them."
        )
    if (wanted := summary["parameters"]["sensitivity"]) is not None:
        sentences.append(f"Its threshold kept {wanted:.1%} of the true calls that folds held out.")
    sentences += [
        f"For comparison, {rule['name']} {_call_rates(rule[shown], rule['intervals'][shown])}."
        for rule in summary["rules"]
    ]
    if (fewest := min(counts.values())) < _FEW_CALLS:
        sentences.append(f"With only {fewest} calls of one kind, these figures are rough.")
    return sentences


def answer(summary: Summary) -> list[str]:
    """The sentences."""
    if summary["command"] == "calls":
        return _calls(summary)
    if summary["model"] is None:
        return _selection(summary)
    if "trait" in summary:
        return [*_selection(summary), *_trait(summary)]
    return [*_selection(summary), *_panel(summary), *_scores(summary), *_cautions(summary)]
