# The soak test. Its variables, such as SOAK_MINUTES and SOAK_SEED, are listed in run.lua.

NEEDS_soak = $(NEEDS_specs)

.PHONY: soak
soak: all
	@$(IN_BUILD) $(RUN_LUA) spec/soak/run.lua
