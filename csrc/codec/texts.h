/* Reading strings out of a message, with no Lua. */
#ifndef MW_CODEC_TEXTS_H
#define MW_CODEC_TEXTS_H

#include "base/bytes.h"
#include "codec/format.h"

static inline mw_slice mw_kept_text(mw_slice message, uint64_t number) {
  mw_reader in = mw_read(message);
  for (uint64_t left = mw_get_varint(&in); left > 0 && !in.failed; left--) {
    unsigned tag = mw_get_byte(&in);
    mw_slice text = tag == TAG_STRING || tag == TAG_KEPT ? mw_get_slice(&in) : mw_text("");
    if (tag == TAG_KEPT && --number == 0) return text;
    if (tag == TAG_SEEN) mw_get_varint(&in);
  }
  return mw_text("");
}

/* The value at this position, from 1, in a message of strings, booleans and nils. Empty unless it
 * is a string. */
static inline mw_slice mw_text_in(mw_slice message, unsigned position) {
  mw_reader in = mw_read(message);
  mw_slice text = mw_text("");
  if (mw_get_varint(&in) < position) return text;
  for (; position > 0; position--) {
    unsigned tag = mw_get_byte(&in);
    text = tag == TAG_STRING || tag == TAG_KEPT ? mw_get_slice(&in)
           : tag == TAG_SEEN                    ? mw_kept_text(message, mw_get_varint(&in))
                                                : mw_text("");
  }
  return text;
}

#endif
