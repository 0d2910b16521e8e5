import pandas as pd
import pytest

from regulag.network.gene_matching import GeneMatcher

GENES = ["Rela", "Arntl", "ENSG01.7", "Nkx2.5", "Abc", "ABC", "TP53|7157", "AC012345.1"]
GENE_IDS = pd.Series({"Rela": "ENSMUSG01.2;141_at", "Arntl": "shared;Abc", "Abc": "shared"})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(
            (name, "Rela")
            for name in ("Rela", "RELA", " rela", "ENSMUSG01", "ENSMUSG01.9", "141_at", "p65|Rela")
        ),
        *((name, "Arntl") for name in ("Bmal1", "BMAL1", "ARNTL")),
        ("ensg01", "ENSG01.7"),
        ("Abc", "Abc"),
        ("\N{FULLWIDTH LATIN CAPITAL LETTER R}ela", "Rela"),
        ("7157", "TP53|7157"),
        *((name, None) for name in ("abc", "shared", "Nkx2", "AC012345.2", "Rela|Arntl", "")),
    ],
)
def test_only_unambiguous_names_match(name, expected):
    assert GeneMatcher(GENES, GENE_IDS).map_names([name]).get(name) == expected


def test_letter_case_is_respected_in_a_case_sensitive_nomenclature():
    matcher = GeneMatcher(["Dl", "h", "H", "twi", "sna"])  # The fly's dl is dorsal, and Dl is Delta.
    assert matcher.map_names(["dl", "twi", "sna"]) == {"twi": "twi", "sna": "sna"}
    assert matcher.map_names(["TWI", "SNA"]) == {"TWI": "twi", "SNA": "sna"}
