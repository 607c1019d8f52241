"""Every option, with its default, its limits and its help, for the commands and the functions.

This module imports nothing heavy, so that `--help` is quick.
"""

import difflib
import numbers
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, Self

from uhdsra.errors import InputError
from uhdsra.files import PathLike

CLASS_METHODS = ("md-sra", "1d-sra", "tag", "fst", "random", "none")
CHEAP_MODELS = ("linear", "frequency", "centroid")
CLASS_MODELS = (*CHEAP_MODELS, "cnn")
TRAIT_MODELS = ("gblup", "boosting", "blend", "mlp")
CALL_MODELS = ("boosting", "svm")


def option(default: Any, about: str, *, metavar: str | None = None, **rules: Any) -> Any:
    """A field with help text and, in `rules`, any of `low`, `high` and `choices`.

    An option whose default is a tuple can be repeated. With MISSING it is required.
    """
    metadata = {"help": about, "metavar": metavar, **rules}
    return field(default=default, metadata=metadata)


def flag(name: str) -> str:
    """An option's name on the command line."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checks its values on creation."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build from keywords, naming any that are unknown."""
        known = [item.name for item in fields(cls)]
        for name in values.keys() - set(known):
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"there are {', '.join(known)}."
            raise InputError(f"There is no option {name!r}; {hint}")
        return cls(**values)

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(item.default, tuple):
                given = [value] if isinstance(value, str | int) else value or ()
                parts = (part for text in given for part in str(text).split(","))
                value = tuple(dict.fromkeys(_checked(item, part.strip()) for part in parts))
            elif value is not None:
                value = _checked(item, value)
            object.__setattr__(self, item.name, value)


def _checked(item: Field[Any], value: Any) -> Any:
    rules, said = item.metadata, f"{flag(item.name)} is {value!r}"
    if "choices" in rules:
        value = str(value).lower()
        if value not in rules["choices"]:
            raise InputError(f"{said}; choose from {', '.join(rules['choices'])}.")
    if "low" in rules:
        whole = item.type in (int, int | None)
        low, high = rules["low"], rules.get("high", 2**32 - 1)
        if not (isinstance(value, numbers.Integral if whole else numbers.Real)):
            raise InputError(f"{said}; give a {'whole ' * whole}number.")
        if not low <= value <= high:
            limit = f"from {low} to {high:,}" if "high" in rules else f"of at least {low}"
            raise InputError(f"{said}; give a number {limit}.")
        value = int(float(value)) if whole else float(value)
    return value


def place_options(kind: type[Options]) -> list[str]:
    """The options that name a file or an address, which say nothing of a result."""
    places = ("FILE", "PATH", "ADDRESS")
    return [item.name for item in fields(kind) if item.metadata["metavar"] in places]


def trains(model: str, named: tuple[str, ...]) -> bool:
    """Whether `--model` asks for that one."""
    return model in named or "auto" in named or not named


