/* A circular doubly linked list whose links live inside its members. */
#ifndef MW_BASE_LIST_H
#define MW_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct mw_list {
  struct mw_list *next, *prev;
} mw_list;

/* The struct that holds `pointer` as its `field`. */
#define MW_OWNER(pointer, type, field) ((type *)(void *)((char *)(pointer)-offsetof(type, field)))

/* Visits each member as `name`. The body may remove that member, but no other. */
#define MW_EACH(name, list, type, field)                                                           \
  for (type *name = mw_list_member(list, (list)->next, offsetof(type, field)), *name##_next;       \
       name &&                                                                                     \
       (name##_next = mw_list_member(list, name->field.next, offsetof(type, field)), true);        \
       name = name##_next)

/* The first or last member, or NULL. */
#define MW_FIRST(list, type, field)                                                                \
  ((type *)mw_list_member(list, (list)->next, offsetof(type, field)))
#define MW_LAST(list, type, field)                                                                 \
  ((type *)mw_list_member(list, (list)->prev, offsetof(type, field)))

static inline void *mw_list_member(const mw_list *list, mw_list *link, size_t offset) {
  return link == list ? NULL : (char *)link - offset;
}

static inline void mw_list_init(mw_list *list) { list->next = list->prev = list; }

static inline bool mw_list_empty(const mw_list *list) { return list->next == list; }

/* Puts `link` before `place`; with the list itself as the place, at its end. */
static inline void mw_list_add(mw_list *place, mw_list *link) {
  link->next = place;
  link->prev = place->prev;
  place->prev->next = link; /* NOLINT(clang-analyzer-core.NullDereference): a ring has no end */
  place->prev = link;
}

/* Leaves the link as an empty list, so removing twice is harmless. */
static inline void mw_list_remove(mw_list *link) {
  link->prev->next = link->next;
  link->next->prev = link->prev;
  mw_list_init(link);
}

#endif
