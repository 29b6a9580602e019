PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# The tests fill every core, so NumPy's threads would only spin while they wait for one another.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadgroup --no-loadscope-reorder

# The tests start Python hundreds of times, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-all lint chaos cluster bench generate

## Start an arena and play a rated tournament on it.
demo: .venv/.server
	@$(BIN)/unoarena demo

## The tests to run after every change. They cover every layer, on SQLite.
test: .venv/.dev .venv/.simulator
	$(PYTEST) -m "not slow" $(ARGS)

## The rest: long scenarios, a browser, PostgreSQL and Redis, every language, chaos, the cluster,
## installs, the compiled build and deploy/. Those that need a program which is not installed skip.
test-slow: .venv/.dev .venv/.simulator
	$(PYTEST) -m slow $(ARGS)

test-all: test test-slow

## Style, types, layers, the contract against each release, and whether generated files are current.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	for image in tests/releases/*/contract.binpb; do $(BIN)/buf breaking proto --against $$image || exit; done
	$(BIN)/python scripts/generate.py --check
	$(BIN)/python scripts/command_reference.py --check

## A tournament under a long series of faults. Needs PostgreSQL and Redis installed.
chaos: .venv/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

## A tournament on hosts made of network namespaces, each cut off in turn. Also needs root.
cluster: .venv/.dev
	$(BIN)/python -m tests.cluster $(ARGS)

## Measure the pure build and then the compiled one. Needs a C compiler.
bench: .venv/.dev
	$(BIN)/unoarena bench $(ARGS)
	$(PYTHON) -m venv build/compiled
	UNOARENA_COMPILE=1 $(PIP:$(BIN)/%=build/compiled/bin/%) ".[server,rl]" rlcard
	build/compiled/bin/unoarena bench $(ARGS)

## Regenerate the contract's Python code, the tournament file's JSON Schema and the command reference.
generate: .venv/.dev
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/command_reference.py

# Otherwise each of the tests' workers would compile it.
.venv/.simulator: .venv/.dev $(wildcard sdk/unoarena/sim/*.py sdk/unoarena/analysis/*.py)
	NUMBA_CACHE_DIR=build/numba $(BIN)/python -c "from unoarena import analysis, rl; rl.vector_env(); analysis.prepare()"
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.server .venv/.dev: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes about a minute the first time."
	$(PIP) --no-compile --editable ".[$*]"
	@# pip would use one core, and compile the libraries' own tests too. Like pip, pass over failures.
	@$(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	@touch $@
