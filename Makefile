PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: build test mutants reseed oracle rehearse wine bench clean

build: $(READY)
	$(BIN)/autograder build

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses $$(($$(nproc) + 1)) --dist loadfile

mutants: $(READY)
	$(BIN)/autograder audit --mutants

reseed: $(READY)
	$(BIN)/autograder audit --seeds 1000

oracle: $(READY)
	NOTEBOOKS=300 $(BIN)/pytest tests/harness/test_jupyter_oracle.py

rehearse: build
	$(BIN)/python -m tools.rehearse

wine: build
	tools/wine.sh

bench: build
	$(BIN)/python -m tools.bench

clean:
	rm -rf .venv dist

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
