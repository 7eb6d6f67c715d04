PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-vllm drill lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml clients/python/pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"stepnote needs Python 3.11 or later; name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade 'pip>=25.1'
	$(BIN)/python -m pip install --editable '.[eval,train]' --editable clients/python --group dev
	touch $@

demo: install
	$(BIN)/stepnote run samples/red-cabbage.mp4 -o out --format markdown

test: install
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Needs the STEPNOTE_*__URL variables; see docs/services.md.
test-vllm: install
	$(BIN)/python -m pytest tests/live --servers=live

# Needs Redis, PostgreSQL and SeaweedFS; see docs/testing.md.
drill: install
	$(BIN)/python -m tests.drill

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
