PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL ?= $(BIN)/python -m pip install --disable-pip-version-check
# Node comes from a wheel, so that Python and make are all that a clone needs.
NPM := PATH="$(BIN):$$PATH" npm --prefix frontend
FRONTEND := $(shell find frontend -name node_modules -prune -o -type f -not -name '*.tsbuildinfo' -print)

.PHONY: install run test lint bench conformance chaos pins types

install: .venv/installed kirto_web/bundle/index.html

# Installing builds the front end; see frontend/hatch_build.py.
.venv/installed: pyproject.toml constraints.txt frontend/package-lock.json
	$(PYTHON) -m venv .venv
	$(INSTALL) --quiet -c constraints.txt -e '.[dev,spreadsheet]'
	touch $@

kirto_web/bundle/index.html: $(FRONTEND) | .venv/installed
	$(NPM) run build

run: install
	$(BIN)/kirto serve --demo $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)
	$(NPM) test

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NPM) run lint

bench: install
	$(BIN)/python -m benchmarks.run $(ARGS)

conformance: install
	$(BIN)/python -m benchmarks.conformance

chaos: install
	$(BIN)/python -m tests.chaos $(ARGS)

# Rewrite constraints.txt from what is installed.
pins:
	$(BIN)/python -m pip freeze --exclude-editable --exclude kirto --exclude uv > constraints.txt

# Rewrite the front end's types from the API's schema.
types: install
	$(BIN)/python manage.py spectacular --format openapi-json --file .venv/openapi.json
	$(NPM) exec -- openapi-typescript .venv/openapi.json --default-non-nullable=false -o frontend/src/api/schema.d.ts
