# The variables and the library's rules. The Makefile reads this once for each goal, and gives all the goals as GOALS.

include gridded_comp/build.conf

BOPT ?= CPU
PRECISION ?= single
FASTMATH ?= 0
DATA ?= ../shared/data
CFLAGS ?= $(DEFAULT_CFLAGS)
NVCC ?= nvcc
ifeq ($(origin CXX),default)
CXX := $(patsubst %cc,%c++,$(patsubst %gcc,%g++,$(patsubst %clang,%clang++,$(CC))))
endif
# Machine code for A100 and H100, and PTX that the driver compiles for later GPUs.
CUDA_ARCH ?= -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]

$(if $(filter-out CPU GPU,$(BOPT)),$(error BOPT must be CPU or GPU))
$(if $(filter-out single double,$(PRECISION)),$(error PRECISION must be single or double))
$(if $(filter-out 0 1,$(DERIVATIVES)),$(error DERIVATIVES must be 0 or 1))
$(if $(filter-out 0 1,$(FASTMATH)),$(error FASTMATH must be 0 or 1))

VERSION := $(shell sed -n 's/.*COLPHYS_VERSION "\(.*\)"/\1/p' gridded_comp/colphys.h)
BUILD ?= build/$(notdir $(lastword $(CC)))-$(BOPT)-$(PRECISION)$(if $(filter 1,$(FASTMATH)),-fastmath)
# The C++ compiler that goes with CC builds the derivatives, if it works. A first `make demo` does not wait for them.
ifndef DERIVATIVES
ONLY_DEMO := $(if $(filter-out clean deps demo plot,$(GOALS))$(wildcard $(BUILD)/derivatives-1),,yes)
DERIVATIVES := $(if $(ONLY_DEMO),0,$(shell $(CXX) -x c++ -std=c++17 -E /dev/null >/dev/null 2>&1 && echo 1 || echo 0))
endif
STATIC_LIB := $(BUILD)/lib/libcolphys.a
SHARED_LIB := $(BUILD)/lib/libcolphys.so

# ---- What make says. V=1 shows every command, and -s nothing. ----

ifneq ($(V),1)
.SILENT:
endif
QUIET := $(findstring s,$(firstword -$(MAKEFLAGS)))

# Starts the recipe of an object: makes its folder, and names the part $1 if this is its first object.
begin = mkdir -p $(@D) $(if $(QUIET)$(findstring [$1],$(BEGUN)),,$(eval BEGUN += [$1])&& echo 'Compiling $1 in $(BUILD)')

# ---- Flags ----

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
DEFINES := $(if $(filter double,$(PRECISION)),-DCOLPHYS_DOUBLE) $(if $(filter GPU,$(BOPT)),-DCOLPHYS_GPU) \
           $(if $(filter 1,$(FASTMATH)),-DCOLPHYS_FASTMATH)
COMMON_CFLAGS = $(LANGUAGE_FLAGS) -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SAME_BITS) -MMD -MP
LIB_CFLAGS = $(COMMON_CFLAGS) $(DEFINES) -fvisibility=hidden
HOST_CFLAGS = $(COMMON_CFLAGS) -Igridded_comp
KERNEL_CFLAGS := -Wdouble-promotion $(if $(filter 1,$(FASTMATH)),-ffast-math -ffp-contract=fast)
NVCC_FLAGS = -std=c++17 -O3 -I. $(CUDA_ARCH) $(DEFINES) -MMD -MP $(NVCCFLAGS) \
             -Xcompiler -fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics \
             $(if $(filter 1,$(FASTMATH)),--use_fast_math,--fmad=false)
LIB_LDLIBS := -fopenmp -lm

# ---- The library. Components and the runner's vector code are compiled once for each target. ----

MACHINE := $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),x86_64,any)
TARGETS := $(TARGETS_$(MACHINE))

COMPONENTS := $(wildcard gridded_comp/components/*.c)
VECTOR_SOURCES := $(wildcard $(VECTOR_PATTERNS))
PLAIN_SOURCES := $(filter-out $(VECTOR_SOURCES),$(wildcard gridded_comp/*.c gridded_comp/*/*.c gridded_comp/*/*/*.c))
LIB_OBJECTS := $(PLAIN_SOURCES:%.c=$(BUILD)/%.o) \
               $(foreach target,$(TARGETS),$(VECTOR_SOURCES:%.c=$(BUILD)/%.$(target).o))

