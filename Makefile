PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/.runtime
	$(BIN)/snakemake --quiet host rules

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile src/runfit/workflow
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[test]'
	touch $@ .venv/.runtime