def chosen_models(named: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    """The models that `--model` asks for, cheapest first."""
    return [name for name in known if trains(name, named)]


@dataclass(frozen=True, kw_only=True)
class Output(Options):
    """Where the result goes."""

    output: PathLike = option(MISSING, "Where to write the result.", metavar="PATH")
    overwrite: bool = option(False, "Replace a finished result.")


@dataclass(frozen=True, kw_only=True)
class Compute(Options):
    """Where the work runs. None of these changes a result's identity."""

    workers: int | None = option(
        None, "Local workers; one per core granted by default.", low=1, high=1024
    )
    scheduler: str | None = option(None, "Use a running Dask scheduler.", metavar="ADDRESS")
    tls_ca: PathLike | None = option(None, "That scheduler's CA certificate.", metavar="FILE")
    tls_cert: PathLike | None = option(None, "A client certificate for it.", metavar="FILE")
    tls_key: PathLike | None = option(None, "That certificate's key.", metavar="FILE")
    cluster: PathLike | None = option(None, "Start SLURM jobs from this profile.", metavar="FILE")
    device: str = option("auto", "Whether to use GPU workers.", choices=("auto", "cpu", "gpu"))


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """How raw genotypes are read."""

    keep_filtered: bool = option(False, "Keep VCF records that fail FILTER.")


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    """The source of all randomness."""

    seed: int = option(0, "Seed of every random choice.", low=0)


@dataclass(frozen=True, kw_only=True)
class Run(Seeded, Compute, Output):
    """What every run takes."""

    performance_report: bool = option(False, "Save Dask's performance report in the run.")


@dataclass(frozen=True, kw_only=True)
class Variants(Reading):
    """Which SNPs take part, and their quality control."""

    store: PathLike | None = option(
        None, "Convert raw input to here, not into the run.", metavar="PATH"
    )
    variants: PathLike | None = option(None, "Use only these SNP ids or CHROM:POS.", metavar="FILE")
    exclude_contigs: tuple[str, ...] = option(
        (), "Contigs to leave out, such as X,Y.", metavar="NAMES"
    )
    min_sample_call_rate: float = option(
        0.9, "Train only on samples called this well.", low=0, high=1
    )
    min_call_rate: float = option(0.95, "Drop SNPs called less often.", low=0, high=1)
    min_maf: float = option(
        0.05, "Drop SNPs this rare overall and in every class.", low=0, high=0.5
    )
    pooled_maf: bool = option(False, "Judge rarity over all classes together, as the study does.")


@dataclass(frozen=True, kw_only=True)
class Sra(Options):
    """The reduced models, their aggregation, and the cut."""

    model_size: int = option(250, "SNPs in each reduced model.", low=1, high=10_000)
    repeats: int = option(5, "Reduced models that each SNP is in.", low=1, high=100)
    penalty: float = option(100.0, "Ridge of the reduced models: 1 / scikit-learn's C.", low=0)
    signed: bool = option(False, "Rate a SNP by its largest signed coefficient, as the study does.")


@dataclass(frozen=True, kw_only=True)
class Selecting(Sra):
    """The other selection methods."""

    size: int | None = option(None, "Keep the best N, not the method's own cut.", low=1)
    cut: str = option("kmeans", "How scores are split in two.", choices=("kmeans", "mixture"))
    variance_ratio: float = option(7 / 3, "1D-SRA's residual over SNP variance.", low=1e-9)
    window_kb: float = option(100.0, "The window of LD tagging, in kb.", low=0.001)
    r2: float = option(0.5, "LD tagging drops one of two SNPs above this.", low=0, high=1)


@dataclass(frozen=True, kw_only=True)
class Labels(Options):
    """The classes to learn."""

    labels: PathLike = option(MISSING, "A table of samples and classes, or a .fam.", metavar="FILE")
    column: str | None = option(None, "The table's column of classes.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class Phenotypes(Options):
    """The trait to learn."""

    phenotypes: PathLike | None = option(MISSING, "A table of samples and traits.", metavar="FILE")
    column: str | None = option(None, "The table's column of the trait.", metavar="NAME")
    covariates: tuple[str, ...] = option(
        (), "Columns of fixed effects; text is categorical.", metavar="COLUMNS"
    )
    factors: tuple[str, ...] = option(
        (), "Categorical covariates that are written as numbers.", metavar="COLUMNS"
    )


@dataclass(frozen=True, kw_only=True)
class Mars(Options):
    """Multivariate adaptive regression splines."""

    max_terms: int = option(21, "Terms of MARS's forward pass.", low=3, high=1001)
    degree: int = option(1, "2 lets MARS use two-way interactions.", low=1, high=2)


@dataclass(frozen=True, kw_only=True)
class Splitting(Options):
    """How samples are held out."""

    folds: int = option(5, "Cross-validation folds; 0 for none.", low=0, high=100)
    test_size: float = option(0.2, "Share of samples held out as a test set.", low=0, high=0.9)
    groups: str | None = option(None, "A column of groups that no split divides.", metavar="COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds == 1:
            raise InputError("--folds is 1; give 2 or more, or 0 for no cross-validation.")


@dataclass(frozen=True, kw_only=True)
class Cnn(Options):
    """The convolutional network."""

    architecture: str = option(
        "adaptive", "The CNN's shape and schedule.", choices=("adaptive", "published")
    )
    epochs: int | None = option(None, "Epochs of the CNN; by its schedule if unset.", low=1)


@dataclass(frozen=True, kw_only=True)
class ConvertOptions(Reading, Compute, Output):
    """The options of `convert`."""


@dataclass(frozen=True, kw_only=True)
class SelectOptions(Mars, Selecting, Variants, Run, Phenotypes):
    """The options of `select`."""

    labels: PathLike | None = option(
        None, "A table of samples and classes, or a .fam.", metavar="FILE"
    )
    phenotypes: PathLike | None = option(
        None, "Or a table with a quantitative trait.", metavar="FILE"
    )
    column: str | None = option(
        None, "The table's column of classes, or the trait.", metavar="NAME"
    )
    method: tuple[str, ...] = option(
        (), "md-sra by default; repeat for several.", choices=(*CLASS_METHODS, "mars", "boosting")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.labels is None) == (self.phenotypes is None):
            raise InputError("Give either --labels or --phenotypes.")
        if self.labels is not None and (
            {"mars", "boosting"} & set(self.method) or self.covariates or self.factors
        ):
            raise InputError("mars, boosting and covariates are for a trait; give --phenotypes.")
        if self.phenotypes is not None and "fst" in self.method:
            raise InputError("fst needs classes; give --labels.")


@dataclass(frozen=True, kw_only=True)
class TraitOptions(Splitting, Mars, Sra, Variants, Run, Phenotypes):
    """The options of `trait`."""

    method: tuple[str, ...] = option(
        (), "mars, boosting and none by default.", choices=("mars", "boosting", "md-sra", "none")
    )
    model: tuple[str, ...] = option(
        (), "auto, the default, blends or picks; repeatable.", choices=("auto", *TRAIT_MODELS)
    )
    size: int | None = option(
        None, "Keep the best N; boosting otherwise tries 5, 20 and 50%.", low=1
    )
    fold_file: PathLike | None = option(
        None, "A table of samples and their folds; no test set.", metavar="FILE"
    )
    true_values: str | None = option(
        None, "A column of true breeding values, to score by.", metavar="COLUMN"
    )
    qtl: PathLike | None = option(None, "Known QTL, for the report to mark.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class ClassifyOptions(Cnn, Splitting, Selecting, Variants, Run, Labels):
    """The options of `classify`."""

    method: tuple[str, ...] = option(
        (), "md-sra against none by default; repeat to compare.", choices=CLASS_METHODS
    )
    model: tuple[str, ...] = option(
        (), "auto, the default, keeps the best by CV; repeatable.", choices=("auto", *CLASS_MODELS)
    )
    region: str | None = option(None, "A region for the report to show.", metavar="CHROM:FROM-TO")


@dataclass(frozen=True, kw_only=True)
class PanelOptions(Splitting, Sra, Variants, Run, Labels):
    """The options of `panel`."""

    size: int | None = option(None, "SNPs in the panel.", low=1, high=10_000)
    target: float | None = option(None, "Or find the fewest that reach this F1.", low=0.01, high=1)
    max_size: int = option(384, "The largest panel to try for --target.", low=1, high=10_000)
    model: tuple[str, ...] = option(
        (), "auto, the default, keeps the best by CV; repeatable.", choices=("auto", *CHEAP_MODELS)
    )
    include: PathLike | None = option(None, "SNPs that must be in the panel.", metavar="FILE")
    exclude: PathLike | None = option(None, "SNPs that must not be.", metavar="FILE")
    min_spacing: int = option(0, "Fewest bases between two of its SNPs.", low=0)
    no_ambiguous: bool = option(False, "Leave out A/T and C/G SNPs.")
    spares: int = option(2, "Stand-ins in LD to list for each SNP.", low=0, high=100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.size is None) == (self.target is None):
            raise InputError("Give either --size or --target.")


@dataclass(frozen=True, kw_only=True)
class CallsOptions(Splitting, Run):
    """The options of `calls`."""

    column: str | None = option(None, "A table's column of labels.", metavar="NAME")
    positive: str | None = option(None, "The label of true calls, if not obvious.", metavar="VALUE")
    truth: PathLike | None = option(None, "For a VCF, the VCF of true variants.", metavar="FILE")
    regions: PathLike | None = option(None, "Its confident regions, as BED.", metavar="FILE")
    truth_covers_all: bool = option(False, "Or take every call that the truth lacks as false.")
    truth_sample: str | None = option(None, "The truth's sample to go by.", metavar="NAME")
    features: tuple[str, ...] = option((), "Use only these features.", metavar="NAMES")
    exclude_features: tuple[str, ...] = option((), "Features to leave out.", metavar="NAMES")
    method: tuple[str, ...] = option((), "Both by default; repeatable.", choices=("snr", "none"))
    model: tuple[str, ...] = option(
        (), "auto, the default, keeps the best by CV; repeatable.", choices=("auto", *CALL_MODELS)
    )
    size: int | None = option(None, "Keep the best N features; SNR otherwise tries 5.", low=1)
    sensitivity: float | None = option(
        None, "Keep this share of true calls, instead of the best G-mean.", low=0.01, high=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for_vcf = (self.truth, self.regions, self.truth_covers_all, self.truth_sample)
        if any(for_vcf) and any((self.column, self.positive, self.groups)):
            raise InputError(
                "--column, --positive and --groups are for a table, and --truth for a VCF; give "
                "one kind."
            )
        if self.truth and bool(self.regions) == self.truth_covers_all:
            raise InputError(
                "Give either --regions, where the truth set is complete, or --truth-covers-all if "
                "it is so everywhere: a call that it lacks elsewhere is unknown, not false."
            )


@dataclass(frozen=True, kw_only=True)
class DemoOptions(Run):
    """The options of `demo`."""


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Reading, Compute, Output):
    """The options of `predict`."""

    min_overlap: float | None = option(
        None,
        "Refuse input with less of the model's SNPs or features: 0.1; traits 0.8; calls 1.",
        low=0,
        high=1,
    )
    covariates: PathLike | None = option(
        None, "For a trait, a table of the new samples' covariates.", metavar="FILE"
    )
    min_probability: float = option(0.8, "Below this, a class is a close call.", low=0, high=1)
    add_filter: bool = option(False, "For calls, add to a VCF's FILTER instead of replacing it.")


@dataclass(frozen=True, kw_only=True)
class BreedsOptions(Seeded, Compute, Output):
    """The options of `simulate breeds`."""

    samples: int = option(500, "Animals.", low=4, high=500_000)
    snps: int = option(20_000, "SNPs.", low=1)
    classes: int = option(5, "Breeds; five are as unequal as the study's.", low=2, high=200)
    fst: float = option(0.03, "Drift of each breed since they split.", low=0, high=0.5)
    planted: int = option(20, "SNPs given a large difference between breeds.", low=0)
    missing: float = option(0.002, "Share of calls that are missing.", low=0, high=0.9)
    contigs: int = option(5, "Contigs.", low=1, high=10_000)


@dataclass(frozen=True, kw_only=True)
class F2Options(Seeded, Compute, Output):
    """The options of `simulate f2`."""

    scenario: str = option(
        "sc1", "sc1: 10 QTL, h2 0.4. sc2: 100 QTL, h2 0.2.", choices=("sc1", "sc2")
    )
    samples: int = option(1000, "Individuals.", low=10, high=500_000)
    snps: int = option(2000, "SNPs, over ten linkage groups of 20 cM.", low=100, high=200_000_000)


@dataclass(frozen=True, kw_only=True)
class CandidatesOptions(Seeded, Compute, Output):
    """The options of `simulate calls`."""

    rows: int = option(100_000, "Candidate calls.", low=100)
    false_per_true: float = option(13.0, "False calls for each true one.", low=0.001, high=1000)
    contigs: int = option(20, "Chromosomes.", low=1, high=1000)
    parquet: bool = option(False, "Write Parquet instead of tab-separated text.")
