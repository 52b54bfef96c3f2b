"""A report as a Word document, in named styles so that a house template can restyle it."""

import datetime
import io
from html import escape
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from wold.core.study.export.blocks import MARGIN, ROWS_KEPT_TOGETHER, Figure, Illustrate, Report, Tabular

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
    "Chart": (10, False, "1C2128", 0, 0),
    "Equation": (8.5, False, "1C2128", 0, 2),
    "Caution": (10, True, "8A3B00", 0, 6),
    "Note": (8, False, "565F69", 3, 8),
    "Footer": (8, False, "565F69", 0, 0),
    "Table Text": (8.5, False, "1C2128", 1.5, 1.5),
}


def word_report(report: Report, illustrate: Illustrate, paper: tuple[float, float]) -> bytes:
    document = docx.Document()
    _set_up(document, report.title, paper)
    for block in report.blocks:
        if isinstance(block, Figure):
            for picture in illustrate(block):
                document.add_paragraph(picture.caption, "Caption")
                holder = document.add_paragraph(style="Chart")
                holder.paragraph_format.keep_with_next = bool(picture.note)
                shape = holder.add_run().add_picture(io.BytesIO(picture.content("png")), Cm(picture.width))
                shape._inline.docPr.set("descr", picture.caption)
                _add_note(document, picture.note)
        elif isinstance(block, Tabular):
            document.add_paragraph(block.caption, "Caption")
            _add_table(document, block, paper[0] - 2 * MARGIN)
            _add_note(document, block.note)
        else:
            paragraph = document.add_paragraph(block.text, _NAMES[block.style])
            if block.text.endswith(":"):
                paragraph.paragraph_format.keep_with_next = True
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
    styles["Subtitle"].element.rPr.remove_all("w:spacing")
    _add_table_style(styles)
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")  # or Word opens it as a file of 2010
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Equation"].paragraph_format.left_indent = Cm(0.6)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer.add_run(f"{title[:90]}  ·  ")
    footer._p.append(_element("fldSimple", _element("r"), instr="PAGE"))


def _add_note(document: Any, note: str) -> None:
    if note:
        document.add_paragraph(note, "Note")


def _add_table_style(styles: Any) -> None:
    def rules(kind: str, *sides: str) -> Any:
        return _element(kind, *(_element(side, val="single", sz="6", color="1C2128") for side in sides))

    padding = _element("tblCellMar", *(_element(side, w="70", type="dxa") for side in ("left", "right")))
    styles.add_style("Report Table", WD_STYLE_TYPE.TABLE).element.extend(
        [
            _element(
                "tblPr",
                _element("tblStyleRowBandSize", val="1"),
                rules("tblBorders", "top", "bottom"),
                padding,
            ),
            _element(
                "tblStylePr",
                _element("tcPr", rules("tcBorders", "top", "bottom"), _element("vAlign", val="bottom")),
                type="firstRow",
            ),
            _element(
                "tblStylePr", _element("tcPr", _element("shd", val="clear", fill="F3F4F6")), type="band2Horz"
            ),
        ]
    )
    for name in ("Table Number", "Table Heading"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Table Text"]
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Table Heading"].font.bold = True


def _add_table(document: Any, block: Tabular, width: float) -> None:
    """Its rows are written as XML: python-docx takes a millisecond a cell."""
    rows, widths = [block.table.header, *block.table.rows], [Cm(share * width) for share in block.shares]
    table = document.add_table(0, len(widths), "Report Table")
    table.autofit = False
    for column, each in zip(table.columns, widths, strict=True):
        column.width = each
    for at, texts in enumerate(rows):
        kept = bool(block.note) if at == len(rows) - 1 else at < 2 or len(rows) <= ROWS_KEPT_TOGETHER
        cells = []
        for text, each, numeric in zip(texts, widths, block.table.numeric, strict=True):
            style = "TableHeading" if not at else "TableNumber" if numeric else "TableText"
            layout = "<w:keepNext/>" * kept + '<w:jc w:val="right"/>' * (numeric and not at)
            lines = "<w:br/>".join(
                f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in text.split("\n")
            )
            cells.append(
                f'<w:tc><w:tcPr><w:tcW w:type="dxa" w:w="{each.twips}"/></w:tcPr>'
                f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr><w:r>{lines}</w:r></w:p></w:tc>'
            )
        marks = "<w:cantSplit/>" + "<w:tblHeader/>" * (not at)
        table._tbl.append(parse_xml(f"<w:tr {nsdecls('w')}><w:trPr>{marks}</w:trPr>{''.join(cells)}</w:tr>"))


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})
    element.extend(children)
    return element
