"""Folders of documents, and the binary formats written from their parts."""

import io
import subprocess
import zipfile

from tests.support.doors import system_program

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run([system_program("git"), *identity, *arguments], cwd=folder, check=True, capture_output=True)


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relationships(targets, kind="hyperlink"):
    each = (
        f'<Relationship Id="{id_}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if "://" in target else "/>")
        for id_, target in targets.items()
    )
    return f"<Relationships>{''.join(each)}</Relationships>"


def docx(body, targets=None):
    document = f'<w:document xmlns:w="w" xmlns:r="{RELATIONSHIPS}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document, "word/_rels/document.xml.rels": relationships(targets or {})})


def pdf(*pages, trailer=""):
    """A page is a list of lines. A line is its text, or its text with the address of an annotation over it."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    kids = []
    for page in pages:
        text, annotations = "", ""
        for number, line in enumerate(page):
            (words, address), y = (line, None) if isinstance(line, str) else line, 760 - 14 * number
            text += f"BT /F 9 Tf 40 {y} Td <{words.encode().hex()}> Tj ET\n"
            if address:
                annotations += f"<</Subtype/Link/Rect[38 {y - 3} 600 {y + 10}]/A<</S/URI/URI({address})>>>>"
        objects.append(f"<</Length {len(text)}>>stream\n{text}endstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects)} 0 R"
            f"/Resources<</Font<</F 3 0 R>>>>/Annots[{annotations}]>>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>"
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return (
        f"{body}{table}trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF".encode()
    )


def encrypted_pdf():
    key = "ab" * 32
    return pdf(["Secret"], trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>")
