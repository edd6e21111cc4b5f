# make climate [PLANET=earth] [BOPT=GPU] [CLIMATE_FLAGS="--days 30"] runs colphys on the Dinosaur core.
# make climate-snapshot PLANET=earth writes the last state of that run as columns, for the benchmarks.
# make test-jax tests colphys.jax, and a few steps in Dinosaur and in JCM.

PLANET ?= aqua
CLIMATE_FOLDER ?= build/climate/$(PLANET)
HAS_DINOSAUR := -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("dinosaur"))' 2>/dev/null
JAX_PYTHON ?= $(shell for p in python3 /usr/bin/python3; do $$p $(HAS_DINOSAUR) && echo $$p && exit; done; echo python3)
WITH_JAX = COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) PYTHONPATH=host/python$${PYTHONPATH:+:$$PYTHONPATH} $(JAX_PYTHON)

.PHONY: climate climate-snapshot test-jax has-dinosaur
has-dinosaur:
	$(JAX_PYTHON) $(HAS_DINOSAUR) || { echo "This needs JAX and Dinosaur: pip install -r validate/climate/requirements.txt"; exit 1; }

climate: has-dinosaur library
	$(WITH_JAX) -m validate.climate --planet $(PLANET) --data "$(DATA)" --folder "$(CLIMATE_FOLDER)" $(CLIMATE_FLAGS)

climate-snapshot: has-dinosaur library
	$(WITH_JAX) -m validate.climate.snapshot --data "$(DATA)" "$(CLIMATE_FOLDER)/restart.nc" "$(CLIMATE_FOLDER)/snapshot.nc"

test-jax: has-dinosaur library
	COLPHYS_DATA=$(abspath $(DATA)) $(WITH_JAX) -m pytest -q validate/tests/with_jax $(TESTS)
