/* A station's record of the results that its master may not have stored yet, and of the bounds that
 * they may rest on. If the master is restarted, they go to the new one. */
#ifndef MW_STATION_LEDGER_H
#define MW_STATION_LEDGER_H

#include "base/fifo.h"
#include "base/map.h"

/* The keys of one slot's spans, oldest first: the body of each MW_KEYS, as a slice. */
typedef mw_fifo mw_tickets;

/* All zeros is empty. */
typedef struct {
  uint64_t run, life; /* of the master */
  mw_fifo results;    /* position:u64 key:16 slice */
  mw_map bounds;
  bool has_gap; /* memory ran out for a bound, so that no result can be vouched for */
} mw_ledger;

void mw_ledger_note_keys(mw_tickets *tickets, mw_slice keys);
void mw_ledger_note_bound(mw_ledger *ledger, mw_reader order);
/* Notes a slot's messages, which end at this position in the stream to the master. */
void mw_ledger_note_reports(mw_ledger *ledger, mw_tickets *tickets, mw_slice messages,
                            uint64_t position);
/* The master has acknowledged the stream up to here. */
void mw_ledger_confirm(mw_ledger *ledger, uint64_t position);
/* Appends an MW_SALVAGE if there is anything to save, and empties the ledger. */
void mw_ledger_close(mw_ledger *ledger, mw_buf *out);

#endif
