/* The layout is that of ldump.c and lopcodes.h, and is the same in all 5.4 releases. */
#include "codec/bytecode.h"

#include <lua.h>

enum {
  OP_MOVE = 0,
  OP_LOADK = 3,
  OP_LOADKX = 4,
  OP_GETUPVAL = 9,
  OP_GETTABUP = 11,
  OP_GETTABLE = 12,
  OP_SETTABUP = 15
};
enum { INTEGER = 3, FLOAT = 19, SHORT_STRING = 4, LONG_STRING = 20 };
enum { NO_ENVIRONMENT = 256, INSTRUCTION_BYTES = 4 };
enum { HEADER_BYTES = 15 + sizeof(lua_Integer) + sizeof(lua_Number) };

/* Groups of seven bits, highest first, with the top bit set on the last. */
static size_t get_size(mw_reader *in) {
  size_t size = 0;
  unsigned byte;
  do {
    byte = mw_get_byte(in);
    size = size << 7 | (byte & 0x7f);
  } while (byte < 0x80 && !in->failed);
  return size;
}

static mw_slice get_string(mw_reader *in) {
  size_t size = get_size(in);
  return mw_get(in, size > 0 ? size - 1 : 0);
}

/* Appends an mw_slice for each constant, with no data for those that are not strings. */
static void read_constants(mw_reader *in, mw_buf *strings) {
  for (size_t count = get_size(in); count > 0 && !in->failed; count--) {
    unsigned type = mw_get_byte(in);
    mw_slice text = {NULL, 0};
    if (type == SHORT_STRING || type == LONG_STRING) text = get_string(in);
    if (type == INTEGER) mw_get(in, sizeof(lua_Integer));
    if (type == FLOAT) mw_get(in, sizeof(lua_Number));
    mw_put(strings, &text, sizeof text);
  }
}

static uint32_t instruction(mw_slice code, size_t at) {
  uint32_t word = 0;
  if ((at + 1) * sizeof word <= code.size) memcpy(&word, code.data + at * sizeof word, sizeof word);
  return word;
}

/* The constant that names the global which this instruction reaches for, or SIZE_MAX. A long name,
 * or one past the 255th constant, is loaded into a register just after the environment is. */
static size_t global_at(mw_slice code, size_t at, unsigned environment) {
  uint32_t word = instruction(code, at), next = instruction(code, at + 1);
  unsigned op = word & 0x7f, a = word >> 7 & 0xff, b = word >> 16 & 0xff;
  if (op == OP_GETTABUP && b == environment) return word >> 24;
  if (op == OP_SETTABUP && a == environment) return b;
  if (op != OP_GETUPVAL || b != environment) return SIZE_MAX;
  if ((next & 0x7f) == OP_LOADK) return next >> 15;
  return (next & 0x7f) == OP_LOADKX ? instruction(code, at + 2) >> 7 : SIZE_MAX;
}

/* For an instruction that reaches for a global. A name in a register is read at once, or else it is
 * assigned to later; the value to assign may itself be read from some other table. */
static bool assigns(mw_slice code, size_t at) {
  uint32_t word = instruction(code, at);
  unsigned op = word & 0x7f;
  if (op != OP_GETUPVAL) return op == OP_SETTABUP;
  size_t after_name = at + ((instruction(code, at + 1) & 0x7f) == OP_LOADK ? 2 : 3);
  uint32_t use = instruction(code, after_name);
  return (use & 0x7f) != OP_GETTABLE || (use >> 16 & 0xff) != (word >> 7 & 0xff);
}

static void find_names(mw_slice code, const mw_buf *constants, unsigned environment,
                       mw_buf *names) {
  const mw_slice *strings = (const mw_slice *)(void *)constants->data;
  for (size_t at = 0; at < code.size / INSTRUCTION_BYTES; at++) {
    size_t k = global_at(code, at, environment);
    if (k >= constants->size / sizeof *strings || !strings[k].data) continue;
    mw_put_slice(names, strings[k]);
    mw_put_byte(names, assigns(code, at));
  }
  names->failed |= constants->failed;
}

/* Which of a function's upvalues is the one that its parent has as `outer`. */
static unsigned read_upvalues(mw_reader *in, unsigned outer) {
  unsigned found = NO_ENVIRONMENT;
  size_t count = get_size(in);
  for (unsigned i = 0; i < count && !in->failed; i++) {
    unsigned is_local = mw_get_byte(in), index = mw_get_byte(in);
    mw_get_byte(in);
    if (!is_local && index == outer) found = i;
  }
  return found;
}

