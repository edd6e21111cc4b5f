# make install, uninstall, dist, demo and plot.

PREFIX ?= /usr/local
DESTDIR ?=

# Paths reach the recipes through the environment, so that spaces and quotes in them stay text.
absolute = $(if $(filter /%,$(firstword $1)),$1,$(if $(filter ~/%,$(firstword $1)),$(subst ~/,$(HOME)/,$1),$(CURDIR)/$1))
export INSTALL_PREFIX = $(call absolute,$(PREFIX))
export INSTALL_ROOT = $(DESTDIR)$(INSTALL_PREFIX)

NETCDF_SHARED_LIB := $(BUILD)/lib/libcolphys_netcdf.so
INSTALL_PROGRAMS := $(BUILD)/bin/colphys $(BUILD)/lib/libcolphys_netcdf.a $(NETCDF_SHARED_LIB)
ABI := $(subst .,,$(suffix $(SONAME)))

.PHONY: install install-library uninstall dist demo plot
all: $(INSTALL_PROGRAMS)

$(NETCDF_SHARED_LIB): $(NETCDF_LIB_OBJECTS) $(SHARED_LIB)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(@F).$(ABI),-rpath,'$$ORIGIN' -o $@ $^ $(NETCDF_LIBS) -lm

# $1 is a library's name; $2 what a static link adds.
define install_library
install -m 644 $(BUILD)/lib/lib$1.a "$$INSTALL_ROOT/lib"
install -m 755 $(BUILD)/lib/lib$1.so "$$INSTALL_ROOT/lib/lib$1.so.$(VERSION)"
ln -sf lib$1.so.$(VERSION) "$$INSTALL_ROOT/lib/lib$1.so.$(ABI)"
ln -sf lib$1.so.$(ABI) "$$INSTALL_ROOT/lib/lib$1.so"
{ printf '%s\n' "$$INSTALL_PREFIX" | sed 's/[ #"\\'"'"']/\\&/g; s/^/prefix=/'; \
  printf '%s\n' 'version=$(VERSION)' 'static_libs=$2'; cat host/packaging/$1.pc.in; } \
  | install -m 644 /dev/stdin "$$INSTALL_ROOT/lib/pkgconfig/$1.pc"
install -m 644 host/fortran/$1.f90 "$$INSTALL_ROOT/share/colphys"
endef

# All that needs only a C compiler.
install-library: library
	install -d $(patsubst %,"$$INSTALL_ROOT/%",include lib/pkgconfig lib/cmake/colphys share/colphys/examples)
	$(call install_library,colphys,$(LIB_LDLIBS))
	install -m 644 gridded_comp/colphys.h "$$INSTALL_ROOT/include"
	install -m 644 LICENSE NOTICE "$$INSTALL_ROOT/share/colphys"
	install -m 644 host/examples/* "$$INSTALL_ROOT/share/colphys/examples"
	install -m 644 host/packaging/colphysConfig.cmake "$$INSTALL_ROOT/lib/cmake/colphys"
	sed 's/@VERSION@/$(VERSION)/' host/packaging/colphysConfigVersion.cmake.in \
	  | install -m 644 /dev/stdin "$$INSTALL_ROOT/lib/cmake/colphys/colphysConfigVersion.cmake"

install: install-library $(INSTALL_PROGRAMS)
	$(call install_library,colphys_netcdf,$(NETCDF_LIBS))
	install -m 644 host/netcdf/colphys_netcdf.h "$$INSTALL_ROOT/include"
	install -D -m 755 $(BUILD)/bin/colphys "$$INSTALL_ROOT/bin/colphys"

uninstall:
	cd "$$INSTALL_ROOT" && rm -rf bin/colphys lib/cmake/colphys share/colphys $(foreach name,colphys colphys_netcdf,\
	  include/$(name).h lib/lib$(name).a lib/lib$(name).so lib/lib$(name).so.* lib/pkgconfig/$(name).pc)

DIST_FILES := $(wildcard .ci .clang-* .gitignore *.md CITATION.cff LICENSE NOTICE Makefile MANIFEST.in \
                         pyproject.toml setup.py docs gridded_comp host kernels test_data validate)
DIST_FOLDER ?= dist
dist:
	@mkdir -p "$(DIST_FOLDER)"
	tar -czf "$(DIST_FOLDER)/colphys-$(VERSION).tar.gz" --transform 's,^,colphys-$(VERSION)/,S' --sort=name \
	  --owner=0 --group=0 --exclude=__pycache__ --exclude='.*_cache' --exclude='*.egg-info' $(DIST_FILES)

demo: $(BUILD)/bin/colphys
	$< demo -o demo.nc
	$(if $(filter plot,$(GOALS)),,@echo 'To draw it as demo.png: make deps plot')

plot: all $(if $(wildcard demo.nc),,demo)
	COLPHYS_LIBRARY=$(abspath $(SHARED_LIB)) PYTHONPATH=host/python $(TEST_PYTHON) -m colphys.plot demo.nc -o demo.png
	@echo 'Wrote demo.png'
