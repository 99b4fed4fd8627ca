PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench figures

run: .venv/.installed
	$(BIN)/arena run

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

figures: .venv/.installed
	$(BIN)/python docs/make_figures.py

bench: .venv/.bench
	$(BIN)/python -m benchmarks

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.installed
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
