/* The codec's format. Numbers are varints unless a width is given, and little-endian.
 *
 *   message  = count value* body*
 *   value    = NIL | FALSE | TRUE | NULL | INTEGER zigzag | FLOAT f64 | STRING slice | SEEN id
 *            | object | (WATCH | RELY) module:slice (value value)* END value
 *   object   = KEPT slice | NESTED sizes table | TABLE sizes | CLASS identity:u64 sizes
 *            | FUNCTION value | LINKED_FUNCTION need | SHARE need | REBUILT message:slice
 *   sizes    = the array's length, then as a byte how many bits the count of other keys has,
 *              with the top bit set if a SEEN refers to this table
 *   body     = table | function
 *   table    = (value | FLOATS count:u8 f64* | INTEGERS count:u8 zigzag*)* END
 *              (key:value value)* END metatable:value
 *   function = for each upvalue: value | JOIN id upvalue | GLOBALS environment (value value)* END
 *
 * Objects are numbered from 1 as they appear. A NESTED table has its body in place, which is the
 * faster way. Past a small depth a table appears empty, as a class or function always does, and the
 * bodies follow in the same order, so neither side recurses far however deep the value is.
 *
 * A function's code is a checksum of 8 bytes and then its bytecode. A linked message refers to
 * code and shared values by their position among its needs; any other holds all that it needs.
 * REBUILT holds what the `reduce` hook made of a value, for the `rebuild` hook. WATCH gives the
 * plain fields of a module, for the receiver to compare with its own. RELY does so for a task's
 * own task, which is refused where they differ. */
#ifndef MW_CODEC_FORMAT_H
#define MW_CODEC_FORMAT_H

#include <stdint.h>

typedef enum {
  TAG_NIL,
  TAG_FALSE,
  TAG_TRUE,
  TAG_INTEGER,
  TAG_FLOAT,
  TAG_STRING,
  TAG_NULL,
  TAG_SEEN,
  TAG_KEPT,
  TAG_TABLE,
  TAG_CLASS,
  TAG_FUNCTION,
  TAG_LINKED_FUNCTION,
  TAG_SHARE,
  TAG_REBUILT,
  TAG_WATCH,
  TAG_END,
  TAG_FLOATS,
  TAG_INTEGERS,
  TAG_JOIN,
  TAG_GLOBALS,
  TAG_NESTED,
  TAG_RELY
} mw_tag;

enum {
  MW_CHECKSUM_BYTES = 8,
  MW_DEEPEST_REBUILT = 64,
  MW_DEEPEST_NESTED = 8,
  MW_IS_SEEN_AGAIN = 0x80
};

static inline uint64_t mw_zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t mw_unzigzag(uint64_t value) {
  return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

#endif
