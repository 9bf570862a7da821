PYTHON ?= python3
QUESTION ?= A train travels at 60 km an hour for 3 hours. How many km does it go?
export QUESTION
BIN := .venv/bin

.PHONY: demo test lint vllm-check

# A flagged answer exits with 1, and is still an answer.
demo: .venv/ready
	@echo "$$QUESTION"
	@$(BIN)/selfconsistent ask "$$QUESTION" || test $$? = 1

test: .venv/ready
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

vllm-check: .venv/ready .tools/vllm/ready
	VLLM=.tools/vllm/bin/vllm $(BIN)/pytest tests/vllm/check_front_end.py

.venv/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11+: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[all,dev]'
	touch $@

.tools/vllm/ready: tests/vllm/install.py
	$(PYTHON) -m venv .tools/vllm
	.tools/vllm/bin/python tests/vllm/install.py
	touch $@
