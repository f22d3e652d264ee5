# Every target sets up what it needs, in .venv or beside it; only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Tests start the command hundreds of times, and without bytecode each start compiles it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-postgres test-hosts test-models test-floors fuzz lint bench fit bench-peers picture reference clean

demo: $(READY)
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/demo.sh

test: $(READY)
	$(BIN)/pytest -q -n 2

test-slow: $(READY)
	$(BIN)/pytest -q -n 2 -m 'slow and not postgres'

# Starts a server of its own, unless VECMEM_TEST_POSTGRES holds a superuser's URL.
test-postgres: $(READY)
	$(BIN)/python -m tests.postgres.server $(BIN)/pytest -q -n 2 -m postgres

# make test-hosts [HOSTS="claude codex hermes opencode gemini copilot pi openclaw"]
test-hosts: $(READY)
	VECMEM_TEST_HOSTS="$(HOSTS)" $(BIN)/pytest -q -m hosts tests/hosts

test-models: .venv-export/.ready
	.venv-export/bin/pytest -q -m models tests/models

# With the oldest release of each dependency. PYTHON must be 3.11 or 3.12.
test-floors:
	$(PYTHON) -m venv .venv-floors
	.venv-floors/bin/python tests/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/pip install --quiet --constraint .venv-floors/floors.txt --editable '.[dev]'
	.venv-floors/bin/pytest -q -n 2 -W ignore::DeprecationWarning

# make fuzz [ONLY="readers dates"] [SECONDS_EACH=600]
fuzz: .venv-fuzz/.ready
	.venv-fuzz/bin/python -m tests.fuzz $(ONLY) $(if $(SECONDS_EACH),--seconds $(SECONDS_EACH))

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# make bench [DATA=folder with the public sets] [ONLY="quality startup"]
# An ordinary install, since an editable one slows Python's start and flatters the ratios.
bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet .
	.venv-bench/bin/python -m tests.benchmarks $(ONLY) $(if $(DATA),--data "$(DATA)")

fit: $(READY)
	$(BIN)/python -m tests.benchmarks.fitting "$(DATA)"
	$(BIN)/python -m tests.benchmarks.claim_fitting "$(DATA)"

bench-peers: $(READY)
	$(BIN)/python -m tests.benchmarks peers $(if $(DATA),--data "$(DATA)")

picture: $(READY)
	$(BIN)/python -m tests.benchmarks.picture docs

reference: $(READY)
	$(BIN)/python -m tests.command_reference

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

.venv-export/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-export
	.venv-export/bin/pip install --quiet torch==2.13.0 --editable '.[dev,export]'
	@touch $@

.venv-fuzz/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-fuzz
	.venv-fuzz/bin/pip install --quiet --editable '.[fuzz]'
	@touch $@

clean:
	rm -rf .venv* .hosts .peers .bench .fuzz
