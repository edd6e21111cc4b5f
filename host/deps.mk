# make deps [GOAL...] installs what the other goals need; alone, what the build and the tests need.

DEPS = CC='$(CC)' NETCDF_FLAGS='$(NETCDF_CFLAGS) $(NETCDF_LIBS)' UDUNITS_FLAGS='$(UDUNITS_CFLAGS) $(UDUNITS_LIBS)' \
       OTHER_FLAGS='$(subst ','\'',$(CPPFLAGS) $(LDFLAGS))' sh host/packaging/deps.sh

.PHONY: deps
deps:
	$(DEPS) $(or $(filter-out clean deps,$(GOALS)),test)
