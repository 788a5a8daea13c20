"""All that a person sees: the command line, terminal tables, figures, pages and exports."""

from typing import Any


def __getattr__(name: str) -> Any:
    """`reports.study` and `reports.rates`, loaded on demand so that `rcls --help` stays quick."""
    if name not in ("study", "rates"):
        raise AttributeError(f"module 'reports' has no attribute {name!r}")
    from reports.notebook import rates, study

    return study if name == "study" else rates
