/* A worker's process and its link. The link keeps order and loses nothing, but may be slow. */
#include <stdlib.h>

#include "sim.h"

/* Results that finish within this time travel as one report. */
static const double GATHERING = 0.002;
static const double INSTANT = 1e-5;

sim_note *note_add(mw_list *list, sim_note note) {
  sim_note *copy = allocate(sizeof *copy);
  *copy = note;
  mw_list_add(list, &copy->link);
  return copy;
}

void note_remove(sim_note *note) {
  mw_list_remove(&note->link);
  free(note);
}

void notes_clear(mw_list *list) {
  MW_EACH(note, list, sim_note, link) free(note);
  mw_list_init(list);
}

void agent_start(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  *p = (sim_process){.beat_at = s->now + between(0.001, 0.03), .buried_at = INFINITY};
  mw_list_init(&p->down);
  mw_list_init(&p->up);
  mw_list_init(&p->inbox);
  w->troubled = false;
}

void agent_end(sim_worker *w) {
  notes_clear(&w->process.down);
  notes_clear(&w->process.up);
  notes_clear(&w->process.inbox);
}

/* Messages of one instant share a packet, so a recall can overtake the start of a span. */
void agent_post(sim *s, mw_list *channel, sim_note note) {
  const sim_note *last = MW_LAST(channel, sim_note, link);
  note.sent_at = s->now;
  if (last && last->sent_at == s->now) {
    note.arrives_at = last->arrives_at;
  } else {
    bool late = chance(s->lateness);
    if (late) SEEN("a late packet");
    note.arrives_at = s->now + between(0.5, 1) * (late ? s->policy.lost_after / 5 : s->latency);
    if (last) note.arrives_at = fmax(note.arrives_at, last->arrives_at);
  }
  note_add(channel, note);
}

double agent_arrival(const sim_worker *w, const mw_list *channel) {
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a note leaves its channel as it is freed */
  const sim_note *next = MW_FIRST(channel, sim_note, link);
  return next ? fmax(next->arrives_at, w->process.cut_until) : INFINITY;
}

static void say(sim *s, sim_worker *w, sim_note note) {
  agent_post(s, &w->process.up, note);
  w->process.beat_at = s->now + s->policy.lost_after / 5;
}

static sim_task *running_task(const sim_process *p) { return &p->span.job->tasks[p->span.first]; }

static void begin_task(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  sim_task *task = running_task(p);
  task->started_at = s->now;
  p->botching = w->bad_runs > 0;
  w->bad_runs -= p->botching;
  p->misbehaving = !p->botching && task->runs++ < task->bad_runs;
  bool hangs = p->misbehaving && task->vice == HANGS;
  p->ends_at = s->now + (p->botching ? INSTANT : hangs ? INFINITY : task->seconds);
  p->deadline = p->span.job->timeout > 0 ? s->now + p->span.job->timeout : INFINITY;
}

static void report_failure(sim *s, sim_worker *w, mw_outcome outcome, bool final) {
  sim_note report = w->process.span;
  report.type = FAILED;
  report.outcome = outcome;
  report.final = final;
  say(s, w, report);
}

static void report_success(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  sim_task *task = running_task(p);
  task->succeeded_on |= bit_of(w->id);
  sim_note *last = MW_LAST(&p->up, sim_note, link);
  if (last && last->type == DONE && last->ticket == p->span.ticket &&
      s->now < last->sent_at + GATHERING) {
    last->count++;
    last->seconds += task->seconds;
    return;
  }
  sim_note report = p->span;
  report.type = DONE;
  report.count = 1;
  report.seconds = task->seconds;
  say(s, w, report);
  if (p->span.count > 1) MW_LAST(&p->up, sim_note, link)->arrives_at += GATHERING;
}

