# make verify and make references; see docs/reference/same_bits.md.

VERIFY_SOURCES := $(wildcard validate/verify/*.c host/globe/*.c)
VERIFY_OBJECTS := $(VERIFY_SOURCES:%.c=$(BUILD)/verify/%.o)
VERIFY_PROGRAM := $(BUILD)/bin/verify

# A command that runs a program built for another processor, such as qemu-aarch64.
EMULATOR ?=

# An install is checked if PREFIX names one. The program finds the library at run time.
VERIFY_LIBDIR = $(if $(filter file,$(origin PREFIX)),$(BUILD)/lib,$$INSTALL_ROOT/lib)
VERIFY = LD_LIBRARY_PATH="$(VERIFY_LIBDIR)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" $(EMULATOR) $(VERIFY_PROGRAM)

$(VERIFY_OBJECTS): $(BUILD)/verify/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(HOST_CFLAGS) -Ihost -c $< -o $@

$(VERIFY_PROGRAM): $(VERIFY_OBJECTS) | $(SHARED_LIB)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -L$(BUILD)/lib -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/../lib' -lcolphys -fopenmp -lm -o $@

test-programs: $(VERIFY_PROGRAM)

.PHONY: verify references write-references
verify: $(VERIFY_PROGRAM) $(SHARED_LIB)
	@ls "$(VERIFY_LIBDIR)/$(SONAME)"
	$(VERIFY) $(if $(DAYS),days $(DAYS) $(OPTIONS),check test_data "$(ROWS)")

references:
	$(MAKE) write-references PRECISION=single FASTMATH=0
	$(MAKE) write-references PRECISION=double FASTMATH=0

write-references: $(VERIFY_PROGRAM) $(SHARED_LIB)
	@mkdir -p test_data/float32 test_data/float64
	LD_LIBRARY_PATH=$(BUILD)/lib $(VERIFY_PROGRAM) write test_data

-include $(VERIFY_OBJECTS:.o=.d)
