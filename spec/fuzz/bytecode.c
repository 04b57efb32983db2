/* The scan of bytecode, on damaged dumps. None of them is ever loaded.
 *
 *   input = environment:u8 bytecode */
#include "codec/bytecode.h"

#include "fuzz.h"

static void check_names(mw_slice bytecode, const mw_buf *names, bool has_flags) {
  mw_reader in = mw_read(mw_buf_slice(names));
  while (mw_left(&in) > 0) {
    CHECK(contains(bytecode, mw_get_slice(&in)));
    if (has_flags) CHECK(mw_get_byte(&in) <= 1);
  }
  CHECK(!in.failed && !names->failed);
}

static void run(mw_slice input) {
  mw_reader in = mw_read(input);
  unsigned environment = mw_get_byte(&in);
  mw_slice bytecode = mw_get_rest(&in);
  mw_buf globals = {0}, essence = {0}, required = {0};
  bool is_understood = mw_bytecode_globals(bytecode, environment, &globals);
  CHECK(mw_bytecode_essence(bytecode, &essence, &required) == is_understood);
  CHECK(essence.size <= bytecode.size);
  check_names(bytecode, &globals, true);
  check_names(bytecode, &required, false);
  reach(is_understood ? "understood" : "refused");
  if (globals.size > 0) reach("globals");
  if (required.size > 0) reach("required");
  if (is_understood)
    CHECK(!mw_bytecode_globals((mw_slice){bytecode.data, bytecode.size - 1}, 0, &globals));
  mw_buf_free(&globals);
  mw_buf_free(&essence);
  mw_buf_free(&required);
}

static void prepare(void) {
  static const char *const sources[] = {
      "return",
      "count = count + 1.5; return 1 << 40, 'text', nil, true",
      "local m = require 'm'; return function() return pcall(require, 'n'), m, other end",
      "local require = require; require 'a'; return function() return require 'b' end",
      "a_name_that_is_too_long_to_be_a_short_string = a_name_that_is_too_long_to_be_a_short_string",
      "for i = 1, 3 do local function f() return function() return i, x end end f() end"};
  lua_State *L = open_lua();
  mw_buf input = {0};
  for (size_t i = 0; i < 2 * COUNT_OF(sources); i++) {
    input.size = 0;
    mw_put_byte(&input, 0);
    compile(L, mw_text(sources[i / 2]), i % 2, &input);
    add_seed(mw_buf_slice(&input));
  }
  mw_buf_free(&input);
  lua_close(L);
}

const target BYTECODE = {"bytecode", prepare, run, 20000,
                         (const char *[]){"understood", "refused", "globals", "required", NULL}};
