# `make native` builds the C test programs, which spec/native_spec.lua runs. harness.h tells how
# to repeat one seed.

NATIVE_SOURCES = $(wildcard spec/native/*.c)
NATIVE_PROGRAMS = $(patsubst spec/native/%_test.c,$(BUILD)/native/%,$(filter %_test.c,$(NATIVE_SOURCES)))
NATIVE_SHARED = $(BUILD)/spec/native/harness.o $(filter $(BUILD)/csrc/base/%,$(OBJECTS))
NATIVE_SCHEDULER = $(filter $(BUILD)/csrc/sched/% $(BUILD)/csrc/plan/%,$(OBJECTS))
NATIVE_SIMULATION = $(patsubst %.c,$(BUILD)/%.o,$(filter spec/native/sim_%,$(NATIVE_SOURCES))) \
  $(NATIVE_SCHEDULER)

.PHONY: native
native: $(NATIVE_PROGRAMS)

$(NATIVE_PROGRAMS): $(BUILD)/native/%: $(BUILD)/spec/native/%_test.o $(NATIVE_SHARED)
	@mkdir -p $(@D)
	$(CC) $(MW_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

$(BUILD)/native/histories $(BUILD)/native/scheduler: $(NATIVE_SIMULATION)
$(BUILD)/native/teams: $(NATIVE_SCHEDULER)
$(BUILD)/native/link: $(BUILD)/csrc/net/link.o
$(BUILD)/native/ring: $(BUILD)/csrc/net/ring.o $(BUILD)/csrc/os/shared.o
$(BUILD)/native/inbox: $(BUILD)/csrc/engine/inbox.o
$(BUILD)/native/larder: $(BUILD)/csrc/os/larder.o
$(BUILD)/native/tree: $(BUILD)/csrc/os/tree.o

-include $(NATIVE_SOURCES:%.c=$(BUILD)/%.d)
