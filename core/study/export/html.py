"""A report as one HTML file that loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape

from wold.core.study.export.blocks import Figure, Illustrate, Report, Tabular
from wold.core.study.prose.words import Text

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TAGS = {"title": "h1", "section": "h2", "heading": "h3"}
_STYLE = """
:root { color-scheme: light; }
body { font: 16px/1.5 Arial, Helvetica, sans-serif; color: #1c2128; background: #fff;
       max-width: 900px; margin: 3em auto; padding: 0 1.5em; }
h1 { font-size: 2em; margin: 0; } h2, h3 { color: #17456b; break-after: avoid; }
h2 { margin-top: 2.2em; border-bottom: 1px solid #c9ced6; } h3 { margin-bottom: 0.3em; }
p { white-space: pre-line; margin: 0.6em 0; } .subtitle, .note { color: #565f69; } img { max-width: 100%; }
.note { font-size: 0.8em; }
.item { display: list-item; margin: 0.15em 0 0.15em 1.6em; }
.code { font: 0.8em/1.4 monospace; white-space: pre-wrap; margin: 0.2em 0 0.2em 1.6em; }
.caution { color: #8a3b00; font-weight: bold; }
nav a { color: #17456b; margin-right: 1.2em; }
figure { margin: 1.8em 0; break-inside: avoid; overflow-x: auto; }
figcaption { font-weight: bold; font-size: 0.92em; margin-bottom: 0.4em; }
table { border-collapse: collapse; font-size: 0.85em; border-block: 1.5px solid #1c2128; }
th { border-bottom: 1px solid #1c2128; vertical-align: bottom; } td { vertical-align: top; }
th, td { padding: 0.2em 0.6em; text-align: left; white-space: pre-line; } .n { text-align: right; }
td.n { white-space: nowrap; } tbody tr:nth-child(even) { background: #f5f6f8; }
@media print { body { font-size: 10pt; margin: 0; } nav { display: none; } }
"""


def html_report(report: Report, illustrate: Illustrate) -> bytes:
    head = (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(report.title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>"
    )
    return "\n".join([head, *_body(report, illustrate), "</body>\n</html>\n"]).encode()


def _body(report: Report, illustrate: Illustrate) -> Iterator[str]:
    links = "".join(
        f'<a href="#s{at}">{escape(block.text)}</a> '
        for at, block in enumerate(report.blocks)
        if isinstance(block, Text) and block.style == "section"
    )
    for at, block in enumerate(report.blocks):
        if isinstance(block, Figure):
            for picture in illustrate(block):
                source = f"data:image/svg+xml;base64,{b64encode(picture.content('svg')).decode()}"
                image = f'<img width="100%" alt="{escape(picture.caption)}" src="{source}">'
                yield _figure(picture.caption, image, picture.note)
        elif isinstance(block, Tabular):
            yield _figure(block.caption, _table(block), block.note)
        elif tag := _TAGS.get(block.style):
            yield f'<{tag} id="s{at}">{escape(block.text)}</{tag}>'
        else:
            yield f'<p class="{block.style}">{escape(block.text)}</p>'
            if block.style == "subtitle":
                yield f"<nav>{links}</nav>"


def _figure(caption: str, content: str, note: str) -> str:
    below = f'<p class="note">{escape(note)}</p>' if note else ""
    return f"<figure><figcaption>{escape(caption)}</figcaption>\n{content}\n{below}</figure>"


def _table(block: Tabular) -> str:
    kinds = [' class="n"' if numeric else "" for numeric in block.table.numeric]
    head, *rows = (
        "".join(f"<{tag}{kind}>{escape(text)}</{tag}>" for kind, text in zip(kinds, row, strict=True))
        for tag, row in (("th", block.table.header), *(("td", row) for row in block.table.rows))
    )
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    width = f"width: {sum(block.shares):.0%}"
    return f'<table style="{width}"><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>'
