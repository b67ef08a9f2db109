"""Takes the secrets out of an XLSX page, whose texts are packed."""

import io
import zipfile

from scrapekit_suite.core.secrets.scrubbing import Scrubber
from scrapekit_suite.core.sheets import SheetError
from scrapekit_suite.core.workbooks import read_workbook
from scrapekit_suite.testing.errors import SavedTestError

# The parts that are text: cells, comments, links and the document's properties.
_TEXT_PARTS = (".xml", ".rels", ".vml")


def scrub_workbook(body: bytes, scrubber: Scrubber) -> bytes:
    """Return the workbook with stand-ins. Raises `SavedTestError` if a secret would be left."""
    try:
        read_workbook(body)  # for its limit on the unpacked size
        scrubbed = _with_stand_ins(body, scrubber)
        sheets = read_workbook(scrubbed)
    except (SheetError, zipfile.BadZipFile) as error:
        raise SavedTestError(f"the workbook cannot be saved without secrets: {error}") from None
    rows = [cells for sheet in sheets for cells in (sheet.header, *(r.cells for r in sheet.rows))]
    text = "\n".join(map("\t".join, rows))
    # A cell with several fonts is stored in pieces.
    if scrubber.scrub(text) != text:
        raise SavedTestError("a cell of the workbook holds a secret that cannot be taken out")
    return scrubbed


def _with_stand_ins(body: bytes, scrubber: Scrubber) -> bytes:
    packed, has_changed = io.BytesIO(), False
    with zipfile.ZipFile(io.BytesIO(body)) as source, zipfile.ZipFile(packed, "w") as target:
        for member in source.infolist():
            data = source.read(member)
            if member.filename.endswith(_TEXT_PARTS):
                text = data.decode(errors="surrogateescape")
                scrubbed = scrubber.scrub_page(text)
                has_changed |= scrubbed != text
                data = scrubbed.encode(errors="surrogateescape")
            target.writestr(member, data)
    return packed.getvalue() if has_changed else body
