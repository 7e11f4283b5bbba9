PYTHON ?= python3
# The paper's data and figures, for `make reproduce`, `make bench` and some tests: docs/paper.md.
DATA ?= $(or $(RQSTATS_DATA),../shared)

BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --constraint constraints.txt
export PATH := $(BIN):$(CURDIR)/.r/bin:$(PATH)
export RQSTATS_DATA := $(abspath $(DATA))

.PHONY: demo test lint reproduce bench calibration generated

demo: .venv/core
	"$(BIN)/rqstats" run data_example/study.toml -o rqstats-results

test: lint .venv/rpy2 .venv/browser
	"$(BIN)/pytest" -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" -p rqstats
	"$(BIN)/mypy" benchmarks .ci/install_r.py

reproduce: .venv/core
	"$(BIN)/python" benchmarks/reproduce.py "$(DATA)"

bench: .venv/dev
	"$(BIN)/python" benchmarks/speed.py "$(DATA)"
	"$(BIN)/python" benchmarks/scaling.py

calibration: .venv/core
	"$(BIN)/python" benchmarks/calibration.py

# The JSON schemas, R's help pages and the example's observations.
generated: .r/installed
	"$(BIN)/python" -m rqstats.schemas.frictionless schemas/json r/inst/schemas
	.r/bin/Rscript -e 'roxygen2::roxygenise("r")'
	"$(BIN)/rqstats" run data_example/study.toml -o build/example --no-cache --quiet > /dev/null
	cp build/example/observations.parquet data_example/

.venv/core: pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/dev: .venv/core
	$(INSTALL) --editable ".[dev,dask]"
	touch $@

.r/installed: .ci/install_r.py | .venv/dev
	"$(BIN)/python" .ci/install_r.py .r
	touch $@

.venv/rpy2: .venv/dev .r/installed
	$(INSTALL) --editable ".[r]"
	touch $@

.venv/browser: .venv/dev
	.ci/install_browser
	touch $@
