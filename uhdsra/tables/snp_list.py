"""Lists of SNPs, such as a chip's."""

from pathlib import Path

from uhdsra.errors import InputError
from uhdsra.tables.reader import read_rows
from uhdsra.tables.sites import site_columns


def read_snp_list(path: Path) -> list[str]:
    """Ids, or CHROM:POS, from a plain list, a bim, or a table with such columns."""
    rows = [row for row in read_rows(path) if any(row)]
    name, chrom, pos = (1, 0, 3) if path.suffix.lower() == ".bim" else (0, None, None)
    for at, row in enumerate(rows[:50]):
        named, *site = map(site_columns(row).get, ("id", "chrom", "pos"))
        if named is not None or None not in site:
            name, (chrom, pos), rows = -1 if named is None else named, site, rows[at + 1 :]
            break
    else:
        if all(len(row) == 2 and row[1].isdigit() for row in rows):
            name, chrom, pos = -1, 0, 1

    def entry(row: list[str]) -> str:
        if 0 <= name < len(row) and row[name] not in ("", "."):
            return row[name]
        return (
            f"{row[chrom]}:{row[pos]}"
            if chrom is not None and pos is not None and max(chrom, pos) < len(row)
            else ""
        )

    names = list(dict.fromkeys(filter(None, map(entry, rows))))
    if not names:
        raise InputError(f"{path} lists no SNPs; give one id or CHROM:POS a line.")
    return names
