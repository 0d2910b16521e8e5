"""The supported organisms, and the origin, citation and terms of their resources."""

import re
from dataclasses import dataclass, field

from regulag._utils.formatting import format_names
from regulag.errors import InputError
from regulag.io.download import RemoteFile


@dataclass(frozen=True)
class Resource:
    """A published regulator list or set of regulons.

    Attributes:
        name: The name to cite.
        citation: The publication.
        terms: The terms of use, as far as they are known.
        file: The pinned copy.
        name_corrections: Replacements for names that depart from the organism's nomenclature.
    """

    name: str
    citation: str
    terms: str
    file: RemoteFile
    name_corrections: dict[str, str] = field(default_factory=dict)

    def describe(self) -> dict[str, str]:
        """Return the entry for `Network.info["resources"]`. The version identifies the pinned file."""
        version = f"{self.file.repository}@{self.file.commit[:7]}"
        return {"name": self.name, "version": version, "citation": self.citation, "terms": self.terms}


@dataclass(frozen=True)
class Organism:
    """An organism and its resources.

    Attributes:
        name: The value of the option `organism`.
        synonyms: Other accepted names.
        regulators: The list of transcription factors.
        regulons: The sets of regulons by name. The first is the default.
    """

    name: str
    synonyms: tuple[str, ...]
    regulators: Resource
    regulons: dict[str, Resource]

    @property
    def default_regulons(self) -> str | None:
        """The name of the regulons that the option `organism` selects, if there are any."""
        return next(iter(self.regulons), None)


_SCREGULATE = "YDaiLab/scRegulate", "de8efa5e24a2297c22636ba682aad69281bf630c"
_PYSCENIC = "aertslab/pySCENIC", "06bafba412792f6efa5a552a23bb221cc3bdea1b"
_INFERELATOR = "flatironinstitute/inferelator", "5fd992e9ac22bd11f9df0d8ed352aa7d86e0866c"
_SOURCES = {
    "collectri_human.csv": (*_SCREGULATE, "priors/collectri_human_net.csv"),
    "collectri_mouse.csv": (*_SCREGULATE, "priors/collectri_mouse_net.csv"),
    "tfs_human.txt": (*_PYSCENIC, "resources/lambert2018.txt"),
    "tfs_mouse.txt": (*_PYSCENIC, "resources/mm_mgi_tfs.txt"),
    "tfs_fly.txt": (*_PYSCENIC, "resources/allTFs_dmel.txt"),
    "tfs_yeast.txt": (*_INFERELATOR, "data/yeast/tf_names_yeastract.txt"),
    "yeastract.tsv": (*_INFERELATOR, "data/yeast/YEASTRACT_20190713_BOTH.tsv"),
    "tfs_bsubtilis.txt": (*_INFERELATOR, "data/bsubtilis/tf_names.tsv"),
    "subtiwiki.tsv.gz": (*_INFERELATOR, "data/bsubtilis/gold_standard.tsv.gz"),
}
_CHECKSUMS = {
    "collectri_human.csv": "5313506f33f38c7d7ed402292feec435a75b9849c982d890b75e530a44b18b8e",
    "collectri_mouse.csv": "b5714c231abb9de06a343d4be531c20ce0f4d0a9c7e88ce0a473ea2aab15c9a8",
    "tfs_human.txt": "373b64d3dbc058a7388b795b396cd28dddbf79480ad1cb21ec9fa7a8fc93c27d",
    "tfs_mouse.txt": "69a5e70c0fcf16443e2c6dc77735c5b5118964f3caa6e03eead2b6e9cfce1870",
    "tfs_fly.txt": "ddf0dc4384b98c27a0923780283f8ea5aedbbba8084809a3b6384529d90cd021",
    "tfs_yeast.txt": "3602022ed389a3a582d58fe3667629502fa87c9c1427a50d20a44db5324e7036",
    "yeastract.tsv": "c73af18188f68f4c89e250f75a9e8729e3190fdd11d5973ab1020f2f5cd94016",
    "tfs_bsubtilis.txt": "248933e5792230c247d682e0d851732dca686c5d0856a2a242740394ff99ca76",
    "subtiwiki.tsv.gz": "8080f05cc8355f2ccfbe8ab2f5e518b440ee98b6e150a3d0a98d285b53a14db9",
}
_FILES = {name: RemoteFile(f"priors/{name}", _CHECKSUMS[name], *source) for name, source in _SOURCES.items()}

