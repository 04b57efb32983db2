# make          builds into build/; then `. build/env.sh` puts it on Lua's search paths
# make demo     runs the 15-puzzle demo; PUZZLES=file.tsv solves those instead
# make test     runs the specs; SPECS="spec/x_spec.lua --filter=y" goes to busted
# make test-clusters  as root, runs specs on real batch systems; CLUSTERS="slurm ssh" picks some
# make fuzz, make soak, make exhaust, make limits   the long trials of docs/testing.md
# make bench    measures against peers; ROWS="..." picks rows
# make bench-sites  measures four sites behind slow links; PARTS="..." and ROUNDS=N choose
# make lint     checks warnings, format, lints and types
# make install  installs under PREFIX
# make rock     packs a release into rocks/; SOURCE_URL=... says where its archive will be served
# make setup    installs the system packages for all of these
#
# On Debian and Ubuntu, demo, the tests and bench first install the packages that they lack.

BUILD ?= build
CFLAGS ?= -O2 -g
LIBFLAG ?= -shared
DEPS_CFLAGS ?=
DEPS_LIBS ?= -lnanomsg -lsodium -lzstd

# These look for what may be installed during this run, so only recipes may expand them.
LUA ?= $(shell command -v lua5.4 || command -v lua54 || command -v lua-5.4 || echo lua)
BUSTED ?= $(shell command -v busted)
LUA_CFLAGS ?= $(shell for name in lua5.4 lua-5.4 lua54 lua; do \
  pkg-config --cflags $$name 2>/dev/null && break; done)

CLUSTERS ?= slurm condor sge ssh
# Where Grid Engine and HTCondor are unpacked. Other users must be able to reach it.
CLUSTERS_HOME ?= /var/cache/mwlua-clusters

PREFIX ?= /usr/local
INST_LUADIR ?= $(PREFIX)/share/lua/5.4
INST_LIBDIR ?= $(PREFIX)/lib/lua/5.4
INST_BINDIR ?= $(PREFIX)/bin

# Make cannot name a file with a space, so a folder in the checkout goes by its relative path.
override BUILD := $(subst |,,$(subst |$(CURDIR)/,,|$(BUILD)))
ifneq ($(words $(BUILD)),1)
  $(error BUILD must name one folder, with no space in its path from here: '$(BUILD)')
endif
# Make drops a leading ./ from the names of targets, and then patterns would miss them.
override BUILD := $(patsubst ./%,%,$(BUILD:%/=%))

MW_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -Icsrc $(LUA_CFLAGS) $(DEPS_CFLAGS) \
  -Wall -Wextra -fPIC -fno-plt -fvisibility=hidden -pthread
# The module stays mapped after lua_close: nanomsg's threads and our exit handler outlive the state.
MW_LDFLAGS = -Wl,-z,nodelete -pthread

