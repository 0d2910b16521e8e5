"""Classification of columns by their headers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regulag._utils.typing import Bools

SAMPLE_PREFIX = "obs:"  # marks a numeric column as sample metadata
LANE_SUFFIX = r"[_.-]L00[1-8](?!\d)"  # in Illumina's file names
_MIN_VECTORIZED_COUNT = 300  # for fewer names, compiling Arrow's regular expressions takes longer


def format_gene_name(cell: object) -> str:
    """Convert `cell` to a gene name. R and spreadsheets store numeric identifiers as floats."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def is_unnamed(name: object) -> bool:
    """Whether `name` is empty, or the placeholder that pandas or readr writes for an empty header."""
    return re.fullmatch(r"(Unnamed: \d+|\.\.\.\d+)?", str(name)) is not None


@dataclass(frozen=True)
class HeaderPattern:
    """A predicate on headers that ignores letter case and punctuation.

    Args:
        regex: Matches the whole header, in lower case and reduced to letters and digits.
    """

    regex: str

    def __call__(self, name: str) -> bool:
        """Whether the header `name` matches."""
        return bool(re.fullmatch(self.regex, re.sub(r"[\W_]", "", name.lower())))


is_gene_header = HeaderPattern(
    r"(ensembl|entrez|external|hgnc)?(gene|probe|probeset|transcript|feature|orf|locus|symbol)s?"
    r"(id|name|symbol|tag)?s?|idref|entrez(id)?|ensembl(id)?|targetid|trackingid"
)
is_sample_header = HeaderPattern(r"(sample|cell|barcode|library|strain|condition|experiment)s?(id|name)?s?")
is_index_header = HeaderPattern(r"|id|name|x|unnamed0|index|rownames?")
# pandas and R may add another column of row numbers each time a table is saved.
is_row_number_header = re.compile(
    r"|X(\.\d)?|\.\.\.\d|(?i:unnamed: [\d.]+|index|level_0|(s[. ]*)?n[or]\.?|number|row|#|id|spot)"
).fullmatch
is_annotation_header = HeaderPattern(
    r"chr|chrom|chromosome|start|end|stop|strand|(gene|effective|eff|transcript)?length|width|gc(content)?"
    r"|description|biotype|basemean|total|sum|mean|average|p?value|padj|fdr|log2?(fc|foldchange)"
    r"|median|stdev|adjpval|aveexpr|lfcse|(spot|row|serial|clone)(id|no|nr|num|number|index)?|block|column|rank|order"
    r"|position"
)
is_design_header = HeaderPattern(
    r"series|replicates?|perturbed|ncells|sizefactors?|dose|treatment|(sling|dpt)?pseudotime\d*"
    r"|minutes?|hours?|days?|weeks?"
)
is_dose_header = re.compile(
    r"(?i).*\S[ _]+[(\[]([nuµμm]?m|[nuµμm]?g/[uµμmk]?[lg]|[°º]c|%|gy|moi)[)\]]|conc(\.|entration)?"
).fullmatch
is_mean_header = HeaderPattern(r"mean|average|avg|median")
is_deviation_header = HeaderPattern(r"sd|se|sem|cv|std|stdev|stddev|stderr|error")  # SD is also "short day"
# Measurements of a culture, and quality metrics of RNA and of sequencing.
is_metric_header = HeaderPattern(
    r"od\d{3}(nm)?|opticaldensity|temperature|cfu(ml)?|rine?(score|value|number)|rnaintegrity.*|dv200|q30"
    r"|frip|med(ian)?tin|(mito|mt|ribo|rrna)(ratio|content)|ph|bmi|(cell)?viability"
    r"|(rna)?yield([nuµμ]g)?|(body|fresh|dry)?weight([mk]?g)?|age(days|weeks|months|years)?"
    r"|(a|od)?260(a|od)?2[38]0(ratio)?|(rna)?conc(entration)?(ngul)?|gc(content|percent|pct)|(seq|sequencing|read)?depth"
    r"|.*(reads|mapped|mappingrate|aligned|alignmentrate|duplication|duplicates|percent|detected).*|pct(mt|[a-z]{3,}.*)"
    r"|(norm|normali[sz]ation|scaling|size)factors?|lib(rary)?size|n(um)?(counts?|features?|genes|umis?)(rna|bycounts)?"
)
is_integrity_header = HeaderPattern(r"rine?|rqn")  # RIN is also a gene of tomato and fly
is_value_header = HeaderPattern(
    r".*(values?|counts?|expr|expression|abundance|intensity|signal|level|tpm|[fr]pkm|cpm|ratio|foldchange)"
    r"|(num)?reads|log(2|10)?(fc)?|vst|rlog|zscore|normali[sz]ed.*"
)
# Some of these are also gene names, such as E. coli's rep.
is_batch_header = HeaderPattern(r"rep|biorep|batch|donor|subject|patient|lane|plate|run")
is_group_header = HeaderPattern(rf"{is_batch_header.regex}|group")
is_lane_header = HeaderPattern(
    r".*(lane|flowcell|fastq|fq[12]|file).*|(seq|sequencing|sra)?run(id|accession)?|r(ead)?[12]"
)
is_unit_header = HeaderPattern(r"(time)?units?")
# The summary rows and columns that spreadsheets and HTSeq append.
is_summary_header = HeaderPattern(
    r"(grand|row|col|column)?(total|sum|mean|average|median)s?(reads|counts?)?|lib(rary)?size"
    r"|nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique"
)
is_replicate_header = HeaderPattern(r"(bio(logical)?|tech(nical)?)?rep(licate)?s?(id|no|number)?")
is_branch_header = HeaderPattern(r"(sling)?pseudotime\d*")  # as in BEELINE and Slingshot


def match_any(name: str, *predicates: Callable[[str], object]) -> bool:
    """Whether the header `name` satisfies at least one of `predicates`."""
    return any(predicate(name) for predicate in predicates)


def match_headers(names: Sequence[str], *patterns: HeaderPattern) -> Bools:
    """Mark each of `names` that matches one of `patterns`. This is vectorised, as a genome has many names."""
    if len(names) < _MIN_VECTORIZED_COUNT:
        return np.array([match_any(name, *patterns) for name in names], dtype=bool)
    keys = pc.replace_substring_regex(pc.utf8_lower(pa.array(names, pa.string())), r"[^\pL\pN]", "")
    return search_headers(keys, f"^(?:{'|'.join(pattern.regex for pattern in patterns)})$")


def search_headers(names: Sequence[str], regex: str) -> Bools:
    """Mark each of `names` that contains a match of the RE2 expression `regex`, as it is written."""
    return pc.match_substring_regex(pa.array(names, pa.string()), regex).to_numpy(zero_copy_only=False)
