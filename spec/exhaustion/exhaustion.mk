# make exhaust  makes each allocation and each call on a file fail in turn; SWEEPS="..." takes the
#               arguments of spec/exhaustion/all.lua

NEEDS_exhaust = $(NEEDS_specs)

.PHONY: exhaust
exhaust: all fixtures
	@$(IN_BUILD) MW_SPEC_BUILD=$(BUILD) $(RUN_LUA) spec/exhaustion/all.lua $(SWEEPS)
