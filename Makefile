PYTHON ?= python3
BIN := .venv/bin
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

.PHONY: report test quick lint docs bench

report: .venv/product
	$(BIN)/rcls check

test: .venv/tools
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 --dist loadfile

quick: .venv/tools
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 --dist loadfile -m "not monte_carlo"

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/tools
	$(BIN)/sphinx-build --quiet --fail-on-warning docs docs/_build

bench: .venv/tools
	$(ONE_THREAD) $(BIN)/pytest -q tests/benchmarks/bench_*.py

.venv/product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --quiet --editable ".[test,cluster,data,docs]"
	touch $@
