# make [deps] GOAL... [BOPT=GPU] [PREFIX=dir] [PRECISION=double] [V=1]; docs/how-to/install.md lists all of them.
#
# This file runs the goals one after another, each on all cores, so that `make deps demo` and `make clean all` mean
# what they say. The rules are in gridded_comp/library.mk, and in the .mk files of host/ and validate/ that it includes.

export GOALS := $(or $(MAKECMDGOALS),all)

# nproc obeys OpenMP's variables. The limit spares a shared login node.
JOBS ?= $(shell OMP_NUM_THREADS= OMP_THREAD_LIMIT=16 nproc 2>/dev/null || echo 1)

.PHONY: $(GOALS)
.NOTPARALLEL:

# Only in a recipe does every GNU Make show whether the user gave -j.
$(sort $(GOALS)):
	@$(MAKE) --no-print-directory -f gridded_comp/library.mk $(if $(filter -j% --jobserver%,$(MFLAGS)),,-j$(JOBS)) $@
