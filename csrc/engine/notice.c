/* Telling the user what the scheduler has noticed. */
#include <math.h>
#include <stdio.h>

#include "engine/remote.h"

enum { MOST_GROUP_WARNINGS = 10 };

static void warn_of_group(mw_master *m, mw_group_id id) {
  if (m->group_warnings > MOST_GROUP_WARNINGS) return;
  if (m->group_warnings++ == MOST_GROUP_WARNINGS) {
    mw_outlet_say(&m->errors, "tasks wait for more groups that no worker is in");
    return;
  }
  char known[256];
  mw_groups_describe(m, known, sizeof known);
  mw_outlet_say(&m->errors, "tasks wait for group %s, which no worker is in (known groups: %s)",
                mw_group_label(m, id), known);
}

static void tell_of_worker(mw_master *m, mw_notice notice, mw_peer *p) {
  double silence =
      fmin(m->settings.policy.lost_after, round(10 * (m->now - p->heard_at) + 0.5) / 10);
  char place[600];
  uint32_t site = p->crew->host.site;
  snprintf(place, sizeof place, "%s%s%s", p->host, site == MW_OWN_SITE ? "" : " at site ",
           site == MW_OWN_SITE ? "" : mw_site_name(m, site));
  if (m->log && (notice == MW_NOTICE_LOST || notice == MW_NOTICE_SUSPENDED))
    mw_log_presence(m->log, p, notice == MW_NOTICE_LOST ? MW_SILENT : MW_ASLEEP);
  switch (notice) {
  case MW_NOTICE_LOST:
    mw_outlet_say(&m->errors,
                  "worker %u (pid %ld on %s) has been silent for %g s; its tasks are reassigned",
                  p->id, p->pid, place, silence);
    mw_tally_silence(m);
    mw_peer_lose(m, p);
    mw_dealings_note_silence(m, p);
    break;
  case MW_NOTICE_SUSPENDED:
    mw_tally_silence(m);
    mw_outlet_say(&m->errors,
                  "worker %u (pid %ld on %s) has been silent for %g s; its tasks wait for it",
                  p->id, p->pid, place, silence);
    break;
  case MW_NOTICE_EXPIRING: mw_remote_drain(p->crew->remote, MW_EXPIRED); break;
  case MW_NOTICE_SET_ASIDE:
    mw_outlet_say(
        &m->errors,
        "worker %u (pid %ld on %s) keeps failing tasks that others can do, and is set aside", p->id,
        p->pid, place);
    break;
  default: mw_outlet_say(&m->errors, "worker %u (pid %ld on %s) is back", p->id, p->pid, place);
  }
}

void mw_on_notice(void *owner, mw_notice notice, uint32_t subject) {
  mw_master *m = owner;
  if (notice == MW_NOTICE_NO_MEMBER)
    warn_of_group(m, subject);
  else if (notice == MW_NOTICE_TOO_FEW)
    mw_site_warn_of_team(m, subject);
  else if (notice == MW_NOTICE_NO_ROOM)
    mw_outlet_say(&m->errors, "tasks wait for a host with more cores or memory");
  else
    tell_of_worker(m, notice, find_peer(m, subject));
}
