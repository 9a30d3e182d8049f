PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint ui

demo: .venv/installed
	$(BIN)/eigenterm demo

test: lint
	$(BIN)/pytest -q -rs -n 2 --dist loadfile

quick: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile tests/core tests/files tests/text tests/sources tests/ngrams tests/reports tests/terms

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

ui: .venv/installed
	$(BIN)/eigenterm ui

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "eigenterm needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev,cluster]'
	@touch .venv/installed $@
