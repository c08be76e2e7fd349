PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run install test lint bench bench-features faults constraints

run: install
	@$(BIN)/coordination serve --open --port $(PORT)

install: .venv/installed

test: .venv/installed-for-development
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/installed-for-development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL=sqlite://:memory: $(BIN)/coordination makemigrations --check --dry-run

bench: .venv/installed-for-development
	$(BIN)/python -m benchmarks.side_by_side $(ARGS)

bench-features: .venv/installed-for-development
	$(BIN)/python -m benchmarks.features $(ARGS)

faults: .venv/installed-for-development
	$(BIN)/python -m benchmarks.faults $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	rm -rf .venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e '.[test,lint]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: name one, as in make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/installed-for-development: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[test,lint]'
	@touch $@ .venv/installed
