"""Two nights of a split test, on the second of which an effect shows and another data set fails."""

import sys

import polars as pl
from browser import opened
from project import CHECKOUT, lengths, streaks


def night(returning):
    rows = [(arm, int(n < back)) for arm, back in returning.items() for n in range(1000)]
    return pl.DataFrame(rows, ["arm", "back"], orient="row").write_csv()


def test_the_page_of_changes_and_the_notice_of_a_failed_run(project):
    split = {"name": "split", "title": "Gate test", "kind": "attempts", "files": ["split/*.csv"]}
    split |= {"columns": {"made": "back"}, "groups": ["arm"]}
    project.configure(streaks("list", title="Daily streaks"), split)
    project.write("list/a.csv", lengths(3, 1, 2, 5))
    project.write("split/1.csv", night({"a": 400, "b": 410}))
    project.rerun()
    project.write("list/b.csv", "leng")
    project.write("split/2.csv", night({"a": 400, "b": 600}))
    project.rerun(ok=False)

    latest = project.results / "history/latest"
    changes = pl.read_parquet(latest / "changes.parquet").filter(table="findings")
    (claim,) = project.table("findings", "split").filter(topic="groups", verdict="claim")["text"]
    assert claim in changes.filter(change="added", verdict="claim")["item"]
    (doubt,) = changes.filter(change="removed", verdict="unclear").filter(
        pl.col("item").str.contains("“b”")
    )["item"]
    alert = (CHECKOUT / "docs/guide.md").read_text().partition("```python")[2].partition("```")[0]
    assert project.run(sys.executable, "-c", alert) == f"split: {claim}\n"
    assert project.run(sys.executable, "-c", alert) == ""

    with opened(latest / "changes.html") as page:
        assert page.locator("h2").all_text_contents() == ["Gate test", "Daily streaks"]
        assert page.locator("h3").all_text_contents()[:2] == [
            "Findings that appeared",
            "Findings that went",
        ]
        assert {claim, doubt} <= set(page.locator(".sentence").all_text_contents())
        assert "list/b.csv" in page.text_content(".notice")
        assert "from 810 of 2,000" in page.locator("li", has_text="from 1,810 of").text_content()

        page.locator("li", has_text=claim).get_by_role("link").click()
        assert page.text_content("h1") == "Gate test"
        assert page.is_visible(":target")
        assert "Snapshot of" in page.text_content("nav")
        page.click("text=All reports")
        assert claim in page.locator(".sentence").all_text_contents()
        assert "list/b.csv" in page.text_content(".notice")
        page.click("h2 >> text=Daily streaks")
        assert "Old results" in page.text_content(".notice")
