# `make limits` tries the limits that are too costly for the specs, and each kind of input at ten
# times its usual size. ONLY=PATTERN picks cases by name. It needs 8 GB of memory.

NEEDS_limits = $(NEEDS_specs)
LIMITS_PATTERN = $(if $(ONLY),$(call quote,$(ONLY)))

.PHONY: limits
limits: all
	@$(IN_BUILD) { $(RUN_LUA) spec/limits/heavy.lua $(LIMITS_PATTERN); status=$$?; \
	  $(RUN_LUA) spec/limits/tenfold.lua $(LIMITS_PATTERN) && exit $$status; }
