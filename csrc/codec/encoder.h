/* The encoder's insides, shared by its files. Indices are absolute. */
#ifndef MW_CODEC_ENCODER_H
#define MW_CODEC_ENCODER_H

#include "codec/codec.h"
#include "codec/plain.h"

typedef struct {
  lua_State *L;
  mw_codec *codec;
  const mw_manner *manner;
  mw_parcel *parcel; /* for the needs */
  mw_parcel *walk;   /* for what has been seen */
  mw_buf *out;
  size_t start;       /* of this message in `out` */
  int objects, known; /* tables on the stack: each object by its id, and MW_KNOWN */
  uint32_t count;     /* of objects */
  uint32_t parent;    /* whose body is being written, or 0 */
  int root;           /* which of the values the present one was reached from */
  uint32_t environments;
  int depth;   /* of REBUILT messages around this one */
  int nesting; /* of tables whose bodies are being written in place */
  bool surveyed;
  bool stale; /* something that was written by value has since proved to be named, or a class */
} mw_encoder;

/* encode.c */
void mw_encode_value(mw_encoder *e, int index);
/* Returns whether it is a string that begins with two underscores. */
bool mw_encode_key(mw_encoder *e, int index);
void mw_note_reading(const mw_encoder *e, int holder, int key, int value);
/* Appends the values as a message inside the present one. */
void mw_encode_inner(mw_encoder *e, int first, int count);
/* Raises an error if `more` bytes would take the message past its limit. */
void mw_check_room(const mw_encoder *e, size_t more);
/* Raises an error that gives the path to the value. */
void mw_refuse(mw_encoder *e, int index, const char *why);

/* encode_body.c */
/* Returns how many keys were outside its array. */
size_t mw_encode_table(mw_encoder *e, int table, size_t length);
void mw_encode_function(mw_encoder *e, int function, uint32_t id);

/* encode_name.c */
/* Has the modules surveyed if they have changed, once for each message. Returns whether it did. */
bool mw_survey(mw_encoder *e);
/* Writes a value that is named, or that a hook must take apart. */
void mw_encode_rebuilt(mw_encoder *e, int index);

#endif
