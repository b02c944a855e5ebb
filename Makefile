# `make run` and the test targets first install what is missing.
PYTHON ?= python3
PORT ?= 8000
PYTHON_VERSION := $(file <.python-version)
BIN := .venv/bin
VENV := .venv/python-$(PYTHON_VERSION).created
# Tests that wait on a device or a server leave the cores idle, so there are more workers than cores.
PYTEST := $(BIN)/pytest --numprocesses=4 --dist=loadgroup
CORE := app/libtruesector.so
VENDOR := static/vendor/chart.umd.min.js
FONT := node_modules/@fontsource-variable/public-sans

# The tests start hundreds of Python processes, and each would compile the site again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run setup test test-release test-setup lint benchmark dist core vendor client requirements clean
.NOTPARALLEL:
.DELETE_ON_ERROR:

run: setup
	$(BIN)/python manage.py serve --port $(PORT)

setup: packages-run .venv/run.installed core vendor client

test: lint
	$(MAKE) -C bench-client check static freebsd
	env -u DATABASE_URL $(PYTEST) -m 'not release'
	$(BIN)/python -m tests.postgres $(PYTEST) --numprocesses=2 -m 'database and not release'

test-release: test-setup dist
	$(MAKE) -C bench-client fuzz
	env -u DATABASE_URL $(PYTEST) --numprocesses=2 -m release
	$(BIN)/python -m tests.postgres $(PYTEST) --numprocesses=2 -m 'database and release' tests/services

test-setup: setup packages-test .venv/test.installed

lint: test-setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	shellcheck .ci/run scripts/* bench-client/check-compiler bench-client/make-sysroot
	$(MAKE) -C bench-client lint

benchmark: test-setup packages-benchmark .venv/benchmark.installed
	$(BIN)/python -m tests.benchmarks.client
	$(BIN)/python -m tests.benchmarks.site

packages-%:
	@scripts/system-packages $*

$(VENV):
	@scripts/check-version python $(PYTHON)
	@echo "Creating the virtual environment"
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/%.installed: requirements/%.txt | $(VENV)
	@echo "Installing the Python packages in $<"
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --require-hashes -r $<
	@touch $@

core: $(CORE)
$(CORE): $(wildcard bench-client/core/*.[ch])
	@bench-client/check-compiler $(CC)
	$(CC) -std=c23 -O2 -ffp-contract=off -fPIC -shared -Ibench-client -o $@ $(filter %.c,$^)

vendor: $(VENDOR)
$(VENDOR): package.json package-lock.json
	@scripts/check-version node node
	@echo "Installing the front-end packages"
	npm ci --ignore-scripts --no-audit --no-fund
	mkdir -p $(@D)
	cp $(FONT)/files/public-sans-latin-wght-normal.woff2 $(@D)
	cp node_modules/htmx.org/dist/htmx.min.js $(@D)
	cp $(FONT)/LICENSE $(@D)/public-sans-LICENSE.txt
	sed '/^\/\/# sourceMappingURL=/d' node_modules/chart.js/dist/$(@F) >$@

client:
	$(MAKE) -C bench-client -j$$(nproc)

dist: packages-run packages-dist
	$(MAKE) -C bench-client dist

# Pins what pyproject.toml names. Needs uv.
COMPILE := uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --upgrade --generate-hashes --no-header
requirements:
	$(COMPILE) pyproject.toml -o requirements/run.txt
	$(COMPILE) --group test -c requirements/run.txt -o requirements/test.txt
	$(COMPILE) --group benchmark -c requirements/test.txt -o requirements/benchmark.txt

# The database in var/ stays.
clean:
	rm -rf .venv node_modules static/vendor build dist bench-client/build bench-client/dist $(CORE)
