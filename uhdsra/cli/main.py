"""The commands. Each parses, calls the function of its name, and prints."""

import atexit
import gc
import json
from typing import Any

import click

import uhdsra
from uhdsra import options
from uhdsra.cli import printing
from uhdsra.cli.parameters import with_options
from uhdsra.cli.terminal import reporting

_PATH = click.Path(readable=False)
_genotypes = click.argument("genotypes", nargs=-1, required=True, type=_PATH)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(uhdsra.__version__, prog_name="uhdsra")
def main() -> None:
    """Find the SNPs that matter among millions, and learn from them.

    GENOTYPES is a store, or VCF, BCF, PLINK, HapMap, a 0/1/2 table or VCF Zarr: one input, or one
    per chromosome.
    """
    # Collecting the libraries' objects, as they load and again at exit, costs a short job a third.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _run(command: str, *arguments: Any, **values: Any) -> None:
    with reporting():
        getattr(uhdsra, command)(*arguments, **values)
        text = printing.describe_run(values["output"])
    click.echo(text)


@with_options(options.DemoOptions)
@main.command()
def demo(**values: Any) -> None:
    """Simulate five breeds and classify them."""
    _run("demo", **values)


@with_options(options.SelectOptions)
@main.command()
@_genotypes
def select(genotypes: tuple[str, ...], **values: Any) -> None:
    """Select SNPs, from all labelled samples."""
    _run("select", genotypes, **values)


@with_options(options.ClassifyOptions)
@main.command()
@_genotypes
def classify(genotypes: tuple[str, ...], **values: Any) -> None:
    """Select, train, cross-validate, test, explain and report."""
    _run("classify", genotypes, **values)


@with_options(options.PanelOptions)
@main.command()
@_genotypes
def panel(genotypes: tuple[str, ...], **values: Any) -> None:
    """Design a small panel of SNPs, with its classifier."""
    _run("panel", genotypes, **values)


@with_options(options.TraitOptions)
@main.command()
@_genotypes
def trait(genotypes: tuple[str, ...], **values: Any) -> None:
    """Compare ways to predict a trait, and save the best."""
    _run("trait", genotypes, **values)


@with_options(options.CallsOptions)
@main.command()
@click.argument("inputs", nargs=-1, required=True, type=_PATH)
def calls(inputs: tuple[str, ...], **values: Any) -> None:
    """Learn to tell true SNP calls from false, from a table or a VCF."""
    _run("calls", inputs, **values)


@with_options(options.ConvertOptions)
@main.command()
@_genotypes
def convert(genotypes: tuple[str, ...], **values: Any) -> None:
    """Convert VCF, PLINK or other genotypes to a Zarr store."""
    with reporting():
        found = uhdsra.info(uhdsra.convert(genotypes, **values))
    click.echo(printing.describe_store(found))


@main.command()
@click.argument("path", type=_PATH)
@click.option("--json", "as_json", is_flag=True, help="Print all of it, as JSON.")
def info(path: str, as_json: bool) -> None:
    """Say what a store or a run holds."""
    with reporting():
        found = uhdsra.info(path)
        if as_json:
            text = json.dumps(found, indent=1)
        else:
            text = (
                printing.describe_store(found)
                if found["kind"] == "store"
                else printing.describe_run(path)
            )
    click.echo(text)


@with_options(options.PredictOptions)
@main.command()
@click.argument("run", type=_PATH)
@click.argument("inputs", nargs=-1, required=True, type=_PATH)
def predict(run: str, inputs: tuple[str, ...], **values: Any) -> None:
    """Apply the model of a run to new data."""
    with reporting():
        from uhdsra.workflows.predict import predictions

        text = printing.describe_predictions(predictions(run, inputs, **values), values["output"])
    click.echo(text)


@main.group()
def simulate() -> None:
    """Write seeded data with its truth."""


def _simulate(kind: str, values: dict[str, Any]) -> None:
    with reporting():
        folder = uhdsra.simulate(kind, **values)
    click.echo(
        f"In {values['output']}: {', '.join(sorted(item.name for item in folder.glob('[!.]*')))}"
    )


@with_options(options.BreedsOptions)
@simulate.command()
def breeds(**values: Any) -> None:
    """Breeds with LD and planted SNPs, as a PLINK set."""
    _simulate("breeds", values)


@with_options(options.F2Options)
@simulate.command()
def f2(**values: Any) -> None:
    """An F2 cross with a trait, its QTL and true breeding values."""
    _simulate("f2", values)


@with_options(options.CandidatesOptions)
@simulate.command("calls")
def candidates(**values: Any) -> None:
    """True and false SNP calls with 24 features, as a table."""
    _simulate("calls", values)
