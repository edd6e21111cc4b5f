# make lint checks, and make format rewrites. Every warning is an error.
# ruff, mypy and fortitude come from PyPI: pip install -r validate/lint/requirements.txt

RUFF ?= ruff
MYPY ?= mypy
FORTITUDE ?= fortitude

C_FILES = $(shell find kernels gridded_comp host validate -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
TIDY_FILES := $(shell find gridded_comp host validate -name '*.c')
CUDA_FILES := $(shell find gridded_comp host validate -name '*.cu')
FORTRAN_FILES = host/fortran/colphys.f90 host/fortran/colphys_netcdf.f90 host/examples/*.f90 validate/tests/hosts/*.f90
TIDY_FLAGS = -I. $(WARNINGS) -Xclang -analyzer-config -Xclang max-nodes=30000 -fno-caret-diagnostics

.PHONY: lint lint-format lint-c lint-cuda lint-fortran lint-shell lint-python lint-types format gpu-tangent
.PHONY: $(addprefix tidy/,$(TIDY_FILES) $(CUDA_FILES))
lint: lint-format lint-c lint-cuda lint-fortran lint-shell lint-python lint-types

lint-format:
	clang-format --dry-run --Werror $(C_FILES)
	$(RUFF) format --check

# One file: make tidy/host/cli/bench.c. Kernels are checked through the components that include them.
lint-c: $(TIDY_FILES:%=tidy/%)
$(TIDY_FILES:%=tidy/%): tidy/%:
	clang-tidy --quiet $* -- -std=c11 -D_DEFAULT_SOURCE -fopenmp $(TIDY_FLAGS) \
	  $(if $(filter gridded_comp/%,$*),,$(CLI_CFLAGS) -Ihost/netcdf) \
	  $(if $(filter $(VECTOR_SOURCES) %/trial_schemes.c,$*),-DTARGET=baseline $(FLAGS_any_baseline))

# CUDA's thread indices are unsigned, and the code that is shared with vector lanes joins its conditions with & and |.
lint-cuda: $(if $(CUDA_HOME),$(CUDA_FILES:%=tidy/%))
	$(if $(CUDA_HOME),,@echo 'The CUDA code was not linted, as there is no nvcc')
$(CUDA_FILES:%=tidy/%): tidy/%:
	clang-tidy --quiet $* -- -x cuda -std=c++17 --cuda-host-only --cuda-path=$(CUDA_HOME) -nocudalib -DCOLPHYS_GPU \
	  -Igridded_comp -isystem validate/lint/cuda -isystem $(CUDA_HOME)/include/cccl -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ \
	  $(TIDY_FLAGS) -Wno-unknown-cuda-version -Wno-sign-compare -Wno-bitwise-instead-of-logical

# A check that the GPU's tangent compiles, without the rest of that build.
gpu-tangent: $(COMPONENTS:%.c=$(BUILD)/%.tangent_cuda.o)

lint-fortran:
	$(FORTITUDE) check --quiet $(FORTRAN_FILES)
	@mkdir -p build/lint
	gfortran -std=f2008 -pedantic -fimplicit-none -Wall -Wextra -Wimplicit-interface -Wno-unused-parameter -Werror \
	  -fsyntax-only -Jbuild/lint $(FORTRAN_FILES)

lint-shell:
	shellcheck .ci/run $(shell find host validate -name '*.sh')

lint-python:
	$(RUFF) check

lint-types:
	$(MYPY)

format:
	clang-format -i $(C_FILES)
	$(RUFF) check --select I --fix
	$(RUFF) format