static bool is_require(mw_slice name) {
  return name.size == 7 && memcmp(name.data, "require", 7) == 0;
}

/* A function's variables that are called `require`. */
typedef struct {
  bool is_local;
  size_t upvalue;
} alias;

static alias read_debug(mw_reader *in) {
  alias found = {false, SIZE_MAX};
  mw_get(in, get_size(in));
  for (size_t lines = 2 * get_size(in); lines > 0 && !in->failed; lines--) get_size(in);
  for (size_t locals = get_size(in); locals > 0 && !in->failed; locals--) {
    found.is_local |= is_require(get_string(in));
    get_size(in);
    get_size(in);
  }
  for (size_t i = 0, count = get_size(in); i < count && !in->failed; i++)
    if (is_require(get_string(in))) found.upvalue = i;
  return found;
}

static mw_slice constant(const mw_buf *constants, size_t k) {
  return k < constants->size / sizeof(mw_slice) ? ((const mw_slice *)(void *)constants->data)[k]
                                                : (mw_slice){NULL, 0};
}

/* In `require "m"` and `pcall(require, "m")` alike, the name is loaded just after the function.
 * Past the 255th constant, the function is fetched in three steps. */
static void find_required(mw_slice code, const mw_buf *constants, alias require, mw_buf *required) {
  for (size_t at = 0; at < code.size / INSTRUCTION_BYTES; at++) {
    uint32_t word = instruction(code, at);
    unsigned op = word & 0x7f;
    bool is_far = op == OP_LOADK && is_require(constant(constants, word >> 15));
    bool fetches = is_far || (op == OP_GETTABUP && is_require(constant(constants, word >> 24))) ||
                   (op == OP_GETUPVAL && (word >> 16 & 0xff) == require.upvalue) ||
                   (op == OP_MOVE && require.is_local);
    uint32_t next = instruction(code, at + (is_far ? 2 : 1));
    mw_slice name = constant(constants, (next & 0x7f) == OP_LOADK ? next >> 15 : SIZE_MAX);
    if (fetches && name.data) mw_put_slice(required, name);
  }
  required->failed |= constants->failed;
}

/* Either the first is wanted, or the other two. */
typedef struct {
  mw_buf *globals, *essence, *required;
} findings;

/* Recurses as deep as functions nest, which Lua's compiler limits to 200. */
static void read_function(mw_reader *in, unsigned environment, bool is_inner, const findings *to) {
  get_string(in);
  get_size(in);
  get_size(in);
  const uint8_t *start = in->at;
  mw_get(in, 3);
  mw_slice code = mw_get(in, get_size(in) * INSTRUCTION_BYTES);
  mw_buf constants = {0};
  read_constants(in, &constants);
  if (to->essence) mw_put(to->essence, start, (size_t)(in->at - start));
  start = in->at;
  unsigned inherited = read_upvalues(in, environment);
  if (is_inner) environment = inherited;
  /* The outermost function's upvalues lie wherever the code around it has put them. */
  if (!is_inner) start = in->at;
  size_t inner = get_size(in);
  if (to->globals) find_names(code, &constants, environment, to->globals);
  if (to->essence) mw_put(to->essence, start, (size_t)(in->at - start));
  for (; inner > 0 && !in->failed; inner--) read_function(in, environment, true, to);
  alias require = read_debug(in);
  if (to->required) find_required(code, &constants, require, to->required);
  mw_buf_free(&constants);
}

static bool read_chunk(mw_slice bytecode, unsigned environment, const findings *to) {
  mw_reader in = mw_read(bytecode);
  mw_get(&in, HEADER_BYTES + 1);
  read_function(&in, environment, false, to);
  return !in.failed && mw_left(&in) == 0;
}

bool mw_bytecode_globals(mw_slice bytecode, unsigned environment, mw_buf *names) {
  return read_chunk(bytecode, environment, &(findings){.globals = names});
}

bool mw_bytecode_essence(mw_slice bytecode, mw_buf *essence, mw_buf *required) {
  return read_chunk(bytecode, NO_ENVIRONMENT, &(findings){NULL, essence, required});
}
