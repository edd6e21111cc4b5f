# make bench [DEVICE=gpu] [EXPERIMENTS="peers stride"] [PEER_ECRAD=program ...]; see docs/reference/performance.md.
# bench-measure needs Python, and netCDF4 for one input; bench-plots draws what was measured, on any machine.

DEVICE ?= $(if $(filter GPU,$(BOPT)),gpu,cpu)
EXPERIMENTS ?=
BENCH_FOLDER ?= build/bench
FASTMATH_BUILD := $(BUILD)-fastmath

.PHONY: bench bench-measure bench-plots bench-fastmath
bench: bench-measure
	$(MAKE) bench-plots

bench-measure: $(BUILD)/bin/colphys $(if $(filter fastmath,$(or $(EXPERIMENTS),fastmath)),bench-fastmath)
	$(TEST_PYTHON) validate/bench/measure.py --program $< --fastmath-program $(FASTMATH_BUILD)/bin/colphys --device $(DEVICE) \
	  --data "$(DATA)" --output "$(BENCH_FOLDER)/$(DEVICE).json" $(EXPERIMENTS)

bench-fastmath:
	$(MAKE) FASTMATH=1 BUILD=$(FASTMATH_BUILD) $(FASTMATH_BUILD)/bin/colphys

bench-plots:
	$(TEST_PYTHON) validate/bench/draw.py "$(BENCH_FOLDER)"
