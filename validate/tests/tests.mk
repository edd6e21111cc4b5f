# make test [TESTS="-k gwd"]. Other make files add what their tests call to the target test-programs.

# The first Python that has the tests' packages: Debian's serve /usr/bin/python3 alone.
HAS_PACKAGES := -c 'import pytest, numpy, xarray, netCDF4, matplotlib' 2>/dev/null
TEST_PYTHON ?= $(shell for p in python3 /usr/bin/python3; do $$p $(HAS_PACKAGES) && echo $$p && exit; done; echo python3)

.PHONY: test test-programs record-release
test-programs: all
test: test-programs
	COLPHYS_BUILD=$(abspath $(BUILD)) COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) COLPHYS_DATA=$(abspath $(DATA)) \
	PYTHONPATH=host/python $(TEST_ENVIRONMENT) $(TEST_PYTHON) -m pytest -q validate/tests $(TESTS)

# The last step of a release: what this version promises, for every later one to be tested against.
record-release: all
	COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) PYTHONPATH=host/python $(TEST_PYTHON) validate/tests/promises.py \
	  $(BUILD) test_data/release_$(VERSION)
