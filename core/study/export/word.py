"""A report as a Word document, in named styles so that a house template can restyle it."""

import datetime
import io
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from wold.core.study.export.blocks import MARGIN, Figure, Illustrate, Report, Tabular

_NAMES = {"title": "Title", "subtitle": "Subtitle", "section": "Heading 1", "heading": "Heading 2"}
_NAMES |= {"body": "Normal", "item": "List Bullet", "code": "Equation", "caution": "Caution"}
# Size, bold, colour, and the space before and after, in points.
_STYLES = {
    "Normal": (10, False, "1C2128", 0, 6),
    "Title": (22, True, "1C2128", 0, 6),
    "Subtitle": (10, False, "565F69", 0, 12),
    "Heading 1": (15, True, "17456B", 20, 6),
    "Heading 2": (11.5, True, "17456B", 10, 4),
    "List Bullet": (10, False, "1C2128", 0, 6),
    "Caption": (9.5, True, "1C2128", 14, 4),
    "Equation": (8.5, False, "1C2128", 0, 2),
    "Caution": (10, True, "8A3B00", 0, 6),
    "Note": (8, False, "565F69", 3, 8),
    "Footer": (8, False, "565F69", 0, 0),
    "Table Text": (8.5, False, "1C2128", 1.5, 1.5),
}
_ROWS_KEPT_TOGETHER = 25


def word_report(report: Report, illustrate: Illustrate, paper: tuple[float, float]) -> bytes:
    document = docx.Document()
    _set_up(document, report.title, paper)
    for block in report.blocks:
        if isinstance(block, Figure):
            for picture in illustrate(block):
                document.add_paragraph(picture.caption, "Caption")
                holder = document.add_paragraph()
                holder.paragraph_format.keep_with_next, holder.paragraph_format.space_after = (
                    bool(picture.note),
                    0,
                )
                holder.paragraph_format.line_spacing = 1
                holder.add_run().add_picture(io.BytesIO(picture.content("png")), Cm(picture.width))
                _add_note(document, picture.note)
        elif isinstance(block, Tabular):
            document.add_paragraph(block.caption, "Caption")
            _add_table(document, block, paper[0] - 2 * MARGIN)
            _add_note(document, block.note)
        else:
            document.add_paragraph(block.text, _NAMES[block.style])
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _set_up(document: Any, title: str, paper: tuple[float, float]) -> None:
    about, section, styles = document.core_properties, document.sections[0], document.styles
    about.title, about.author, about.last_modified_by, about.comments = title[:255], "", "", ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    section.page_width, section.page_height = map(Cm, paper)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(MARGIN)
    section.footer_distance = Cm(MARGIN / 2)
    for name, (size, bold, colour, before, after) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        font, layout = style.font, style.paragraph_format
        style.element.get_or_add_rPr()._remove_rFonts()  # the theme's font would win over a named one
        font.name, font.size = "Courier New" if name == "Equation" else "Arial", Pt(size)
        font.bold, font.italic, font.color.rgb = bold, False, RGBColor.from_string(colour)
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.15 if name in ("Normal", "List Bullet") else 1
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Equation"].paragraph_format.left_indent = Cm(0.6)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer.add_run(f"{title[:90]}  ·  ")
    footer._p.append(_element("fldSimple", _element("r"), instr="PAGE"))


def _add_note(document: Any, note: str) -> None:
    if note:
        document.add_paragraph(note, "Note")


def _add_table(document: Any, block: Tabular, width: float) -> None:
    rows, widths = [block.table.header, *block.table.rows], [Cm(share * width) for share in block.shares]
    table, style = document.add_table(len(rows), len(widths)), document.styles["Table Text"].style_id
    table.autofit = False
    for column, each in zip(table.columns, widths, strict=True):
        column.width = each
    for at, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        last = at == len(rows) - 1
        row._tr.get_or_add_trPr().extend([_element("cantSplit"), *[_element("tblHeader")] * (not at)])
        kept = bool(block.note) if last else at < 2 or len(rows) <= _ROWS_KEPT_TOGETHER
        for cell, text, each, numeric in zip(row.cells, texts, widths, block.table.numeric, strict=True):
            cell.width, paragraph = each, cell.paragraphs[0]
            paragraph._p.style = style  # by name, it would be looked up for every cell
            paragraph.paragraph_format.keep_with_next = kept
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric else WD_ALIGN_PARAGRAPH.LEFT
            paragraph.add_run(text).bold = not at or None
            if sides := ["top", "bottom"] if not at else ["bottom"] * last:
                rules = (_element(side, val="single", sz="6", color="1C2128") for side in sides)
                cell._tc.get_or_add_tcPr().append(_element("tcBorders", *rules))


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})
    element.extend(children)
    return element
