PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint install

demo: install
	$(BIN)/python train.py --steps 500000 --out $(DEMO)
	$(BIN)/python evaluate.py --jobs 2 --teachers no-review random mu-back threshold \
		threshold-multi greedy greedy-multi greedy-per-cost:exact=true $(DEMO)
	$(BIN)/python train.py --task Diagnosis --out $(DEMO)-diagnosis
	$(BIN)/teachenv benchmark --tasks Diagnosis --teachers $(DEMO)-diagnosis

test: install
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