_PYSCENIC_TERMS = "Distributed with pySCENIC, which is licensed under GPL-3.0."
# Each is a citation and terms of use.
_LAMBERT = "Lambert et al. 2018, Cell, doi:10.1016/j.cell.2018.01.029", _PYSCENIC_TERMS
_SCENIC = "Van de Sande et al. 2020, Nature Protocols, doi:10.1038/s41596-020-0336-2", _PYSCENIC_TERMS
_COLLECTRI = (
    "Müller-Dott et al. 2023, Nucleic Acids Research, doi:10.1093/nar/gkad841",
    "Freely available. The licences of the 12 resources that it compiles apply.",
)
_YEASTRACT = (
    "Teixeira et al. 2018, Nucleic Acids Research, doi:10.1093/nar/gkx842",
    "Distributed with the Inferelator. The terms of YEASTRACT apply.",
)
_SUBTIWIKI = (
    "Arrieta-Ortiz et al. 2015, Molecular Systems Biology, doi:10.15252/msb.20156236",
    "Distributed with the Inferelator. The terms of SubtiWiki apply.",
)
# The mouse file spells the p53 family as in human, whereas mouse annotations use Trp53.
_MOUSE_SYMBOLS = {f"Tp{suffix}": f"Trp{suffix}" for suffix in ("53", "53bp1", "53bp2", "63", "73")}

ORGANISMS = (
    Organism(
        "human",
        ("Homo sapiens", "H. sapiens"),
        Resource("Human transcription factors", *_LAMBERT, _FILES["tfs_human.txt"]),
        {"collectri": Resource("CollecTRI", *_COLLECTRI, _FILES["collectri_human.csv"])},
    ),
    Organism(
        "mouse",
        ("Mus musculus", "M. musculus"),
        Resource("pySCENIC mouse transcription factors", *_SCENIC, _FILES["tfs_mouse.txt"]),
        {"collectri": Resource("CollecTRI", *_COLLECTRI, _FILES["collectri_mouse.csv"], _MOUSE_SYMBOLS)},
    ),
    Organism(
        "yeast",
        ("Saccharomyces cerevisiae", "S. cerevisiae"),
        Resource("YEASTRACT transcription factors", *_YEASTRACT, _FILES["tfs_yeast.txt"]),
        {"yeastract": Resource("YEASTRACT", *_YEASTRACT, _FILES["yeastract.tsv"], {"FLO8": "YER109C"})},
    ),
    Organism(
        "fly",
        ("Drosophila melanogaster", "D. melanogaster", "Drosophila"),
        Resource("pySCENIC fly transcription factors", *_SCENIC, _FILES["tfs_fly.txt"]),
        {},
    ),
    Organism(
        "bsubtilis",
        ("Bacillus subtilis",),
        Resource("B. subtilis regulators", *_SUBTIWIKI, _FILES["tfs_bsubtilis.txt"]),
        {"subtiwiki": Resource("SubtiWiki", *_SUBTIWIKI, _FILES["subtiwiki.tsv.gz"])},
    ),
)
REGULON_NAMES = tuple(dict.fromkeys(name for organism in ORGANISMS for name in organism.regulons))


def get_organism(name: str) -> Organism:
    """Return a supported organism. Nothing is downloaded.

    Args:
        name: Its common or scientific name, in any letter case.
    """
    for organism in ORGANISMS:
        if _normalize_name(name) in map(_normalize_name, (organism.name, *organism.synonyms)):
            return organism
    raise InputError(
        f"organism must be one of {format_names((organism.name for organism in ORGANISMS), 20)}, and is "
        f"{name!r}. For another organism, pass your own files as regulators and prior."
    )


def _normalize_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())
