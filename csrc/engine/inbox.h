/* The orders that a worker has received and not yet taken. */
#ifndef MW_ENGINE_INBOX_H
#define MW_ENGINE_INBOX_H

#include "base/list.h"
#include "engine/protocol.h"

typedef struct {
  mw_list packets;
  size_t spans;    /* that wait, apart from the recalled ones */
  size_t recalled; /* spans at the front that are to be passed over */
  uint32_t last_ticket;
} mw_inbox;

void mw_inbox_init(mw_inbox *inbox);
void mw_inbox_free(mw_inbox *inbox);
/* Copies whole messages. False when memory runs out. */
bool mw_inbox_add(mw_inbox *inbox, mw_slice messages);
/* The body lasts until the next call. False if the inbox is empty. */
bool mw_inbox_take(mw_inbox *inbox, mw_message *type, mw_reader *body);
/* Gives up all waiting spans, and tells where the first began. False if there is none. */
bool mw_inbox_recall(mw_inbox *inbox, uint32_t *ticket, unsigned *first);

#endif
