/* The scan of bytecode, on sound dumps. The input chooses the statements of a program, which Lua
 * compiles, and the scan must find just the globals and the modules that the program names. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/bytecode.h"
#include "fuzz.h"

/* Names from LONG_NAMES on are not short strings to Lua, and so are loaded into a register. */
enum { NAMES = 32, LONG_NAMES = 16, DEEPEST = 6, MANY_CONSTANTS = 260 };
enum { READ, SET, REQUIRED, USES };
#define PADDING "_that_is_too_long_to_be_one_of_the_short_strings"

typedef struct {
  mw_reader choices;
  mw_buf source;
  uint32_t names[USES];
  unsigned depth;
  bool is_shadowed; /* by a local _ENV */
} program;

static lua_State *lua;

__attribute__((format(printf, 2, 3))) static void emit(program *p, const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  mw_put(&p->source, text, (size_t)vsnprintf(text, sizeof text, format, arguments));
  va_end(arguments);
}

static unsigned choose(program *p, unsigned count) {
  return p->depth > DEEPEST ? 0 : mw_get_byte(&p->choices) % count;
}

static void name(program *p, unsigned use) {
  unsigned number = choose(p, NAMES);
  emit(p, "g%u%s", number, number < LONG_NAMES ? "" : PADDING);
  if (!p->is_shadowed) p->names[use] |= 1U << number;
}

/* In a form, R is a global that is read, S one that is set, M a module, E an expression, B a block,
 * H a block that has its own _ENV, and K constants enough to crowd out the short instructions. */
static const char *const EXPRESSIONS[] = {"1",         "R",         "t",
                                          "t[k]",      "R.x",       "R[E]",
                                          "t[E]",      "R(E)",      "R:m(E)",
                                          "(E + E)",   "(E and E)", "{E, x = E}",
                                          "'text'",    "2.5",       "_ENV.R",
                                          "_ENV['R']", "(not R)",   "function(t) B end",
                                          "(E == E)",  "t.g0",      "function(t, k) B end"};
static const char *const STATEMENTS[] = {"",
                                         "S = E",
                                         "S, S = E, E",
                                         "t[E], S = E",
                                         "S, t[k] = t[k]",
                                         "R.x = E",
                                         "R[E] = E",
                                         "R(E)",
                                         "t = E",
                                         "function S() B end",
                                         "function R.f(t, k) B end",
                                         "if E then B else B end",
                                         "while E do B end",
                                         "for k = E, E do B end",
                                         "do local _ENV = t; H end",
                                         "do return E end",
                                         "require 'M'",
                                         "t = pcall(require, 'M')",
                                         "do local require = require; require 'M'; B end",
                                         "t = {K}"};

static void expand(program *p, const char *form);

static void block(program *p, bool is_shadowed) {
  bool outer = p->is_shadowed;
  p->is_shadowed = is_shadowed;
  for (unsigned i; (i = choose(p, COUNT_OF(STATEMENTS))) > 0; emit(p, ";\n"))
    expand(p, STATEMENTS[i]);
  p->is_shadowed = outer;
}

static void expand(program *p, const char *form) {
  p->depth++;
  for (; *form; form++) {
    if (strncmp(form, "_ENV", 4) == 0) {
      emit(p, "_ENV");
      form += 4;
    }
    switch (*form) {
    case 'R': name(p, READ); break;
    case 'S': name(p, SET); break;
    case 'M': name(p, REQUIRED); break;
    case 'E': expand(p, EXPRESSIONS[choose(p, COUNT_OF(EXPRESSIONS))]); break;
    case 'B': block(p, p->is_shadowed); break;
    case 'H': block(p, true); break;
    case 'K':
      for (int i = 0; i < MANY_CONSTANTS; i++) emit(p, "%d.5,", i);
      break;
    default: mw_put_byte(&p->source, (unsigned char)*form);
    }
  }
  p->depth--;
}

static void note(uint32_t *names, mw_slice found) {
  char text[sizeof PADDING + 4];
  mw_copy_text(text, sizeof text, found);
  if (*text == 'g') *names |= 1U << strtoul(text + 1, NULL, 10);
}

static void scan(const program *p, bool strips, mw_buf *essence) {
  mw_buf bytecode = {0}, globals = {0}, required = {0};
  uint32_t found[USES] = {0};
  compile(lua, mw_buf_slice(&p->source), strips, &bytecode);
  CHECK(mw_bytecode_globals(mw_buf_slice(&bytecode), 0, &globals));
  CHECK(mw_bytecode_essence(mw_buf_slice(&bytecode), essence, &required));
  for (mw_reader in = mw_read(mw_buf_slice(&globals)); mw_left(&in) > 0;) {
    mw_slice global = mw_get_slice(&in);
    note(&found[mw_get_byte(&in) ? SET : READ], global);
  }
  for (mw_reader in = mw_read(mw_buf_slice(&required)); mw_left(&in) > 0;)
    note(&found[REQUIRED], mw_get_slice(&in));
  /* Only debug information tells which local is `require`. */
  uint32_t missed = strips ? 0 : p->names[REQUIRED] & ~found[REQUIRED];
  if (found[READ] != p->names[READ] || found[SET] != p->names[SET] || missed)
    printf("%.*s\n", (int)p->source.size, (const char *)p->source.data);
  CHECK(found[READ] == p->names[READ]);
  CHECK(found[SET] == p->names[SET]);
  CHECK(!missed);
  mw_buf_free(&bytecode);
  mw_buf_free(&globals);
  mw_buf_free(&required);
}

static void run(mw_slice input) {
  enum { MOST_CHOICES = 200 };
  program p = {.choices = mw_read(input)};
  if (input.size > MOST_CHOICES) p.choices.end = input.data + MOST_CHOICES;
  expand(&p, "local t, k = ...; B");
  mw_buf essence = {0}, stripped = {0};
  scan(&p, false, &essence);
  scan(&p, true, &stripped);
  CHECK(mw_slice_equals(mw_buf_slice(&essence), mw_buf_slice(&stripped)));
  if (p.names[READ] >> LONG_NAMES) reach("long name read");
  if (p.names[SET] >> LONG_NAMES) reach("long name set");
  if (p.names[REQUIRED]) reach("required");
  mw_buf_free(&essence);
  mw_buf_free(&stripped);
  mw_buf_free(&p.source);
}

static void prepare(void) {
  lua = open_lua();
  add_random_seeds(40, 80);
}

const target GLOBALS = {"globals", prepare, run, 500,
                        (const char *[]){"long name read", "long name set", "required", NULL}};
