# Every path here is relative, so the checkout's own path may hold spaces.
PYTHON ?= python3
BIN := .venv/bin
ARGS ?=

# Without its cache of bytecode, each process would spend seconds on compiling what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-long lint test-trainers test-managed test-judge bench drill lock

run: .venv/run-ready
	exec $(BIN)/python -m prmplatform serve --demo $(ARGS)

test: .venv/dev-ready
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile \
		--no-loadscope-reorder $(ARGS)

# The same tests, with 20 times as many generated cases.
test-long:
	$(MAKE) test ARGS='--hypothesis-profile=long $(ARGS)'

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	PRM_SECRET_KEY=unused $(BIN)/python -m mypy

test-trainers: .venv/dev-ready
	PATH="$$PWD/$(BIN):$$PATH" tests/trainers/run $(ARGS)

test-managed: .venv/dev-ready
	$(BIN)/python -m benchmarks.managed

# It needs llama-server on PATH, and a chat model's file in PRM_TEST_GGUF.
test-judge: .venv/dev-ready
	$(BIN)/python -m pytest -rP tests/judges/check_local_server.py $(ARGS)

bench: .venv/dev-ready
	$(BIN)/python -m benchmarks $(ARGS)

drill: .venv/dev-ready
	$(BIN)/python -m benchmarks.drill $(ARGS)

# After changing the dependencies in pyproject.toml. ARGS=--upgrade moves every pin.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version=3.11 --no-header --no-annotate
lock:
	$(COMPILE) pyproject.toml --output-file=requirements.txt $(ARGS)
	$(COMPILE) pyproject.toml --group=dev --constraint=requirements.txt \
		--output-file=requirements-dev.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "PRM Platform needs Python 3.11 or later. Name one: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv

INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps

.venv/run-ready: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing the dependencies into .venv. The first time takes a minute or two."
	$(INSTALL) --requirement requirements.txt
	$(INSTALL) --editable .
	@touch $@

# uv installs much faster than pip. `make run` stays with pip, which follows a company's pip.conf.
UV_INSTALL := $(BIN)/uv pip install --quiet --python=$(BIN)/python --no-deps
export UV_COMPILE_BYTECODE ?= 1

.venv/dev-ready: requirements-dev.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) --constraint requirements-dev.txt uv
	$(UV_INSTALL) --requirement requirements-dev.txt --editable .
	@touch .venv/run-ready $@
