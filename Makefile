BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup
PIN := $(BIN)/uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate
PIN_BUNDLE := $(PIN) --python-version 3.13 --constraint requirements-dev.txt

unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test test-browser test-slow check bench pins openapi

install: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt package-lock.json
	@echo "Installing into .venv, which takes a minute the first time" >&2
	python3 -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements-dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	npm ci --silent
	touch $@

run: install
	@$(BIN)/support-crew local

test: install
	$(PYTEST)

# Needs chromium on the PATH.
test-browser: install
	npm ci --silent --prefix web_console
	npm run --silent --prefix web_console check
	$(PYTEST) -m browser

# Needs what .ci/install-arm64 and .ci/install-actionlint install.
test-slow: install
	$(PYTEST) -m slow

check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.turns $(DATA)

pins:
	$(PIN) --python-version 3.11 pyproject.toml --group dev --output-file requirements-dev.txt
	@# tokenizers asks for huggingface-hub only to download models, and the agent ships with its own.
	echo huggingface-hub | $(PIN_BUNDLE) --excludes /dev/stdin --group agent --output-file agent_container/requirements.txt
	$(PIN_BUNDLE) --group bff --output-file bff_lambda/requirements.txt

openapi:
	$(BIN)/python -m bff_lambda.api.app > docs/openapi.json
