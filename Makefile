PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo reproduce test test-slurm lint oldest clean

demo: $(VENV)/.installed
	$(BIN)/ecsynth learn lists --time 30s

# DreamCoder's experiments on the bundled suites, or with SUITES=FOLDER on the public ones.
# That is 90 runs of 5 minutes; for fewer, give OPTIONS such as "--time 30 --seeds 1".
reproduce: $(VENV)/.installed
	$(BIN)/python experiments/paper.py $(SUITES) --out runs/$(if $(SUITES),paper,bundled) $(OPTIONS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses logical --maxprocesses 8

# Needs root on Debian or Ubuntu, and installs packages there: use a container or a spare machine.
test-slurm: $(VENV)/.installed-dev
	dpkg --status slurm-wlm munge iproute2 > /dev/null 2>&1 || { apt-get update && \
		DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends slurm-wlm munge iproute2; }
	tests/slurm/cluster.sh $(BIN)/pytest --capture no --verbose tests/slurm

# Types are checked on the source alone. `ecsynth.domains` lives in domains/.
lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy ecsynth domains
	$(BIN)/lint-imports --no-cache --no-logo

# The tests again, with every dependency at the floor that setup.cfg gives it.
oldest:
	mkdir -p build
	sed -n 's/^ *\([a-z0-9-]*\)>=/\1==/p' setup.cfg > build/oldest.txt
	PIP_CONSTRAINT="$(CURDIR)/build/oldest.txt" $(MAKE) test VENV=build/oldest

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-dev: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
