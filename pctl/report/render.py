"""Fill a Jinja template, so that whatever comes from the data stays text."""

import base64
import io
import re
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import jinja2
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from pctl.errors import PctlError
from pctl.report import formats, sentences
from pctl.report.charts.style import styled

Form = Literal["html", "md"]

_SMALLEST_SCALE = 0.7
"""A chart shrinks this far to fit the page, and then scrolls."""
# What Markdown could read as markup: an underscore inside a word is none.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= |-|$)|^=")


def render(template: str | Path, form: Form, context: Mapping[str, Any]) -> str:
    """`template` is the name of a built-in one, or the path of the user's own."""
    built_in = jinja2.PrefixLoader({"pctl": jinja2.PackageLoader("pctl.report")})
    own = [jinja2.FileSystemLoader(template.parent)] if isinstance(template, Path) else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([built_in, *own]),
        autoescape=True,
        finalize=markdown_text if form == "md" else None,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        svg=svg,
        png=png,
        fenced=fenced,
        percent=formats.percent,
        number=formats.number,
        counted=sentences.counted,
        listed=sentences.listed,
    )
    if not isinstance(template, Path):
        return environment.get_template(f"pctl/{template}").render(context)
    try:
        return environment.get_template(template.name).render(context)
    except jinja2.TemplateNotFound as error:
        missing = template if error.name == template.name else error.name
        raise PctlError(f"There is no template {missing}.") from None
    except (jinja2.TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == template]
        raise PctlError(f"{template}{f', line {lines[-1]}' if lines else ''}: {error}") from None


def markdown_text(value: Any) -> Markup:
    """A value as Markdown that reads as the value, in a paragraph, list item or table cell."""
    if isinstance(value, Markup):
        return value
    text = _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
    text = re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
    return Markup(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def fenced(text: str, language: str = "") -> Markup:
    """A Markdown code block that nothing in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}{language}\n{text.rstrip()}\n{fence}")


@styled()
def svg(figure: Figure, description: str = "") -> Markup:
    """A figure as an element of an HTML page. Its text can be searched and copied."""
    file = io.StringIO()
    figure.savefig(
        file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    body = file.getvalue().split("<svg ", 1)[1].split(">", 1)[1]
    # Ids would repeat from chart to chart, and the style sheet would reach the whole page.
    body = re.sub(r'<g id="((?:box|link)-[\d-]+)"', r'<g data-part="\1"', body)
    body = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", body, flags=re.DOTALL)
    width, height = figure.get_size_inches() * 72
    return Markup(
        f'<svg class="chart" role="img" aria-label="{escape(description)}" '
        f'viewBox="0 0 {width:.1f} {height:.1f}" stroke-linejoin="round" '
        f'style="width:{width:.0f}pt;min-width:{width * _SMALLEST_SCALE:.0f}pt">{body}'
    )


@styled()
def png(figure: Figure) -> Markup:
    """A figure as a `data:` address, for an image in HTML or Markdown."""
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return Markup(f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}")