# Derivatives: the components again, as C++, with another kind of number.
DERIVED_TARGETS := $(if $(filter 1,$(DERIVATIVES)),$(foreach kind,tangent adjoint,$(DERIVED_TARGETS_$(MACHINE):%=$(kind)_%)))
DERIVED_TARGETS += $(if $(filter 1GPU,$(DERIVATIVES)$(BOPT)),tangent_cuda)
LIB_OBJECTS += $(foreach target,$(DERIVED_TARGETS),$(COMPONENTS:%.c=$(BUILD)/%.$(target).o))

CUDA_HOME ?= $(foreach nvcc,$(realpath $(shell command -v $(NVCC))),$(abspath $(dir $(nvcc))..))
ifeq ($(BOPT),GPU)
LIB_OBJECTS += $(COMPONENTS:%.c=$(BUILD)/%.cuda.o) $(patsubst %.cu,$(BUILD)/%.o,$(wildcard gridded_comp/cuda/*.cu))
LIB_LDLIBS += -L$(CUDA_HOME)/lib64 -lcudart_static -lstdc++ -ldl -lrt -lpthread
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all library clean
all: library
library: $(STATIC_LIB) $(SHARED_LIB)

define TARGET_RULE
$$(BUILD)/%.$(1).o: %.c
	@$$(call begin,the library)
	$$(CC) $$(LIB_CFLAGS) $$(if $$(findstring /cpu/,$$<),,$$(KERNEL_CFLAGS)) -DTARGET=$(1) $$(FLAGS_$(MACHINE)_$(1)) -c $$< -o $$@
endef
$(foreach target,$(TARGETS),$(eval $(call TARGET_RULE,$(target))))

# Only the schemes' descriptions and the option know of them, so changing DERIVATIVES= rebuilds just those.
DERIVATIVES_FLAG := $(if $(filter 1,$(DERIVATIVES)),-DCOLPHYS_DERIVATIVES)
%.baseline.o: LIB_CFLAGS += $(DERIVATIVES_FLAG)
%/twins.o: LIB_CFLAGS += $(DERIVATIVES_FLAG)
$(filter %.baseline.o %/twins.o,$(LIB_OBJECTS)): $(BUILD)/derivatives-$(DERIVATIVES)
$(BUILD)/derivatives-$(DERIVATIVES):
	@mkdir -p $(@D) && rm -f $(@D)/derivatives-* && touch $@

# Reading the processor's intrinsics would take half of each compile, so that header is precompiled.
DERIVED_CXX = $(CXX) $(filter-out -std=%,$(LIB_CFLAGS)) $(DERIVED_FLAGS)
.PRECIOUS: $(BUILD)/intrinsics.%.h.gch
$(BUILD)/intrinsics.%.h.gch: gridded_comp/derivatives/intrinsics.h
	@mkdir -p $(@D) && cp $< $(@:.gch=)
	$(DERIVED_CXX) $(FLAGS_$(MACHINE)_$*) -x c++-header -c $(@:.gch=) -o $@

define DERIVED_RULE
$$(BUILD)/%.$(1)_$(2).o: %.c $$(BUILD)/intrinsics.$(2).h.gch
	@$$(call begin,the derivatives)
	$$(DERIVED_CXX) $$(FLAGS_$(MACHINE)_$(2)) -DTARGET=$(1)_$(2) -include $$(BUILD)/intrinsics.$(2).h \
	  -include gridded_comp/derivatives/$(1).h -c $$< -o $$@
endef
$(foreach kind,tangent adjoint,$(foreach target,$(TARGETS),$(eval $(call DERIVED_RULE,$(kind),$(target)))))

$(BUILD)/%.tangent_cuda.o: %.c
	@$(call begin,the derivatives)
	$(NVCC) $(NVCC_FLAGS) -DTARGET=tangent_cuda -include gridded_comp/derivatives/tangent.h -x cu -c $< -o $@

$(BUILD)/%.cuda.o: %.c
	@$(call begin,the GPU code)
	$(NVCC) $(NVCC_FLAGS) -DTARGET=cuda -x cu -c $< -o $@

$(BUILD)/gridded_comp/%.o: gridded_comp/%.cu
	@$(call begin,the GPU code)
	$(NVCC) $(NVCC_FLAGS) -c $< -o $@

$(BUILD)/gridded_comp/%.o: gridded_comp/%.c
	@$(call begin,the library)
	$(CC) $(LIB_CFLAGS) -c $< -o $@

$(STATIC_LIB): $(LIB_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

$(SHARED_LIB): $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,gridded_comp/exports.map -o $@ $^ $(LIB_LDLIBS)
	ln -sf libcolphys.so $(@D)/$(SONAME)

clean:
	rm -rf build

include $(sort $(wildcard host/*.mk)) $(sort $(wildcard validate/*/*.mk))
-include $(LIB_OBJECTS:.o=.d)