static void end_task(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  sim_vice vice = running_task(p)->vice;
  if (p->misbehaving && vice == CRASHES) {
    agent_die(s, w, between(0, 2 * s->latency));
    return;
  }
  if (p->botching || p->misbehaving)
    report_failure(s, w, MW_ERROR, p->misbehaving && vice == RAISES_FINALLY);
  else
    report_success(s, w);
  p->span.first++;
  if (--p->span.count > 0)
    begin_task(s, w);
  else
    p->span.ticket = 0;
}

static void give_back(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  sim_note answer = {.type = RETURN, .last = p->span.ticket};
  const sim_note *waiting = MW_FIRST(&p->inbox, sim_note, link);
  if (waiting) {
    answer.ticket = waiting->ticket;
    answer.first = waiting->first;
    answer.last = MW_LAST(&p->inbox, sim_note, link)->ticket;
    notes_clear(&p->inbox);
  }
  if (p->span.ticket && p->span.count > 1) {
    answer.ticket = p->span.ticket;
    answer.first = p->span.first + 1;
    p->span.count = 1;
  }
  say(s, w, answer);
}

static void obey(sim *s, sim_worker *w, const sim_note *order) {
  sim_process *p = &w->process;
  switch (order->type) {
  case SPAN: note_add(&p->inbox, *order); break;
  case RECALL: give_back(s, w); break;
  case INIT: say(s, w, (sim_note){.type = READY}); break;
  default: p->stop_ticket = order->ticket, p->stop_at = s->now + order->seconds;
  }
}

static bool is_working(const sim_process *p) { return p->span.ticket && !p->halted && !p->dead; }

static double limit_of(const sim_process *p) {
  return p->span.ticket == p->stop_ticket ? fmin(p->stop_at, p->deadline) : p->deadline;
}

static void halt(sim *s, sim_worker *w) {
  if (s->now >= w->process.deadline)
    report_failure(s, w, MW_TIMEOUT, false);
  else
    SEEN("a task stopped by force");
  say(s, w, (sim_note){.type = RESTART});
  w->process.halted = true;
}

double agent_due(const sim_worker *w) {
  const sim_process *p = &w->process;
  if (p->dead) return INFINITY;
  double due = fmin(p->beat_at, agent_arrival(w, &p->down));
  if (is_working(p)) due = fmin(due, fmin(p->ends_at, limit_of(p)));
  return fmax(due, p->frozen_until);
}

void agent_turn(sim *s, sim_worker *w) {
  sim_process *p = &w->process;
  if (is_working(p) && s->now >= p->ends_at) end_task(s, w);
  if (p->dead) return;
  while (agent_arrival(w, &p->down) <= s->now) {
    sim_note *order = MW_FIRST(&p->down, sim_note, link);
    if (!p->halted) obey(s, w, order);
    note_remove(order);
  }
  sim_note *next = MW_FIRST(&p->inbox, sim_note, link);
  if (next && !p->span.ticket && !p->halted) {
    p->span = *next;
    note_remove(next);
    begin_task(s, w);
  }
  if (is_working(p) && s->now >= limit_of(p)) halt(s, w);
  if (s->now >= p->beat_at) say(s, w, (sim_note){.type = BEAT});
}

void agent_die(sim *s, sim_worker *w, double delay) {
  if (w->process.dead) return;
  trace("%.6f worker %u dies", s->now, w->id);
  w->process.dead = w->troubled = true;
  w->process.buried_at = s->now + delay;
}

void agent_freeze(sim *s, sim_worker *w, double seconds) {
  trace("%.6f worker %u freezes for %g s", s->now, w->id, seconds);
  w->process.frozen_until = fmax(w->process.frozen_until, s->now + seconds);
  w->process.ends_at += seconds;
  w->troubled = true;
}

void agent_cut_off(sim *s, sim_worker *w, double seconds) {
  trace("%.6f worker %u is cut off for %g s", s->now, w->id, seconds);
  w->process.cut_until = fmax(w->process.cut_until, s->now + seconds);
  w->troubled = true;
}
