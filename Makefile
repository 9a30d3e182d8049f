PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -rs -n 2 --dist loadgroup --no-loadscope-reorder

.PHONY: demo test quick lint pytest bytecode ui

demo: .venv/installed
	$(BIN)/eigenterm demo

test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j 2 lint pytest

pytest: bytecode
	$(PYTEST)

quick: bytecode
	$(PYTEST) -m "not slow" tests/core tests/files tests/text tests/numeric tests/sources tests/ngrams tests/reports tests/terms

# Where PYTHONDONTWRITEBYTECODE is set, each process that a test starts would compile all that it imports.
bytecode: .venv/installed-dev
	@$(BIN)/python -m compileall -q src assets conf pipelines resources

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
