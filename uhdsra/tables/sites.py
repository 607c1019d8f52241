"""The columns that say which variant a row is."""

from uhdsra.tables.reader import Row, key

SITE_HEADINGS = {
    "chrom": ("chrom", "chr", "chromosome", "contig", "scaffold", "seqnames"),
    "pos": ("pos", "position", "bp", "start"),
    "id": (
        *("id", "snp", "snp id", "snp name", "rsid", "rs#", "rs", "rs."),
        *("marker", "markers", "variant", "variant id", "name"),
    ),
    "ref": ("ref",),
    "alt": ("alt",),
}


ANY_SITE_HEADING = {heading for headings in SITE_HEADINGS.values() for heading in headings}


def site_columns(header: Row) -> dict[str, int]:
    """The places of those of `SITE_HEADINGS` that a header has."""
    keys = [key(name) for name in header]
    return {
        name: next(keys.index(heading) for heading in headings if heading in keys)
        for name, headings in SITE_HEADINGS.items()
        if set(headings) & set(keys)
    }
