#include "engine/labels.h"

#include "base/json.h"
#include "engine/origins.h"

void mw_label(mw_buf *out, mw_slice name, uint32_t site, uint64_t index) {
  mw_json_text(out, "name", name);
  mw_json_text(out, "at", mw_text(mw_origin_text(site)));
  if (index > 0) mw_json_count(out, "index", index);
}

void mw_label_tasks(mw_buf *out, mw_tasks tasks) {
  const mw_call *call = call_of(tasks.job);
  mw_label(out, mw_text(options_of(call)->name), call->site, index_of(tasks));
}

void mw_label_worker(mw_buf *out, const mw_master *m, const mw_peer *p) {
  uint32_t site = p->crew->host.site;
  mw_json_text(out, "host", mw_text(p->host));
  mw_json_count(out, "pid", (uint64_t)p->pid);
  if (site != MW_OWN_SITE) mw_json_text(out, "site", mw_text(mw_site_name(m, site)));
}

void mw_label_stats(mw_buf *out, mw_master *m) {
  mw_stats stats = mw_tally_stats(m);
  mw_figures figures = mw_figures_of(&stats);
  for (const mw_figure *each = figures.list; each->name; each++) {
    if (each->is_count)
      mw_json_count(out, each->name, each->count);
    else
      mw_json_number(out, each->name, each->number);
  }
}

static mw_slice shortened(mw_slice text, size_t longest) {
  if (text.size <= longest) return text;
  text.size = longest;
  for (int i = 0; i < 3 && (text.data[text.size] & 0xc0) == 0x80; i++) text.size--;
  return text;
}

void mw_label_failure(mw_buf *out, const mw_master *m, mw_tasks tasks, const mw_failure *record,
                      size_t longest) {
  mw_slice (*text_in)(mw_slice, unsigned) = m->settings.text_in;
  mw_slice thrown = record->thrown, kind = text_in(thrown, MW_THROWN_KIND);
  mw_slice message = thrown.size > 0 ? text_in(thrown, MW_THROWN_MESSAGE) : record->reason;
  if (message.size == 0)
    message = mw_text(thrown.size > 0 ? "(no message)" : "its worker was lost");
  if (kind.size == 0) kind = mw_text(mw_outcome_word(record->outcome));
  bool has_run = !record->is_inherited && record->outcome != MW_UNSCHEDULABLE;
  mw_json_text(out, "kind", record->is_inherited ? mw_text("dependency") : kind);
  mw_label_tasks(out, tasks);
  mw_json_count(out, "count", tasks.count);
  mw_json_count(out, "attempts", has_run ? record->attempts : 0);
  if (record->is_inherited) {
    mw_json_text(out, "cause", record->name);
    mw_json_text(out, "message", mw_text("a task before it did not succeed"));
    return;
  }
  if (record->worker > 0) mw_json_count(out, "worker", record->worker);
  mw_json_text(out, "host", record->host);
  mw_json_text(out, "message", shortened(message, longest));
  mw_json_text(out, "traceback", shortened(text_in(thrown, MW_THROWN_TRACEBACK), longest));
  mw_json_text(out, "replay", record->replay);
}
