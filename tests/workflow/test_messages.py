import pytest
from project import lengths, streaks


@pytest.mark.parametrize(
    ("settings", "text", "wanted"),
    [
        ({"colums": {}}, lengths(1), ["Did you mean 'columns'?"]),
        ({"files": ["d/b.csv"]}, lengths(1), ["No file matches 'd/b.csv'", "a.csv"]),
        ({}, "size,who\n1,a\n", ["d/a.csv", "size", "who"]),
        ({}, lengths(1, -2, 0.5), ["d/a.csv, line 3"]),
        ({}, lengths(0, *[1, 2, 3] * 20), ["zeros_recorded"]),
    ],
)
def test_bad_input_gives_one_message_in_the_last_lines(project, settings, text, wanted):
    project.configure(streaks(**settings)).write("d/a.csv", text)
    output = project.snakemake(ok=False)
    last = "\n".join(output.splitlines()[-8:])
    assert all(part in last for part in wanted), output
    assert sum(all(part in line for part in wanted) for line in output.splitlines()) == 1
    assert "Traceback" not in output


def test_invalid_yaml_gives_its_line(project):
    project.write("config.yaml", "datasets:\n  - name: a\n    unit: %\n")
    output = project.snakemake(ok=False)
    assert "config.yaml, line 3: this is not valid YAML" in output
    assert "Traceback" not in output
