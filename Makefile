# Each target builds the virtual environment that it needs.
PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.14
PYTEST = -m pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint docs test-versions clean

demo: .venv/demo
	.venv/bin/skhousing demo

test: .venv/dev
	.venv/bin/python $(PYTEST)

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

docs: .venv/dev
	.venv/bin/sphinx-build -W --keep-going -q docs docs/_build

# The lowest versions that pyproject.toml allows, then the highest there are.
test-versions: .venv/dev
	.venv/bin/uv venv -q --clear --python $(OLDEST_PYTHON) .venv-oldest
	.venv/bin/uv pip install -q --python .venv-oldest --compile-bytecode --resolution lowest-direct -e ".[test]"
	.venv-oldest/bin/python $(PYTEST)
	.venv/bin/uv venv -q --clear --python $(NEWEST_PYTHON) .venv-newest
	.venv/bin/uv pip install -q --python .venv-newest --compile-bytecode -e ".[test]"
	.venv-newest/bin/python $(PYTEST)

clean:
	rm -rf .venv* docs/_build docs/gallery docs/generated skhousing-demo

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/demo: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/pip install -q -e ".[cli,datasets]"
	touch $@

.venv/dev: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/pip install -q -e ".[dev]"
	touch $@
