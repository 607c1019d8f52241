"""`calls`."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from uhdsra.callsets.gathering import LabelledCalls
from uhdsra.compute.checkpoint import Record
from uhdsra.compute.dispatch import side_by_side
from uhdsra.errors import InputError, counted
from uhdsra.evaluation import tallies
from uhdsra.evaluation.call_job import UNBALANCED, CallJob
from uhdsra.evaluation.call_scores import CallOutcome, rules, scores_of
from uhdsra.evaluation.loop import NONE, Candidate, Choice, Fold, Loop
from uhdsra.files import PathLike, disk_usage, file_stamps
from uhdsra.genotypes.readers.inputs import Inputs
from uhdsra.options import CALL_MODELS, CallsOptions, chosen_models
from uhdsra.report import call_data
from uhdsra.runs.run import MODEL, SELECTED, Run
from uhdsra.runs.saved_model import write_model
from uhdsra.tables.writer import tsv
from uhdsra.workflows.call_input import CallInput
from uhdsra.workflows.running import RunInProgress, running

log = logging.getLogger(__name__)

_SMALL_BYTES = 1 << 25


def plan_models(options: CallsOptions) -> list[Candidate]:
    """Every method with every model. With `--size`, no selection is only a baseline."""
    methods = options.method or ("snr", NONE)
    shown_only = options.size is not None and "snr" in methods
    return [
        Candidate(Choice(NONE), model, shown_only)
        if method == NONE
        else Candidate(Choice(method, options.size), model)
        for model in chosen_models(options.model, CALL_MODELS)
        for method in methods
    ]


def _job(source: CallInput, found: LabelledCalls, options: CallsOptions) -> CallJob:
    """A column that is the same in all calls is so in every split, and is left out."""
    usable = found.varies & np.isin(source.columns, source.features)
    if usable.sum() < (options.size or 1):
        way_out = "lower --size" if options.size else "give annotations"
        raise InputError(f"Only {usable.sum()} features vary among the calls; {way_out}.")
    return CallJob(found.X, found.y, usable, options)


def _study(fold: Fold, snr: Choice) -> list[Record]:
    """The study's three SVMs, on one split and at their own threshold of 0."""
    steps = [(Choice(NONE), UNBALANCED), (snr, UNBALANCED), (snr, "svm")]
    rows, candidates = [], [Candidate(*step) for step in steps]
    for (choice, model), record in zip(
        steps, side_by_side(fold.scored, candidates, 3), strict=True
    ):
        rates = tallies.rates(tallies.confusion_at(record["outputs"], tallies.ZERO))
        what = {"method": choice.method, "model": model, "n_selected": record["n_selected"]}
        rows.append(what | rates | record["details"])
    return rows


def _rules(job: CallJob, columns: list[str], sets: dict[str, Sequence[Fold]]) -> list[Record]:
    entries = []
    for name, (read, score) in rules(columns).items():
        matrices = {}
        for kind, folds in sets.items():
            rows = np.sort(np.concatenate([fold.split.held_out for fold in folds]))
            counts, _ = tallies.tallied(score, job.X[rows, read], job.y[rows])
            matrices[kind] = tallies.confusion_at(counts, tallies.ZERO)
        entries.append({"name": name} | scores_of(matrices))
    return entries


def _save(run: RunInProgress, final: Fold, best: CallOutcome, names: Any, header: Record) -> None:
    candidate = best.candidate
    with run.watch("refit"):
        model = final.fitted(candidate)
    features, threshold = (
        names[final.columns(candidate.choice)].tolist(),
        tallies.LEVELS[best.level],
    )
    header |= {"kind": "calls", "fingerprint": run.summary["fingerprint"], "model": candidate.model}
    header |= {"features": features, "threshold": threshold}
    write_model(run.staged / MODEL, header, {"scorer": model.export()})
    ranked = {name: score for name, score in run.summary["snr"].items() if name in features}
    table = pa.table({"feature": list(ranked), "score": list(ranked.values())})
    (run.staged / SELECTED).write_bytes(tsv(table))
    run.summary |= {
        "method": candidate.choice.method,
        "model": candidate.model,
        "n_selected": len(features),
        "threshold": threshold,
        "model_details": model.details(),
    }


def calls(inputs: Inputs, output: PathLike, **options: Any) -> Run:
    """Learn to tell true calls from false, from labelled tables or from VCFs and a `truth`.

    For `options`, see `uhdsra calls --help`.
    """
    settings = CallsOptions.of(output=output, **options)
    source, candidates = CallInput(inputs, settings), plan_models(settings)
    snr, held_out = Choice("snr", settings.size), "cv" if settings.folds else "inner"
    files = source.inputs + source.others
    with running("calls", settings, files, quick=sum(map(disk_usage, files)) < _SMALL_BYTES) as run:
        saved = run.resume(file_stamps(files))
        try:
            with run.watch("read"):
                found = source.read(saved)
            job = _job(source, found, settings)
            design, held_out_by = job.design()
        except InputError:
            saved.clear()  # nothing here could be continued
            raise
        log.info("Calls skipped: %s.", counted(found.skipped))

        loop = Loop(job, design.splits, saved, run.watch)
        *scoring, final = loop.folds
        n_folds, names = len(design.folds), np.array(source.columns, object)
        loop.select([snr], loop.folds)
        outcomes = [
            CallOutcome(each, loop.score(each, scoring), n_folds, settings.sensitivity)
            for each in candidates
        ]
        best = max((o for o in outcomes if not o.candidate.baseline), key=lambda o: o.merit)
        entries = [each.summary(held_out) | {"saved": each is best} for each in outcomes]
        chosen, ratios = entries[outcomes.index(best)], final.selection(snr)["scores"]
        sets = {held_out: scoring[:n_folds]} | ({"test": scoring[-1:]} if design.test else {})
        columns = [name * bool(has) for name, has in zip(names, found.present, strict=True)]
        with_svm = any(each.model == "svm" for each in candidates)
        with run.watch("baselines"):
            run.summary["rules"] = _rules(job, columns, dict(sets))
            run.summary["study"] = _study(scoring[-1], snr) if with_svm else []
        run.summary |= {
            "data": {"inputs": [path.name for path in source.inputs], "skipped": found.skipped},
            "calls": dict(zip(("false", "true"), job.X.counts(job.y), strict=True)),
            "features": names[job.usable].tolist(),
            "snr": {names[job.usable][j]: ratios[j] for j in np.argsort(-ratios, kind="stable")},
            "held_out_by": held_out_by,
            "cv": chosen.get("cv", {}),
            "test": chosen["test"],
            "candidates": entries,
        }
        _save(run, final, best, names, {"labels": found.labels})
        with run.watch("figures"):
            run.figures |= call_data.collect(job, final.columns(snr), outcomes)
    return Run(output)
