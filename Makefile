PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OUT ?= out

.PHONY: demo test lint study docs stress bench bench-study bench-shapes bench-commands bench-search \
  bench-intervals bench-replicates bench-acceptance bench-coverage bench-transfer bench-channels \
  bench-growth bench-tables

demo: $(VENV)/.ready
	$(BIN)/nirclf evaluate --demo

# The workers fill the cores, so the libraries' own threads would only spin.
test: $(VENV)/.tools
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

study: $(VENV)/.ready
	$(if $(DATA),,$(error Name the data: make study DATA=file.RData))
	for step in inspect tsne select-lambda evaluate; do \
	  $(BIN)/nirclf $$step "$(DATA)" --config configs/study.toml --out "$(OUT)/study/$$step" || exit; \
	done

docs: $(VENV)/.ready
	$(BIN)/python docs/make_reference.py > docs/commands.md

stress: $(VENV)/.tools
	NIRCLF_STRESS=5000 NIRCLF_FUZZ=5000 $(BIN)/pytest --numprocesses auto --dist worksteal \
	  tests/test_stress.py tests/test_fuzz.py \
	  tests/test_binary_instruments.py tests/test_text_instruments.py tests/test_combinations.py

# The benchmarks need R with glmnet; docs/performance.md explains DATA, SETS and PEERS.
bench: bench-study bench-shapes

bench-study: $(VENV)/.ready
	$(BIN)/python -m benchmarks.study $(if $(DATA),"$(DATA)")

bench-shapes: $(VENV)/.ready
	$(BIN)/python -m benchmarks.shapes $(if $(SETS),--sets "$(SETS)") $(ARGS)

bench-commands: $(VENV)/.ready
	$(BIN)/python -m benchmarks.commands $(ARGS)

bench-intervals bench-growth: bench-%: $(VENV)/.ready
	$(BIN)/python -m benchmarks.$* $(ARGS)

bench-replicates: $(VENV)/.ready
	$(if $(SETS),,$(error Name folders of sets: make bench-replicates SETS=folder))
	$(BIN)/python -m benchmarks.replicates $(SETS) $(ARGS)

bench-search bench-tables bench-acceptance bench-coverage bench-transfer bench-channels: \
  bench-%: $(VENV)/.tools
	$(if $(SETS),,$(error Name folders of sets: make $@ SETS=folder))
	$(BIN)/python -m benchmarks.$* $(SETS) $(ARGS)

# The last step compiles the solver, so that no later command has to.
$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/nirclf evaluate --demo --lambda 0.1 > /dev/null
	touch $@

$(VENV)/.tools: $(VENV)/.ready
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	touch $@
