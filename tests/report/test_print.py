import numpy as np
import pypdfium2
from browser import opened

import runfit


def test_a_long_table_repeats_its_headings_on_each_page(tmp_path):
    attempts = {"made": np.tile([0, 1, 1], 150), "level": np.arange(450) // 3}
    runfit.analyse(attempts, made="made", level="level").save(report := tmp_path / "report.html")
    with opened(report) as page:
        table = max(page.locator("table").all(), key=lambda each: each.locator("tr").count())
        table.locator("th button").first.evaluate("(heading) => heading.textContent = 'HEADING'")
        pages = [each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(page.pdf())]
    assert sum("HEADING" in text for text in pages) > 1
