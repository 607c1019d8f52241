"""Valid but unusual files from public test suites, against what bcftools and plink2 read."""

import re

import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed
from support import program, read_back, shared

from uhdsra import InputError
from uhdsra.genotypes.conversion import convert_source
from uhdsra.genotypes.readers.inputs import open_inputs

VCFS = """bio2zarr_chr22.vcf.gz bio2zarr_sample.bcf bio2zarr_sample.vcf.gz cyvcf2_no-seq-names.vcf
cyvcf2_test-genotypes.vcf cyvcf2_test-haploidX.vcf htsspecs_complexfile_passed_000.vcf
htsspecs_passed_body_alt.vcf htsspecs_passed_body_chrom.vcf htsspecs_passed_body_samples.vcf
bio2zarr_mixed_ploidy.vcf.gz htsspecs_passed_ploidy_001.vcf bcftools_many.alleles.vcf"""


def convert(name, tmp_path):
    return convert_source(
        open_inputs(shared(f"odd/{name}")), tmp_path / "store", keep_filtered=True, overwrite=False
    )


def dosage(call):
    alleles = re.split("[/|]", call)
    return -1 if "." in alleles else 2 * alleles.count("1") // len(alleles)


@pytest.mark.parametrize("name", VCFS.split())
def test_as_bcftools_reads_it(name, tmp_path):
    lines = program(
        "bcftools", "query", "-f", r"%POS %REF %ALT[ %GT]\n", shared(f"odd/{name}")
    ).splitlines()
    records = program("bcftools", "view", "-H", shared(f"odd/{name}")).splitlines()
    snps = [
        row
        for row, record in zip(map(str.split, lines), records, strict=True)
        if re.fullmatch(r"\w [\w.]", " ".join(row[1:3]))
        and max(map(len, row[3:]), default=9) <= 3
        and record.split("\t")[8].startswith("GT")
    ]
    if not snps:
        with pytest.raises(InputError, match=r"no biallelic SNPs|no samples"):
            convert(name, tmp_path)
        return
    dosages, variants = read_back(convert(name, tmp_path))
    assert variants.pos.tolist() == [int(row[0]) for row in snps]
    assert dosages.T.tolist() == [[dosage(call) for call in row[3:]] for row in snps]


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("genopred_chr22.pgen", "--pfile"),
        ("bedreader_smallmode0.bed", "--bfile"),
    ],
)
def test_as_plink2_reads_it(name, flag, tmp_path):
    program(
        "plink2",
        flag,
        shared(f"odd/{name}").with_suffix(""),
        "--no-psam-pheno",
        "--export",
        "A-transpose",
        "--out",
        tmp_path / "x",
    )
    theirs = pd.read_csv(tmp_path / "x.traw", sep="\t").set_index("SNP").iloc[:, 5:]
    dosages, variants = read_back(convert(name, tmp_path))
    assert np.array_equal(dosages.T, (2 - theirs.loc[variants.id]).fillna(-1))


def test_a_ped_as_plink_reads_it(tmp_path):
    ped = shared("odd/bio2zarr_example.ped")
    program("plink1.9", "--file", ped.with_suffix(""), "--make-bed", "--out", tmp_path / "x")
    dosages, variants = read_back(convert(ped.name, tmp_path))
    with open_bed(tmp_path / "x.bed") as theirs:
        assert (dosages == theirs.read()).all() and variants.alt.tolist() == list(theirs.allele_1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bio2zarr_sample_no_genotypes.vcf.gz", "no samples"),
        ("derived_fastqtl_dosage_only_plaingzip.vcf.gz", "no GT"),
    ],
)
def test_refusals(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convert(name, tmp_path)
