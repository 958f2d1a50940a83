"""Lists, written as other programs write them."""

import csv
import io

import xlsxwriter


def table(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(*sheets, at=(0, 0), finish=None):
    """`finish` gets the last sheet, to write what is not a plain value."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(at[0] + number, at[1], row)
        if finish:
            finish(sheet)
    return file.getvalue()


def sitemap(*links, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{link.replace('&', '&amp;')}</loc></{entry}>\n" for link in links)
    start = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return f"{start}\n{entries}</{root}>\n"


def index(*sitemaps):
    return sitemap(*sitemaps, root="sitemapindex", entry="sitemap")
