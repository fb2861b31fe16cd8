"""Fill the templates. Text is escaped, and pictures are part of the page."""

import io
from base64 import b64encode
from collections.abc import Callable
from typing import Any

import pandas as pd

from skhousing._utils.optional import import_extra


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


def _or_dash(write: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *rest: "–" if pd.isna(value) else write(value, *rest)


def render(template: str, currency: str, **context: Any) -> str:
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
        "paid": lambda value: (
            f"{currency}{value:,.{0 if value >= 1000 else 2}f}".removesuffix(".00")
        ),
        "percent": lambda value, digits=0: f"{value:.{digits}%}",
        "fixed": lambda value, digits: f"{value:z,.{digits}f}".replace("-", "−"),
        "day": lambda day: (
            f"{day.day} {day:%b %Y}" if hasattr(day, "day") else f"{day:g}"
        ),
    }
    environment.filters |= {name: _or_dash(write) for name, write in filters.items()}
    return environment.get_template(template).render(**context)
