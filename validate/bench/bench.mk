# make bench [DEVICE=gpu] [EXPERIMENTS="peers rates"] [BASELINE=other/colphys] [SNAPSHOT=state.nc] [PEER_ECRAD=program ...]
# See docs/reference/performance.md. bench-plots draws what bench-measure saved, on any machine.

DEVICE ?= $(if $(filter GPU,$(BOPT)),gpu,cpu)
EXPERIMENTS ?=
BENCH_FOLDER ?= build/bench
FASTMATH_BUILD := $(BUILD)-fastmath

.PHONY: bench bench-measure bench-plots bench-fastmath
bench: bench-measure
	$(MAKE) bench-plots

bench-measure: $(BUILD)/bin/colphys
	$(TEST_PYTHON) validate/bench/measure.py --program $< --device $(DEVICE) --data "$(DATA)" \
	  $(if $(BASELINE),--baseline "$(BASELINE)") $(if $(SNAPSHOT),--snapshot "$(SNAPSHOT)") \
	  --output "$(BENCH_FOLDER)/$(DEVICE).json" $(EXPERIMENTS)

bench-fastmath:
	$(MAKE) FASTMATH=1 BUILD=$(FASTMATH_BUILD) $(FASTMATH_BUILD)/bin/colphys

bench-plots:
	$(TEST_PYTHON) validate/bench/draw.py "$(BENCH_FOLDER)"
