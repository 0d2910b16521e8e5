"""The registry of methods. A new method is one file and one line here."""

from pkgutil import resolve_name

from regulag.errors import InputError
from regulag.methods.base import Method

DEFAULT_METHOD = "kinetic"

# Import paths instead of classes, so that a run imports and compiles only its own method.
REGISTRY = {
    "kinetic": "regulag.methods.kinetic.method:Kinetic",
    "micrat": "regulag.methods.micrat.method:Micrat",
    "dbncs": "regulag.methods.dbncs.method:Dbncs",
    "cmi2ni": "regulag.methods.dbncs.cmi2ni:Cmi2ni",
    "narromi": "regulag.methods.dbncs.narromi:Narromi",
    "aracne": "regulag.methods.baselines.aracne:Aracne",
    "clr": "regulag.methods.baselines.clr:Clr",
    "genie3": "regulag.methods.baselines.genie3:Genie3",
    "dyngenie3": "regulag.methods.baselines.dyngenie3:DynGenie3",
    "tdbn": "regulag.methods.baselines.tdbn:Tdbn",
    "GENIE3::GENIE3": "regulag.r.methods:RGenie3",
    "minet::aracne": "regulag.r.methods:MinetAracne",
    "parmigene::aracne.a": "regulag.r.methods:ParmigeneAracne",
    "parmigene::clr": "regulag.r.methods:ParmigeneClr",
    "bnlearn::iamb": "regulag.r.methods:BnlearnIamb",
    "bnlearn::gs": "regulag.r.methods:BnlearnGrowShrink",
}


def resolve_method_name(name: str) -> str:
    """Return the key of `REGISTRY` that `name` spells in any letter case."""
    for key in REGISTRY:
        if key.lower() == str(name).strip().lower():
            return key
    raise InputError(f"There is no method {name!r}. Choose one of: {', '.join(REGISTRY)}.")


def get_method(name: str) -> type[Method]:
    """Import and return the class of the method `name`."""
    return resolve_name(REGISTRY[resolve_method_name(name)])
