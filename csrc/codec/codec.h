/* Lua values to bytes and back. All functions here may raise a Lua error.
 * What travels by name, and how a refusal is worded, is left to hooks written in Lua. */
#ifndef MW_CODEC_CODEC_H
#define MW_CODEC_CODEC_H

#include <lauxlib.h>
#include <lua.h>

#include "base/blob.h"
#include "base/map.h"

typedef enum {
  /* Seen by Lua. */
  MW_HOOKS,
  MW_KNOWN,    /* table or function: true or a message if named; a class's identity; its code */
  MW_WATCHED,  /* named value: the name of its module, if that may have been changed */
  MW_REDUCED,  /* metatable: true if its instances go through the `reduce` hook */
  MW_STANDARD, /* name: the value that every Lua state has in this global */
  MW_RESIDENT, /* name: the value that a task, and not its caller, put in this global */
  MW_UNSHARED, /* name: the value of a resident global that other workers lack */
  MW_PRISTINE, /* module: its plain fields, before any task could change them */
  /* Private. */
  MW_CLASSES,     /* identity: class */
  MW_UNFINISHED,  /* class: true until a message that fills it has been decoded to its end */
  MW_STRANGERS,   /* a list of the classes that have come, while `recognizes` is set */
  MW_CODES,       /* bytecode: its handle */
  MW_RECENT,      /* bytecode: a handle that keeps its blob */
  MW_HANDLES,     /* blob's id: its handle */
  MW_ENVIRONMENT, /* the metatable of a function's own globals */
  MW_SPARE_PARCELS,
  MW_TABLE_COUNT
} mw_table;

/* One for each Lua state. */
typedef struct {
  int tables[MW_TABLE_COUNT]; /* references in the registry */
  uint64_t first_class, classes_made;
  uint64_t modules; /* a fingerprint of package.loaded when it was last surveyed */
  size_t recent_bytes;
  int spare_parcels;
  bool recognizes; /* messages may come from an earlier run */
} mw_codec;

/* Puts the tables that Lua sees into the table on top of the stack. */
void mw_codec_open(lua_State *L, mw_codec *codec);

static inline void mw_push_table(lua_State *L, const mw_codec *codec, mw_table table) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, codec->tables[table]);
}
/* Pushes table[key], where the key is at `index`, and returns its type. */
int mw_look_up(lua_State *L, const mw_codec *codec, mw_table table, int index);
void mw_push_hook(lua_State *L, const mw_codec *codec, const char *name);
void mw_push_weak_table(lua_State *L, const char *mode);
_Noreturn void mw_out_of_memory(lua_State *L);
/* As luaL_checkstack, which cannot tell the two causes apart either, and names only one. */
static inline void mw_need_stack(lua_State *L, int slots, const char *what) {
  if (!lua_checkstack(L, slots)) luaL_error(L, "stack overflow, or not enough memory (%s)", what);
}
/* Has the loaded modules surveyed if they have changed. Returns whether it did. */
bool mw_survey_modules(lua_State *L, mw_codec *codec);
/* Makes the identities of strangers mean our own classes, where the hook finds them the same.
 * Returns whether there were any. */
bool mw_recognize_classes(lua_State *L, const mw_codec *codec);
/* Gives the table at this absolute index an identity unless it is known. Returns whether it did. */
bool mw_make_class(lua_State *L, mw_codec *codec, int index);

/* A handle is a userdata that keeps a blob. Users see one as a shared value. */
#define MW_HANDLE "mw.share"

typedef struct {
  mw_blob *blob;
  unsigned stamp; /* for its holder */
  bool decoded;   /* its first user value is the blob's value */
  bool has_foreign_class;
} mw_handle;

/* Whether the value on top is a handle with a blob. A finalizer can bring a function back whose
 * code's handle has already let go of it. */
static inline bool mw_is_live_handle(lua_State *L) {
  const mw_handle *handle = lua_type(L, -1) == LUA_TUSERDATA ? lua_touserdata(L, -1) : NULL;
  return handle && handle->blob;
}

/* Pushes a handle with no blob. */
mw_handle *mw_handle_new(lua_State *L);
/* Pushes the handle for this blob, which is the same one for as long as anybody holds it. */
mw_handle *mw_handle_for(lua_State *L, const mw_codec *codec, mw_blob *blob);
mw_handle *mw_handle_of_new_blob(lua_State *L, const mw_codec *codec, mw_slice bytes,
                                 mw_needs needs);

/* Memory for encoding and decoding, which a raised error cannot leak. Parcels are reused. */
typedef struct {
  mw_buf bytes;
  mw_buf needs; /* blobs, which it keeps */
  mw_map need_numbers;
  mw_blob *kept; /* one more, for its taker */
  mw_buf objects, extra;
  mw_map seen, upvalues;
  bool has_unread_parts; /* readings would not tell whether these bytes still hold */
} mw_parcel;

/* Pushes an empty one. */
mw_parcel *mw_parcel_take(lua_State *L, mw_codec *codec);
/* Removes the one at `index` from the stack, and keeps it for the next taker. */
void mw_parcel_return(lua_State *L, mw_codec *codec, int index);
/* Pushes the empty table that belongs to the parcel on top, for anchoring objects. */
void mw_parcel_push_anchors(lua_State *L);
/* Empties the table on top, in which no more than 1 to `count` are set, and pops it. Its parcel
 * is below it. */
void mw_parcel_pop_anchors(lua_State *L, uint32_t count);
void mw_parcel_empty(mw_parcel *parcel);
/* The blob's position among the needs, to which it is added if it is new. */
size_t mw_parcel_need(lua_State *L, mw_parcel *parcel, mw_blob *blob);

typedef struct {
  const char *label; /* names a value in a refusal; its %d, if any, counts from `number` */
  lua_Integer number;
  size_t limit;
  int readings;     /* where on the stack they are kept, or 0 */
  bool linked;      /* code and shared values become needs */
  bool is_one_item; /* all the values have the same number */
  bool by_user;     /* a refusal blames the user's line; any table may be a new module */
  bool is_surveyed; /* but no module has been loaded since the last message */
  bool watchful;    /* the plain fields of modules go along */
  bool in_process;  /* this Lua state will decode it */
  bool departs;     /* or rather another worker of its pool, which has only what `init` set */
} mw_manner;

/* Appends `count` values from the stack, as one message. */
void mw_encode(lua_State *L, mw_codec *codec, mw_parcel *parcel, int first, int count,
               const mw_manner *manner);

typedef struct {
  mw_needs needs;
  bool refresh; /* a class that came before is brought up to date, instead of being kept as it is */
  /* Set by decoding. */
  bool has_objects, has_foreign_class, has_stranger;
} mw_arrival;

/* Pushes the message's values, and returns how many. */
int mw_decode(lua_State *L, mw_codec *codec, mw_slice message, mw_arrival *arrival);

#endif
