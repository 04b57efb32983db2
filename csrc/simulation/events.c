/* The virtual clock's agenda, and the time that messages take. */
#include "simulation/inside.h"

static bool happens_before(const mw_node *a, const mw_node *b) {
  const sim_event *x = MW_OWNER(a, sim_event, node), *y = MW_OWNER(b, sim_event, node);
  return x->at != y->at ? x->at < y->at : x->number < y->number;
}

sim_event *mw_sim_event(mw_simulation *sim, sim_type type, sim_slot *slot) {
  sim_event *event = mw_slab_take(&sim->slab);
  if (event)
    *event = (sim_event){.type = type, .slot = slot, .id = slot->id};
  else
    sim->trouble = MW_PHASE_NO_MEMORY;
  return event;
}

void mw_sim_post(mw_simulation *sim, sim_event *event, double at) {
  if (!event) return;
  event->at = at;
  event->number = ++sim->event_count;
  mw_heap_push(&sim->events, &event->node, happens_before);
}

sim_event *mw_sim_next(mw_simulation *sim, double until) {
  sim_event *event = sim->events.top ? MW_OWNER(sim->events.top, sim_event, node) : NULL;
  if (!event || event->at > until) return NULL;
  mw_heap_remove(&sim->events, &event->node, happens_before);
  return event;
}

void mw_sim_clear(mw_simulation *sim, mw_list *events) {
  MW_EACH(event, events, sim_event, link) mw_slab_give(&sim->slab, event);
  mw_list_init(events);
}

double mw_sim_cross(mw_simulation *sim, const sim_host *host, double *free_at, double at,
                    double bytes) {
  double bandwidth = host->facts.bandwidth;
  sim->result.bytes += bytes;
  *free_at = fmax(*free_at, at) + (bandwidth > 0 ? bytes / bandwidth : 0);
  return *free_at + host->facts.latency;
}
