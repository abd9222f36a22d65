VERSION := $(shell cat .python-version)
ifeq ($(OS),Windows_NT)
PYTHON ?= py -$(VERSION)
BIN := .venv/Scripts
else
PYTHON ?= python$(VERSION)
BIN := .venv/bin
endif

.PHONY: setup run test lint docs bench leaderboard

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -c "open('$@', 'w')"

run: setup
	$(BIN)/python -m graphclust

test: export OMP_NUM_THREADS = 1
# glibc then keeps freed memory, which spares many small fits the cost of getting it back.
test: export GLIBC_TUNABLES = glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=1073741824
test: setup
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m mkdocs build --strict

bench: setup
	$(BIN)/python -m benchmarks.methods
	$(BIN)/python -m benchmarks.everything
	$(BIN)/python -m benchmarks.links
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.formats
	$(BIN)/python -m benchmarks.sweeps

leaderboard: setup
	$(BIN)/python benchmarks/leaderboard.py $(ARGS)
