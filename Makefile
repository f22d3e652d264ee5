# Every target sets up what it needs in .venv; only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench picture clean

demo: $(READY)
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh docs/demo.sh

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench [DATA=folder with the public sets] [ONLY="quality startup"]
bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ONLY) $(if $(DATA),--data "$(DATA)")

picture: $(READY)
	$(BIN)/python -m tests.benchmarks.picture docs/recall.svg

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

clean:
	rm -rf .venv* .hosts .peers .bench
