# `make fuzz` runs each target for FUZZ_SECONDS; FUZZ_TARGETS="codec dagman" picks some.
# `make fuzz-short` runs each libFuzzer target for a fixed number of inputs from a fixed seed.
# run.sh tells where findings go, and how to repeat one.

FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?=
FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all \
  -fsanitize=address,undefined,float-cast-overflow
FUZZ_BUILD = $(BUILD)/fuzz

# These get sanitizers and coverage, and the rest comes from the ordinary build. To build quickly,
# the short round takes only the sources that read bytes.
FUZZ_LONG = $(filter-out csrc/plan/% csrc/simulation/%,$(SOURCES))
FUZZ_SHORT = $(addprefix csrc/,$(addsuffix .c,codec/bytecode codec/decode \
  $(addprefix net/,beacon cipher dialler gate link ring) \
  $(addprefix store/,contents journal lessons record) \
  $(addprefix engine/,agent dealings managers receive salvage submission uplink) \
  station/orders station/ward))
fuzz_objects = $(patsubst %.c,$(FUZZ_BUILD)/%.o,$1 $(wildcard spec/fuzz/*.c))
fuzz_inputs = $(call fuzz_objects,$1) $(filter-out $(1:%.c=$(BUILD)/%.o),$(OBJECTS))
FUZZ_OBJECTS = $(call fuzz_objects,$(FUZZ_LONG))
# For each WRAP(NAME) in the targets; see fuzz.h.
FUZZ_WRAPS = $(shell sed -n 's/.*\bWRAP(\([a-zA-Z_]*\)).*/-Wl,--wrap=\1/p' spec/fuzz/*.c)

NEEDS_fuzz = $(NEEDS_specs) fuzz
NEEDS_fuzz-short = build demo fuzz

.PHONY: fuzz fuzz-short
fuzz: all $(FUZZ_BUILD)/fuzz
	@$(IN_BUILD) sh spec/fuzz/run.sh $(FUZZ_BUILD) $(RUN_LUA) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-short: all $(FUZZ_BUILD)/short/fuzz
	@$(IN_BUILD) sh spec/fuzz/run.sh $(FUZZ_BUILD)/short $(RUN_LUA) short $(FUZZ_TARGETS)

# The targets' own branches would only distract the fuzzer.
$(FUZZ_BUILD)/csrc/%.o: FUZZ_GUIDE = -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
$(FUZZ_OBJECTS): $(FUZZ_BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compile $< for fuzzing"
	@$(FUZZ_CC) $(MW_CFLAGS) $(FUZZ_CFLAGS) $(FUZZ_GUIDE) -MMD -MP -c $< -o $@

# Fixed addresses, and Lua linked in, keep the order of its tables the same from run to run.
$(FUZZ_BUILD)/fuzz: $(call fuzz_inputs,$(FUZZ_LONG))
$(FUZZ_BUILD)/short/fuzz: $(call fuzz_inputs,$(FUZZ_SHORT))
$(FUZZ_BUILD)/fuzz $(FUZZ_BUILD)/short/fuzz:
	@mkdir -p $(@D)
	@echo "link $@"
	@$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -no-pie -o $@ $^ $(FUZZ_WRAPS) \
	  -Wl,-Bstatic $(LUA_LIBS) -Wl,-Bdynamic $(DEPS_LIBS) -lm

-include $(FUZZ_OBJECTS:.o=.d)
