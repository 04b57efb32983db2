#include "engine/inbox.h"

#include <stdlib.h>

#include "base/memory.h"

typedef struct {
  mw_list link;
  mw_reader unread;
  uint8_t bytes[];
} packet;

void mw_inbox_init(mw_inbox *inbox) {
  *inbox = (mw_inbox){0};
  mw_list_init(&inbox->packets);
}

void mw_inbox_free(mw_inbox *inbox) {
  MW_EACH(each, &inbox->packets, packet, link) free(each);
  mw_inbox_init(inbox);
}

bool mw_inbox_add(mw_inbox *inbox, mw_slice messages) {
  if (messages.size == 0) return true;
  packet *copy = mw_malloc(sizeof *copy + messages.size);
  if (!copy) return false;
  memcpy(copy->bytes, messages.data, messages.size);
  copy->unread = mw_read((mw_slice){copy->bytes, messages.size});
  mw_list_add(&inbox->packets, &copy->link);
  for (mw_reader in = copy->unread, body; mw_left(&in) > 0;) {
    if (mw_message_read(&in, &body) != MW_SPAN) continue;
    inbox->spans++;
    inbox->last_ticket = (uint32_t)mw_get_varint(&body);
  }
  return true;
}

bool mw_inbox_take(mw_inbox *inbox, mw_message *type, mw_reader *body) {
  MW_EACH(oldest, &inbox->packets, packet, link) {
    while (mw_left(&oldest->unread) > 0) {
      *type = mw_message_read(&oldest->unread, body);
      if (*type != MW_SPAN) return true;
      if (inbox->recalled == 0) {
        inbox->spans--;
        return true;
      }
      inbox->recalled--;
    }
    mw_list_remove(&oldest->link);
    free(oldest);
  }
  return false;
}

bool mw_inbox_recall(mw_inbox *inbox, uint32_t *ticket, unsigned *first) {
  size_t passed = inbox->recalled;
  inbox->recalled += inbox->spans;
  inbox->spans = 0;
  MW_EACH(each, &inbox->packets, packet, link) {
    for (mw_reader in = each->unread, body; mw_left(&in) > 0;) {
      if (mw_message_read(&in, &body) != MW_SPAN || passed-- > 0) continue;
      *ticket = (uint32_t)mw_get_varint(&body);
      *first = (unsigned)mw_get_varint(&body);
      return true;
    }
  }
  return false;
}
