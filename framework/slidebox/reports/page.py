"""report.html: one file that needs nothing else, built from a list of sections."""

import base64
from collections.abc import Sequence

import jinja2

from slidebox.reports.blocks import Block, Plot, Strip, Text
from slidebox.reports.section import Section
from slidebox.support.outputs import PLOTS
from slidebox.support.parallel import one_blas_thread
from slidebox.support.progress import log

MEDIA = {"svg": "svg+xml", "png": "png", "gif": "gif", "jpg": "jpeg"}


def report_files[About](
    title: str, sections: Sequence[Section[About]], about: About
) -> dict[str, bytes]:
    """The page, and each of its plots as a file."""
    with one_blas_thread:
        filled = [(s.title, _blocks(s, about)) for s in sections if s.applies(about)]
    page = _template().render(title=title, sections=[each for each in filled if each[1]])
    files = {"report.html": page.encode(errors="replace")}
    for block in (block for _, blocks in filled for block in blocks):
        for plot in block.plots if isinstance(block, Strip) else [block]:
            if isinstance(plot, Plot):
                files[f"{PLOTS}/{plot.file}"] = plot.content
    return files


def _blocks[About](section: Section[About], about: About) -> list[Block]:
    blocks: list[Block] = []
    for part in section.parts:
        try:
            blocks.extend(part(about))
        except Exception as error:  # no picture is worth the training that it would lose
            cause = f"{type(error).__name__}: {error}"
            log.warning("A part of the report's section '%s' failed: %s", section.title, cause)
            blocks.append(Text(f"A part of this section could not be made. {cause}", warning=True))
    return blocks


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("slidebox.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embed"] = _embed
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html")


def _embed(content: bytes, file: str) -> str:
    kind = MEDIA[file.rpartition(".")[2]]
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
