# make lint checks, and make format rewrites. Every warning is an error.
# ruff and mypy come from PyPI: pip install -r validate/lint/requirements.txt

RUFF ?= ruff
MYPY ?= mypy

C_FILES = $(shell find kernels gridded_comp host validate -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
TIDY_FILES := $(shell find gridded_comp host validate -name '*.c')
TIDY_FLAGS = -std=c11 -D_DEFAULT_SOURCE -I. $(WARNINGS) -fopenmp -Xclang -analyzer-config -Xclang max-nodes=30000

.PHONY: lint lint-format lint-c lint-python lint-types format $(TIDY_FILES:%=tidy/%)
lint: lint-format lint-c lint-python lint-types

lint-format:
	clang-format --dry-run --Werror $(C_FILES)
	$(RUFF) format --check

# One file: make tidy/host/cli/bench.c. Kernels are checked through the components that include them.
lint-c: $(TIDY_FILES:%=tidy/%)
$(TIDY_FILES:%=tidy/%): tidy/%:
	@echo clang-tidy $*
	clang-tidy --quiet $* -- $(TIDY_FLAGS) $(if $(filter gridded_comp/%,$*),,$(CLI_CFLAGS) -Ihost/netcdf) \
	  $(if $(filter $(VECTOR_SOURCES) %/trial_schemes.c,$*),-DTARGET=baseline $(FLAGS_any_baseline)) -fno-caret-diagnostics

lint-python:
	$(RUFF) check

lint-types:
	$(MYPY)

format:
	clang-format -i $(C_FILES)
	$(RUFF) check --select I --fix
	$(RUFF) format
