rockspec_format = "3.0"
package = "mwlua"
version = "scm-1"

-- The project has no public address. `luarocks make` builds the checkout and ignores this line;
-- for `luarocks install`, put the repository's absolute path in place of the dot.
source = { url = "git+file://." }

description = {
  summary = "Fault-tolerant master-worker computing for Lua 5.4",
  detailed = [[
Runs ordinary Lua functions in parallel on a pool of worker processes. When a worker dies or
freezes, its tasks run again elsewhere, and each result is accepted exactly once.]],
  license = "MIT",
}

supported_platforms = { "unix" }

dependencies = { "lua >= 5.4, < 5.5", "argparse", "luaexpat", "lua-cjson", "luafilesystem" }

external_dependencies = {
  NANOMSG = { header = "nanomsg/nn.h", library = "nanomsg" },
  SODIUM = { header = "sodium.h", library = "sodium" },
  ZSTD = { header = "zstd.h", library = "zstd" },
}

build = {
  type = "make",
  -- A folder of its own, made afresh, so that nothing from an earlier build is installed.
  build_target = "--always-make",
  variables = {
    BUILD = "build/luarocks",
    CFLAGS = "$(CFLAGS)",
    LIBFLAG = "$(LIBFLAG)",
    LUA_CFLAGS = "-I'$(LUA_INCDIR)'",
    DEPS_CFLAGS = "-I'$(NANOMSG_INCDIR)' -I'$(SODIUM_INCDIR)' -I'$(ZSTD_INCDIR)'",
    DEPS_LIBS = "-L'$(NANOMSG_LIBDIR)' -Wl,-rpath,'$(NANOMSG_LIBDIR)' -lnanomsg"
      .. " -L'$(SODIUM_LIBDIR)' -Wl,-rpath,'$(SODIUM_LIBDIR)' -lsodium"
      .. " -L'$(ZSTD_LIBDIR)' -Wl,-rpath,'$(ZSTD_LIBDIR)' -lzstd",
    DESTDIR = "",
    INST_LUADIR = "$(LUADIR)",
    INST_LIBDIR = "$(LIBDIR)",
    INST_BINDIR = "", -- LuaRocks installs the command itself, in a wrapper that sets the paths
  },
  install = { bin = { mw = "lua/bin/mw" } },
  copy_directories = { "docs", "examples" },
}
