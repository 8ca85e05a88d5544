PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.txt
# Such as `make install EXTRAS=qdrant`, or several with commas. Each choice has its own stamp.
EXTRAS ?=
empty :=
comma := ,
CHOSEN := $(subst $(empty) $(empty),$(comma),$(sort $(subst $(comma), ,$(EXTRAS))))
INSTALLED := .venv/.installed$(if $(CHOSEN),-with-$(CHOSEN))
# sqlite, postgres or both: where the tests of the service keep their ledger.
LEDGER ?= both

.PHONY: run install test docs lint lint-python lint-javascript requirements

run: install
	@exec $(BIN)/meno serve

install: $(INSTALLED)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --ledger=$(LEDGER) $(TESTS)

# The pages that are generated from the settings and the commands.
docs: install
	$(BIN)/python -m scripts.reference_pages

lint: lint-python lint-javascript

lint-python: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-javascript: node_modules/.installed
	npm run --silent lint

# PyTorch brings its own GPU packages where it needs them, so they are not pinned here.
requirements: .venv/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --extra indexes --extra langgraph --extra lti --extra oidc --extra sentence-transformers --python-version 3.11 --universal \
		--no-annotate --custom-compile-command "make requirements" --output-file requirements.txt --quiet
	grep -vE '^(nvidia-|cuda-|triton)' requirements.txt > requirements.tmp && mv requirements.tmp requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Meno needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing Meno into .venv; the first time takes a minute or two."
	$(PIP) --editable '.$(if $(CHOSEN),[$(CHOSEN)])'
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) $(PIP_FLAGS) --editable '.[dev,indexes,lti,oidc,sentence-transformers]'
	@touch $@ .venv/.installed

node_modules/.installed: package.json package-lock.json
	@command -v npm >/dev/null || { echo "Checking the JavaScript needs Node.js and npm." >&2; exit 1; }
	npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@
