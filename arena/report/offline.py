"""Fills a template into one HTML file that holds its charts and the code that draws them."""

import base64
import contextlib
import functools
import gzip
import json
import zlib
from importlib import metadata
from typing import Any

import jinja2
import vl_convert

from arena.native import cache


@functools.cache
def _vega() -> str:
    """Bundling it takes two seconds, so it is kept beside the compiled code."""
    path = cache.folder() / f"vega-{metadata.version('vl-convert-python')}.zlib"
    with contextlib.suppress(OSError, zlib.error):  # a damaged file fails its checksum
        return zlib.decompress(path.read_bytes()).decode()
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zlib.compress(bundle.encode()))
    return bundle


def render(template: str, figures: dict[str, list[dict[str, Any]]], **context: object) -> str:
    """`figures` has, by each element's id, the Vega-Lite specs that the reader chooses among."""
    datasets: dict[str, object] = {}  # named by their content, so variants of a chart share them
    for spec in (spec for specs in figures.values() for spec in specs):
        datasets |= spec.pop("datasets", {})
    content = json.dumps({"figures": figures, "datasets": datasets}, separators=(",", ":"))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(
        vega=_vega(),
        packed=base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode(),
        **context,
    )