SOURCES = $(sort $(wildcard csrc/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
MODULE = $(BUILD)/mw/core.so

quote = '$(subst ','\'',$1)'
RUN_LUA = $(call quote,$(LUA))
IN_BUILD = . $(BUILD)/env.sh &&

.DELETE_ON_ERROR:
.PHONY: all demo test test-clusters bench bench-sites install rock clean setup packages prerequisites
MAKEFLAGS += --no-print-directory

all: $(MODULE) $(BUILD)/env.sh

# What each goal needs of the system, as purposes that rocks/needs.sh knows.
NEEDS_demo = build demo command
NEEDS_specs = build demo command formats peers test
NEEDS_test = $(NEEDS_specs) browser tmux
NEEDS_test-clusters = $(NEEDS_specs) clusters
NEEDS_bench = build demo peers bench
NEEDS_bench-sites = $(NEEDS_specs)
NEEDS_setup = $(NEEDS_test) bench fuzz luarocks zip git luacheck clang-format clang-tidy
WANTED = $(sort $(foreach goal,$(MAKECMDGOALS),$(NEEDS_$(goal))))
NEEDS = MW_COMPILE=$(call quote,$(CC) $(MW_CFLAGS) $(CFLAGS) -w) MW_LUA=$(RUN_LUA) \
  MW_BUSTED=$(call quote,$(BUSTED)) MW_FUZZ_CC=$(call quote,$(FUZZ_CC)) sh rocks/needs.sh

# Two targets, since make expands a whole recipe before its first line runs.
packages:
	@$(if $(WANTED),$(NEEDS) install $(WANTED))
prerequisites: packages
	@$(NEEDS) check $(sort build $(WANTED))
setup: prerequisites

# Touched only when its text changes, so that objects made with other flags are never mixed in.
$(BUILD)/flags: prerequisites
	@mkdir -p $(@D)
	@printf '%s\n' $(call quote,$(CC) $(MW_CFLAGS) $(CFLAGS) $(LDFLAGS) $(DEPS_LIBS)) >$@.$$$$; \
	  if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CC) $(MW_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# A folder changes when a source is removed from it.
$(MODULE): $(OBJECTS) $(sort $(dir $(SOURCES)))
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LIBFLAG) $(MW_LDFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(DEPS_LIBS) -lm

# Written each time, since the checkout may have moved.
$(BUILD)/env.sh: rocks/env.sh.in prerequisites
	@mkdir -p $(@D)
	@{ printf '%s\n' $(call quote,mw_root=$(call quote,$(CURDIR))) \
	  $(call quote,mw_build=$(call quote,$(abspath $(BUILD)))); cat $<; } >$@.$$$$ && mv $@.$$$$ $@

demo: all
	@$(IN_BUILD) $(RUN_LUA) examples/puzzle/demo.lua $(if $(PUZZLES),$(call quote,$(PUZZLES)))

# SPEC_ENV holds variables for the specs alone, such as a sanitizer's LD_PRELOAD.
test: all native fixtures
	@$(IN_BUILD) MW_SPEC_BUILD=$(BUILD) $(SPEC_ENV) $(RUN_LUA) $(call quote,$(BUSTED)) $(SPECS)

test-clusters: all
	@sh spec/clusters/install.sh $(call quote,$(CLUSTERS_HOME))
	@$(IN_BUILD) sh spec/clusters/run.sh $(call quote,$(CLUSTERS_HOME)) $(call quote,$(CLUSTERS)) \
	  $(RUN_LUA) $(call quote,$(BUSTED)) $(SPECS)

bench: all
	@$(IN_BUILD) $(RUN_LUA) bench/run.lua $(ROWS)

bench-sites: all fixtures
	@$(IN_BUILD) MW_SPEC_BUILD=$(BUILD) $(RUN_LUA) bench/sites.lua $(PARTS)

# `install` replaces a file, where `cp` would write into a module that running programs have mapped.
install: $(MODULE)
	@to=$(call quote,$(DESTDIR)$(INST_LUADIR)); echo "install $$to/mw"; \
	  for file in $$(cd lua && find mw -name '*.lua' -o -name '*.js' -o -name '*.css'); do \
	    install -d "$$to/$${file%/*}" && install -m 644 "lua/$$file" "$$to/$$file" || exit; done
	@to=$(call quote,$(DESTDIR)$(INST_LIBDIR)/mw); echo "install $$to/core.so"; \
	  install -d "$$to" && install -m 755 $(MODULE) "$$to/core.so"
	@to=$(call quote,$(DESTDIR)$(INST_BINDIR)); [ -z $(call quote,$(INST_BINDIR)) ] || { \
	  echo "install $$to/mw"; install -d "$$to" && install -m 755 lua/bin/mw "$$to/mw"; }

rock:
	@$(NEEDS) check demo luarocks zip
	@sh rocks/pack.sh $(RUN_LUA) $(call quote,$(SOURCE_URL))

clean:
	$(if $(findstring ..,$(BUILD))$(filter-out build build/%,$(BUILD)), \
	  $(error $(BUILD) is outside build/ and may hold other files; remove it yourself))
	rm -rf $(BUILD)

# A source rock has none of these.
-include $(wildcard spec/*/*.mk) .ci/lint.mk
-include $(OBJECTS:.o=.d)
$(FIXTURES): $(BUILD)/flags
