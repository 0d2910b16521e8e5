"""The JavaScript libraries that the report embeds, read from the installed packages that ship them."""

import base64
from importlib.metadata import distribution
from pathlib import Path


def load_libraries() -> dict[str, str]:
    """Return the sources of plotly.js, vis-network and DataTables, by their names in the template."""
    # DataTables comes as an ES module that contains "<!--" and "<script", so it is imported from a data URL.
    datatables = base64.b64encode(_read_package_file("itables", "html/dt_bundle.js").encode()).decode()
    return {
        "plotly": _read_package_file("plotly", "package_data/plotly.min.js"),
        "vis_network": _read_package_file("pyvis", "lib/vis-9.1.2/vis-network.min.js"),
        "datatables_url": f"data:text/javascript;base64,{datatables}",
        "datatables_css": _read_package_file("itables", "html/dt_bundle.css"),
    }


def _read_package_file(package: str, path: str) -> str:
    """Read a file of `package` without importing it: pyvis would import IPython."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text(encoding="utf-8")
