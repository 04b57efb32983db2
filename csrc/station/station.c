/* A station's life: its turns, its signals and its leaving. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "os/signals.h"
#include "station/manager.h"

static const double TIME_TO_LEAVE = 2;
/* It leaves this long before its walltime, or a share of that if it is less. */
static const double LONGEST_MARGIN = 30, MARGIN_SHARE = 0.05;

void mw_station_leave(mw_station *s, mw_cause cause) {
  if (s->cause) return;
  s->cause = cause;
  s->leave_at = s->uplink.session ? s->now + TIME_TO_LEAVE : s->now;
  if (s->manager) mw_manager_leave(s);
  MW_EACH(b, &s->berths, mw_berth, link) mw_berth_end(s, b, false);
}

void mw_station_starve(mw_station *s) {
  if (s->cause) return;
  mw_say("ran out of memory");
  s->failed = true;
  mw_station_leave(s, MW_VANISHED);
}

static void heed_limits(mw_station *s) {
  bool is_signalled = mw_signals_came();
  if (s->cause) return;
  if (is_signalled) {
    mw_station_leave(s, MW_EVICTED);
  } else if (s->now >= s->expires_at) {
    mw_say("the walltime is nearly over; leaving");
    mw_station_leave(s, MW_EXPIRED);
  } else if (mw_larder_stays_bare(&s->larder, s->now)) {
    mw_station_starve(s);
  }
}

/* The last of the slots' results and output go first. */
static void say_bye(mw_station *s) {
  if (!s->cause || s->has_said_bye || !mw_list_empty(&s->berths) || mw_wards_are_leaving(s)) return;
  uint8_t cause = s->cause;
  mw_uplink_put(&s->uplink.out, MW_BYE, (mw_slice){&cause, 1});
  s->has_said_bye = true;
}

static bool has_left(const mw_station *s) {
  bool is_answered = mw_link_drained(&s->uplink) || s->dialler.disowned;
  if (s->cause == MW_VANISHED && !mw_wards_are_leaving(s)) return true;
  return s->cause && (s->now >= s->leave_at || (s->has_said_bye && is_answered));
}

/* Returns when the next is due. */
static double turn(mw_station *s) {
  mw_berths_receive(s);
  heed_limits(s);
  mw_connection_receive(s);
  if (s->manager) mw_manager_receive(s);
  double due = mw_connection_keep(s);
  due = fmin(due, mw_berths_tend(s));
  if (s->manager) due = fmin(due, mw_manager_flush(s));
  say_bye(s);
  due = fmin(due, mw_connection_flush(s));
  return fmin(due, s->cause ? s->leave_at : s->expires_at);
}

/* If the station wakes late it has been stopped, and the others' silence means nothing. */
static void sleep_until(mw_station *s, double due) {
  mw_buf_reset(&s->fds);
  mw_watch(&s->fds, mw_signals_fd());
  mw_berths_watch(s, &s->fds);
  if (s->manager) due = fmin(due, s->now + mw_manager_watch(s, &s->fds));
  due = fmax(s->now, fmin(due, s->now + mw_connection_watch(s, &s->fds)));
  if (!mw_transport_may_sleep(s->nursery.transport)) due = s->now;
  mw_poll_watched(&s->fds, due - mw_clock());
  s->now = mw_clock();
  double late = s->now - due;
  if (late < s->beat) return;
  s->heard_at += late;
  MW_EACH(b, &s->berths, mw_berth, link) b->heard_at += late;
  if (s->manager) mw_wards_excuse(s, late);
}

static bool set_up(mw_station *s) {
  const mw_station_settings *settings = s->settings;
  s->nursery.wants_socket = settings->wants_socket;
  s->nursery.command = mw_split_words(settings->command);
  if (s->nursery.command && mw_nursery_set_paths(&s->nursery, settings->path, settings->cpath) &&
      mw_signals_catch(false))
    return true;
  mw_say("cannot start: %s", strerror(errno));
  return false;
}

bool mw_station_serve(const mw_station_settings *settings) {
  mw_station s = {.settings = settings, .now = mw_clock(), .output.fd = -1, .errors.fd = -1};
  s.expires_at =
      s.now + settings->walltime - fmin(LONGEST_MARGIN, MARGIN_SHARE * settings->walltime);
  mw_list_init(&s.berths);
  mw_fill_standard_descriptors();
  mw_expect_large_blocks();
  bool ready = mw_connection_open(&s) && set_up(&s) && mw_manager_open(&s);
  while (ready) {
    double due = turn(&s);
    if (has_left(&s)) break;
    sleep_until(&s, due);
  }
  mw_connection_close(&s);
  mw_manager_close(&s);
  mw_nursery_free(&s.nursery);
  mw_signals_release(); /* only now that a signal would leave nothing behind */
  mw_map_free(&s.berth_by_session);
  mw_buf_free(&s.output.backlog);
  mw_buf_free(&s.errors.backlog);
  mw_buf_free(&s.fds);
  return ready && !s.failed;
}
