# make          builds into build/; then `. build/env.sh` puts it on Lua's search paths
# make demo     runs the 15-puzzle demo         make test     runs the specs
# make bench    measures against peers          make lint     formats, lints and type-checks
# make install  installs under PREFIX           make rock     packs a release into rocks/

BUILD ?= build
LUA ?= $(firstword $(foreach name,lua5.4 lua54,$(shell command -v $(name))) lua)
CFLAGS ?= -O2 -g
LIBFLAG ?= -shared
LUA_CFLAGS ?= $(shell for name in lua5.4 lua-5.4 lua54 lua; do \
  pkg-config --cflags $$name 2>/dev/null && break; done)
DEPS_CFLAGS ?=
DEPS_LIBS ?= -lnanomsg -lsodium

PREFIX ?= /usr/local
INST_LUADIR ?= $(PREFIX)/share/lua/5.4
INST_LIBDIR ?= $(PREFIX)/lib/lua/5.4

MW_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -Icsrc $(LUA_CFLAGS) $(DEPS_CFLAGS) \
  -Wall -Wextra -fPIC -fno-plt -fvisibility=hidden -pthread
# The module stays mapped after lua_close: nanomsg's threads and our exit handler outlive the state.
MW_LDFLAGS = -Wl,-z,nodelete -pthread

SOURCES = $(wildcard csrc/*/*.c)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
MODULE = $(BUILD)/mw/core.so

.PHONY: all clean install
all: $(MODULE) $(BUILD)/env.sh

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MW_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(MODULE): $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LIBFLAG) $(MW_LDFLAGS) $(LDFLAGS) -o $@ $^ $(DEPS_LIBS) -lm

# Written each time, since the checkout may have moved.
.PHONY: $(BUILD)/env.sh
$(BUILD)/env.sh:
	@mkdir -p $(@D)
	@root=$$(pwd | sed "s/'/'\\\\''/g"); { \
	  printf '%s\n' "mw_root='$$root'"; \
	  echo 'export LUA_PATH_5_4="$$mw_root/lua/?.lua;$$mw_root/lua/?/init.lua;$${LUA_PATH_5_4:-$${LUA_PATH:-;}}"'; \
	  echo 'export LUA_CPATH_5_4="$$mw_root/$(BUILD)/?.so;$${LUA_CPATH_5_4:-$${LUA_CPATH:-;}}"'; \
	  echo 'unset mw_root'; } > $@

install: $(MODULE)
	mkdir -p "$(DESTDIR)$(INST_LUADIR)/mw" "$(DESTDIR)$(INST_LIBDIR)/mw"
	cp -R lua/mw/. "$(DESTDIR)$(INST_LUADIR)/mw/"
	cp $(MODULE) "$(DESTDIR)$(INST_LIBDIR)/mw/"

clean:
	rm -rf build

-include $(OBJECTS:.o=.d)
