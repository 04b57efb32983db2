# `make lint` runs every check below, even after one has failed. Each is also a target of its own.

LINTS = lint-warnings lint-format lint-tidy lint-lua lint-types
C_FILES = $(sort $(shell find csrc spec bench examples -name '*.[ch]'))
# How far the analyzer follows each function. Its own default, 225000, takes ten times as long.
TIDY_NODES ?= 20000
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(C_FILES)))

.PHONY: lint $(LINTS) have-tidy $(TIDY_TARGETS)
lint:
	@$(MAKE) --keep-going $(LINTS)

# Optimized, since several of gcc's warnings come from the optimizer's analysis.
lint-warnings:
	@$(MAKE) --silent --keep-going BUILD=$(BUILD)/werror CFLAGS='-O2 -Werror' all native fixtures

lint-format:
	@$(NEEDS) check clang-format
	@clang-format --dry-run --Werror $(C_FILES)

have-tidy:
	@$(NEEDS) check build clang-tidy
lint-tidy: $(TIDY_TARGETS)
# Without carets, clang does not count aloud the warnings that it has left out of system headers.
$(TIDY_TARGETS): tidy/%: have-tidy
	@clang-tidy --quiet $* -- $(MW_CFLAGS) -fno-caret-diagnostics \
	  -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

lint-lua:
	@$(NEEDS) check luacheck
	@luacheck --quiet --no-color .

lint-types:
	@sh .ci/types.sh $(BUILD)
