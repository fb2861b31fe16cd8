"""Fill the templates. Text is escaped, and pictures are part of the page."""

import io
from base64 import b64encode
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from babel.numbers import format_compact_decimal

from skhousing._utils.optional import import_extra

_FACT_WIDTH = 80  # characters


def picture(draw: Callable[[Any], Any], height: float = 3.6, width: float = 5.0) -> str:
    """Draw on a new figure's axes, and return the figure as a data address."""
    figure = import_extra("matplotlib.figure", "cli").Figure(
        (width, height), layout="constrained"
    )
    draw(figure.subplots())
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=170, metadata={"Software": None})
    return f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"


def amount(value: float, currency: str = "", sign: str = "") -> str:
    """Write money in full, to three digits: a valuation is no more exact than that."""
    size = float(f"{abs(value):.3g}")
    digits = f"{size:,.0f}" if size >= 100 else f"{size:g}"
    return f"{'−' if value < 0 else sign}{currency}{digits}"


def exact_amount(value: float, currency: str, decimals: int, sign: str = "") -> str:
    """Write money with every digit, for a reader who will add it up."""
    size = np.round(abs(value), decimals)
    return f"{'−' if value < 0 < size else sign}{currency}{size:,.{decimals}f}"


def show_fact(fact: Any, width: int = _FACT_WIDTH) -> str:
    """Write a cell of a home or a sale, cut to some characters."""
    if np.ndim(fact):
        fact = ", ".join(map(str, fact))
    if pd.isna(fact) or not str(fact).strip():
        return "blank"
    if isinstance(fact, pd.Timestamp):
        return _day(fact)
    text = f"{fact:.9g}" if isinstance(fact, float | np.floating) else str(fact)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _total(value: float, currency: str) -> str:
    """Write the sum of a roll, which may have too many digits to read."""
    if value < 1e6:
        return amount(value, currency)
    return currency + format_compact_decimal(
        float(f"{value:.3g}"), format_type="long", locale="en", fraction_digits=2
    )


def _day(day: Any) -> str:
    return f"{day.day} {day:%b %Y}" if hasattr(day, "day") else f"{day:g}"


def _or_dash(write: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *rest: "–" if pd.isna(value) else write(value, *rest)


def render(template: str, currency: str, decimals: int = 0, **context: Any) -> str:
    """Return a page."""
    jinja = import_extra("jinja2", "cli")
    environment = jinja.Environment(
        loader=jinja.PackageLoader("skhousing.report"),
        autoescape=True,
        undefined=jinja.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., str]] = {
        "money": lambda value, sign="": amount(value, currency, sign),
        "exact": lambda value, sign="": exact_amount(value, currency, decimals, sign),
        "total": lambda value: _total(value, currency),
        "paid": lambda value: (
            f"{currency}{value:,.{0 if value >= 1000 else 2}f}".removesuffix(".00")
        ),
        "percent": lambda value, digits=0: f"{value:.{digits}%}",
        "fixed": lambda value, digits: f"{value:z,.{digits}f}".replace("-", "−"),
        "day": _day,
    }
    environment.filters |= {name: _or_dash(write) for name, write in filters.items()}
    return environment.get_template(template).render(**context)
