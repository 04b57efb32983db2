#include "engine/portrait.h"

#include <math.h>

#include "base/json.h"
#include "engine/labels.h"

enum { MOST_WORKERS = 10000, LONGEST_MESSAGE = 1000 };

static void put_task(const mw_master *m, const mw_peer *p, mw_buf *out) {
  double since;
  mw_tasks tasks = mw_sched_front(m->sched, p->id, &since);
  const mw_docket *visit = MW_FIRST(&p->dealings.visits, mw_docket, in_host);
  if (!tasks.job && visit) {
    tasks = (mw_tasks){&visit->call->job, 0, 1, 1};
    since = visit->sent_at;
  }
  if (!tasks.job) return;
  mw_json_key(out, "task");
  mw_json_begin(out);
  mw_label_tasks(out, tasks);
  mw_json_count(out, "attempt", options_of(call_of(tasks.job))->attempts + tasks.attempt);
  mw_json_number(out, "seconds", fmax(mw_clock() - since, 0));
  mw_put_byte(out, '}');
}

static void put_worker(const mw_master *m, const mw_peer *p, mw_buf *out) {
  mw_worker_state state = mw_sched_worker_state(m->sched, p->id);
  if (state == MW_IDLE && p->dealings.visit_count > 0) state = MW_BUSY;
  mw_json_item(out);
  mw_json_begin(out);
  mw_json_count(out, "id", p->id);
  mw_json_text(out, "state", mw_text(mw_worker_word(state, p->fate == RETIRE)));
  mw_label_worker(out, m, p);
  mw_json_count(out, "done", p->done);
  put_task(m, p, out);
  mw_put_byte(out, '}');
}

void mw_portray(mw_master *m, mw_buf *out) {
  mw_json_key(out, "stats");
  mw_json_begin(out);
  mw_label_stats(out, m);
  mw_put_byte(out, '}');
  mw_json_key(out, "workers");
  mw_put_byte(out, '[');
  size_t count = 0;
  MW_EACH(p, &m->peers, mw_peer, link) {
    if (count++ < MOST_WORKERS) put_worker(m, p, out);
  }
  mw_put_byte(out, ']');
}

void mw_obituaries_add(mw_obituaries *list, const mw_master *m, mw_tasks tasks,
                       const mw_failure *record) {
  if (record->is_inherited) return;
  size_t place = list->count++ % MW_OBITUARIES;
  mw_buf *out = &list->members[place];
  list->times[place] = m->now;
  mw_buf_reset(out);
  mw_json_begin(out);
  mw_label_failure(out, m, tasks, record, LONGEST_MESSAGE);
}

void mw_obituaries_free(mw_obituaries *list) {
  for (size_t i = 0; i < MW_OBITUARIES; i++) mw_buf_free(&list->members[i]);
}

void mw_portray_failures(const mw_obituaries *list, double now, mw_buf *out) {
  mw_json_key(out, "failures");
  mw_put_byte(out, '[');
  for (size_t back = 1; back <= MW_OBITUARIES && back <= list->count; back++) {
    size_t place = (list->count - back) % MW_OBITUARIES;
    if (list->members[place].failed) continue;
    mw_json_item(out);
    mw_put(out, list->members[place].data, list->members[place].size);
    mw_json_number(out, "seconds_ago", now - list->times[place]);
    mw_put_byte(out, '}');
  }
  mw_put_byte(out, ']');
}
