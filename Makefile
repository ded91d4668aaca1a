# Each target makes the virtual environment and installs what it needs.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
ON_TWO_CORES := --numprocesses 2 --dist worksteal
# Or each run, and each worker process that it starts, would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo run quick test lint docs check-wheels check-sillytavern bench bench-replay bench-model bench-edits bench-fresh bench-bans screenshot

demo: .venv/has-demo
	@$(BIN)/hushword demo $(ARGS)

run: .venv/has-bot
	@$(BIN)/hushword run

quick: lint
	$(BIN)/pytest -m quick $(or $(ARGS),$(ON_TWO_CORES))

test: lint
	$(BIN)/pytest $(or $(ARGS),$(ON_TWO_CORES))

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/python -m tests.references

check-wheels: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/python -m tests.wheels

check-sillytavern: .venv/has-dev
	$(BIN)/pytest tests/check_sillytavern.py --capture=no $(ARGS)

screenshot: .venv/has-dev
	$(BIN)/python -m tests.pictures docs

bench: .venv/has-dev
	$(BIN)/python -m benchmarks $(ARGS)

bench-replay: .venv/has-dev
	$(BIN)/python -m benchmarks.replay $(ARGS)

bench-model: .venv/has-dev
	$(BIN)/python -m benchmarks.mends $(ARGS)
	$(BIN)/python -m benchmarks.stories $(ARGS)
	$(BIN)/python -m benchmarks.recap

bench-edits: .venv/has-dev
	$(BIN)/python -m benchmarks.packs
	$(BIN)/python -m benchmarks.free_edits

bench-fresh: .venv/has-dev
	$(BIN)/python -m benchmarks.repeats
	$(BIN)/python -m benchmarks.long_scenes
	$(BIN)/python -m benchmarks.slop --replies 300
	$(BIN)/python -m benchmarks.played_scenes $(ARGS)

bench-bans: .venv/has-dev
	$(BIN)/python -m benchmarks.bans $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Hushword needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv

.venv/has-bot: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
