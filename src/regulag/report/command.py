"""The shell command that repeats a run."""

from __future__ import annotations

import re
import shlex
from typing import Any

from regulag.network import Network
from regulag.prepare.record import IN_MEMORY


def build_command(net: Network) -> tuple[str, list[str]] | None:
    """Return the `regulag infer` command and its placeholders, or None if `net` does not record its run.

    A placeholder, such as DATA_FILE, stands for an input that the run took from memory.
    """
    if not {"options", "inputs"} <= net.info.keys():
        return None
    options = {"data": IN_MEMORY, "method": net.method} | net.info["options"]
    options |= options.pop("read_options", None) or {}
    if options.get("samples") is not None:
        options["samples"] = IN_MEMORY  # the record is the sheet's content; its path is among the inputs
    if options.get("series") == []:
        options["series"] = "none"
    for name in ("regulators", "targets"):
        if isinstance(genes := options.get(name), list):
            is_listable = all(re.fullmatch(r"[^\s,;|]+", gene) for gene in genes)
            options[name] = ",".join(genes) if is_listable else IN_MEMORY
    for name in ("data", "samples"):
        paths = [entry["path"] for entry in net.info["inputs"] if entry["option"] == name]
        options[name] = paths or options.get(name)
    placeholders = {name: f"{name.upper()}_FILE" for name, value in options.items() if value == IN_MEMORY}
    options |= {name: [placeholder] for name, placeholder in placeholders.items()}
    parameters = dict(net.parameters)
    options |= {"seed": parameters.pop("seed", None), "param": parameters, "output": "repeated.parquet"}
    data = [f"./{path}" if path.startswith("-") else path for path in options.pop("data")]
    flags = [flag for name, value in options.items() for flag in _format_flags(name, value)]
    return " \\\n  ".join([f"regulag infer {shlex.join(data)}", *flags]), list(placeholders.values())


def _format_flags(name: str, value: Any) -> list[str]:
    """Format the keyword `name` as flags. "=" keeps a `value` that starts with a hyphen from being a flag."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items() if item is not None]
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [f"--{flag}={shlex.quote(str(item))}" for item in values]
