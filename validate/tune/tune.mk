# make tune [CASES="sandu dycoms"] [SETUPS=global] [TUNE_FLAGS="--rounds 3"] fits the options of ranges.py to the cases.
# With TUNE_GLOBE="--days 400 --spin-up 35", each ensemble also runs on the Earth, with those flags of make climate.

.PHONY: tune
tune: all $(if $(TUNE_GLOBE),has-dinosaur)
	COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) PYTHONPATH=host/python$${PYTHONPATH:+:$$PYTHONPATH}:validate $(TEST_PYTHON) -m tune \
	  --program $(BUILD)/bin/colphys --data "$(DATA)" --folder $(BUILD)/tune $(SETUPS:%=--setup %) \
	  $(if $(TUNE_GLOBE),--climate '$(JAX_PYTHON) -m validate.climate --planet earth --data "$(DATA)" $(TUNE_GLOBE)') \
	  $(TUNE_FLAGS) $(CASES)
