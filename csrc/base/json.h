/* Adding to the JSON object or array that a buffer ends in. The locale has no say in it. */
#ifndef MW_BASE_JSON_H
#define MW_BASE_JSON_H

#include "base/bytes.h"

static inline void mw_json_begin(mw_buf *out) { mw_put_byte(out, '{'); }
/* Adds all that lies within another object or array, which may be empty. */
void mw_json_members(mw_buf *out, mw_slice whole);
/* After these two the caller adds the value. */
void mw_json_item(mw_buf *out);
void mw_json_key(mw_buf *out, const char *key);
/* Adds nothing for an empty text. A byte that is not UTF-8 is read as Latin-1. */
void mw_json_text(mw_buf *out, const char *key, mw_slice text);
void mw_json_count(mw_buf *out, const char *key, uint64_t count);
/* To six decimals, or nine if it is small. What is negative or not finite is null. */
void mw_json_number(mw_buf *out, const char *key, double number);

#endif
