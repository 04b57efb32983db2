#include "base/json.h"

#include <stdio.h>

static void put_text(mw_buf *out, const char *text) { mw_put(out, text, strlen(text)); }

void mw_json_item(mw_buf *out) {
  unsigned last = out->size > 0 ? out->data[out->size - 1] : '[';
  if (last != '{' && last != '[') put_text(out, ", ");
}

void mw_json_members(mw_buf *out, mw_slice whole) {
  if (whole.size <= 2) return;
  mw_json_item(out);
  mw_put(out, whole.data + 1, whole.size - 2);
}

void mw_json_key(mw_buf *out, const char *key) {
  mw_json_item(out);
  mw_put_byte(out, '"');
  put_text(out, key);
  put_text(out, "\": ");
}

/* Of the character that begins the bytes; 0 if it is cut short, overlong or no character. */
static size_t sequence_size(const uint8_t *at, size_t left) {
  static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*at < 0x80) return 1;
  size_t size = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
  if (size == 0 || size > left) return 0;
  uint32_t code = *at & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (at[i] & 0x3fU);
  }
  return code < LEAST[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : size;
}

static void put_escape(mw_buf *out, unsigned byte) {
  static const char SPECIAL[] = "\"\\\n\t", LETTERS[] = "\"\\nt";
  const char *special = byte ? strchr(SPECIAL, (int)byte) : NULL;
  char escape[8];
  if (special)
    snprintf(escape, sizeof escape, "\\%c", LETTERS[special - SPECIAL]);
  else
    snprintf(escape, sizeof escape, "\\u%04x", byte & 0xff);
  put_text(out, escape);
}

void mw_json_text(mw_buf *out, const char *key, mw_slice text) {
  if (text.size == 0) return;
  mw_json_key(out, key);
  mw_put_byte(out, '"');
  for (size_t at = 0; at < text.size;) {
    unsigned byte = text.data[at];
    size_t size = sequence_size(text.data + at, text.size - at);
    if (size == 0 || byte < ' ' || byte == 0x7f || byte == '"' || byte == '\\')
      put_escape(out, byte);
    else
      mw_put(out, text.data + at, size);
    at += size > 0 ? size : 1;
  }
  mw_put_byte(out, '"');
}

void mw_json_count(mw_buf *out, const char *key, uint64_t count) {
  char digits[24];
  snprintf(digits, sizeof digits, "%llu", (unsigned long long)count);
  mw_json_key(out, key);
  put_text(out, digits);
}

void mw_json_number(mw_buf *out, const char *key, double number) {
  char digits[48] = "null";
  if (number >= 0 && number < 9e12) {
    bool is_small = number < 0.001;
    unsigned long long scale = is_small ? 1000000000 : 1000000;
    unsigned long long units = (unsigned long long)(2 * number * (double)scale + 1) / 2;
    int size = snprintf(digits, sizeof digits, "%llu.%0*llu", units / scale, is_small ? 9 : 6,
                        units % scale);
    while (digits[size - 1] == '0' && digits[size - 2] != '.') digits[--size] = '\0';
  }
  mw_json_key(out, key);
  put_text(out, digits);
}
