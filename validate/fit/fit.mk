# make fit [FIT_FLAGS="--only lw"] rewrites the built-in optics' coefficients. It needs JAX and DATA; no build needs it.
# make fit-defaults rewrites the fits of ozone, rain and snow. It needs only NumPy, and must follow make fit.
# make fit-report prints their errors, and draws the picture of docs/science/optics.md.

FIT_PYTHON ?= python3
FIT_HEADER ?= kernels/radiation/fitted_coefficients.h

.PHONY: fit fit-defaults fit-report
fit:
	PYTHONPATH=validate $(FIT_PYTHON) -m fit "$(DATA)" $(FIT_HEADER) $(FIT_FLAGS)

fit-defaults:
	PYTHONPATH=validate $(TEST_PYTHON) -m fit.defaults "$(DATA)" $(dir $(FIT_HEADER))

fit-report: library
	COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) PYTHONPATH=host/python $(TEST_PYTHON) validate/tests/optics_report.py \
	  "$(DATA)" docs/pictures/optics_errors.png
