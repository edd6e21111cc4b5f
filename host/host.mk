# The command line, and the companion library libcolphys_netcdf.

NC_CONFIG ?= nc-config
NETCDF_CFLAGS ?= $(shell $(NC_CONFIG) --cflags 2>/dev/null)
NETCDF_LIBS ?= $(shell $(NC_CONFIG) --libs 2>/dev/null || echo -lnetcdf)
UDUNITS_CFLAGS ?= $(patsubst %,-I%,$(wildcard /usr/include/udunits2))
UDUNITS_LIBS ?= -ludunits2

# Before the first build of the command line, a missing netCDF is named, and nothing compiles.
NETCDF_GOALS := all install demo plot test test-programs test-docs docs cases validate validation-page precision tune \
                bench bench-measure record-release %/bin/colphys
ifeq ($(filter clean deps,$(MAKECMDGOALS))$(wildcard $(BUILD)/bin/colphys),)
$(if $(filter $(NETCDF_GOALS),$(GOALS)),$(if $(shell $(DEPS) --check all || echo missing),$(error Nothing was compiled)))
endif

# MPI is used if its compiler wrapper is found; MPI=0 leaves it out. Open MPI's and MPICH's both answer -show.
MPICC ?= mpicc
MPI_COMMAND := $(shell $(MPICC) -show 2>/dev/null)
MPI ?= $(if $(MPI_COMMAND),1,0)
comma := ,
ifeq ($(MPI),1)
MPI_CFLAGS ?= $(patsubst -I%,-isystem %,$(filter -I%,$(MPI_COMMAND)))
MPI_LIBS ?= $(filter -L% -l% -Wl$(comma)% -pthread,$(MPI_COMMAND))
CLI_MPI_CFLAGS = -DCOLPHYS_MPI $(MPI_CFLAGS)
CLI_MPI_LIBS = $(MPI_LIBS)
endif

CLI_CFLAGS = -D_GNU_SOURCE -ffp-contract=off -Ihost -Igridded_comp $(NETCDF_CFLAGS) $(UDUNITS_CFLAGS) $(CLI_MPI_CFLAGS)
CLI_SOURCES := $(wildcard $(addsuffix /*.c,$(addprefix host/,cli common netcdf matching matching/* scm globe)))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
NETCDF_LIB_OBJECTS := $(BUILD)/host/netcdf/table.o $(BUILD)/host/netcdf/file.o

$(CLI_OBJECTS): $(BUILD)/%.o: %.c
	@$(call begin,the command line)
	$(CC) $(HOST_CFLAGS) $(CLI_CFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

# Changing MPI= rebuilds the one file that uses it.
$(BUILD)/host/common/ranks.o: $(BUILD)/host/mpi-$(MPI)
$(BUILD)/host/mpi-$(MPI):
	@mkdir -p $(@D) && rm -f $(@D)/mpi-* && touch $@

$(BUILD)/bin/colphys: $(CLI_OBJECTS) $(STATIC_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(NETCDF_LIBS) $(UDUNITS_LIBS) $(CLI_MPI_LIBS) $(LIB_LDLIBS) -lm -o $@

# For colphys.run in Python.
all: $(BUILD)/lib/libcolphys_matching.so
$(BUILD)/lib/libcolphys_matching.so: $(filter $(BUILD)/host/matching/%,$(CLI_OBJECTS)) $(SHARED_LIB)
	$(CC) $(LDFLAGS) -shared -o $@ $^ -lm

$(BUILD)/lib/libcolphys_netcdf.a: $(NETCDF_LIB_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

-include $(CLI_OBJECTS:.o=.d)
