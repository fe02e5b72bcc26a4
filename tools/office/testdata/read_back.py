"""Prints what python-docx, openpyxl and python-pptx find in the files of a folder."""

import sys
from pathlib import Path

import docx
import openpyxl
import pptx

folder: Path = Path(sys.argv[1])

document = docx.Document(str(folder / "report.docx"))
for paragraph in document.paragraphs:
    print(f"{paragraph.style.name}: {paragraph.text}", [run.text for run in paragraph.runs if run.bold])
for table in document.tables:
    print([[cell.text for cell in row.cells] for row in table.rows])
print("pictures:", len(document.inline_shapes))
print("bidi:", [bool(p._p.xpath("w:pPr/w:bidi")) for p in docx.Document(str(folder / "report-fa.docx")).paragraphs if p.text])

for cached in (False, True):
    for sheet in openpyxl.load_workbook(folder / "book.xlsx", data_only=cached):
        print(sheet.title, sheet.freeze_panes, sheet.auto_filter.ref, "bold", sheet["A1"].font.b, "rtl", sheet.sheet_view.rightToLeft)
        for row in sheet.iter_rows():
            print(" ".join(f"{cell.data_type}:{cell.value}" for cell in row))

for slide in pptx.Presentation(str(folder / "deck.pptx")).slides:
    print(f"{slide.slide_layout.name}: {slide.shapes.title.text}", slide.has_notes_slide and slide.notes_slide.notes_text_frame.text)
    for shape in slide.shapes:
        if shape.has_chart:
            plot = shape.chart.plots[0]
            print(shape.chart.chart_type.name, list(plot.categories), [series.values for series in plot.series])
