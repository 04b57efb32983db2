/* The asking side of inquiries. */
#include <errno.h>
#include <math.h>

#include "engine/inquiry.h"
#include "engine/uplink.h"
#include "net/beacon.h"
#include "net/dialler.h"
#include "net/link.h"
#include "os/hatch.h"
#include "os/system.h"

static const double GLANCE = 0.02, TIME_TO_PART = 0.5;
#define NO_ANSWER "it does not answer"

static bool fail(mw_buf *answer, const char *why) {
  mw_buf_reset(answer);
  mw_put(answer, why, strlen(why));
  return false;
}

static bool await(int fd, short events, double until) {
  return mw_poll(&(struct pollfd){fd, events, 0}, 1, until - mw_clock()) > 0;
}

static bool ask_here(const mw_whom *whom, mw_slice inquiry, mw_buf *answer) {
  int fd = mw_hatch_connect(whom->hatch);
  if (fd < 0) return fail(answer, errno == EAGAIN ? NO_ANSWER : "");
  double until = mw_clock() + whom->patience;
  mw_put(answer, inquiry.data, inquiry.size);
  bool is_in_time = true;
  while (is_in_time && mw_hatch_write(fd, answer)) is_in_time = await(fd, POLLOUT, until);
  mw_buf_reset(answer);
  while (is_in_time && mw_hatch_read(fd, answer)) is_in_time = await(fd, POLLIN, until);
  mw_close(&fd);
  return is_in_time ? answer->size > 0 : fail(answer, NO_ANSWER);
}

typedef struct {
  const mw_whom *whom;
  mw_dialler dialler;
  mw_lookout lookout;
  mw_link link;
  mw_buf fds;
} call;

static bool doze(call *c) {
  mw_buf_reset(&c->fds);
  double pause = fmin(mw_dialler_watch(&c->dialler, &c->fds), GLANCE);
  return mw_poll_watched(&c->fds, pause) >= 0;
}

static bool connect_by(call *c, double until) {
  bool discovers = c->whom->addresses.size == 0;
  do {
    char address[MW_BEACON_ADDRESS_MAX];
    while (discovers && mw_lookout_read(&c->lookout, &c->whom->key, c->whom->name, address))
      mw_dialler_add(&c->dialler, address, address, true);
    if (mw_dialler_seek(&c->dialler, 0, mw_clock()) != MW_DIAL_NOTHING) return true;
  } while (mw_clock() < until && !mw_dialler_is_refused(&c->dialler) && doze(c));
  return false;
}

/* Returns whether the answer was among what has come. */
static bool exchange(call *c, mw_buf *answer) {
  mw_transport *transport = &c->dialler.transport;
  bool is_answered = false;
  for (mw_frame frame; transport->receive(transport, &frame); transport->release(&frame)) {
    unsigned version;
    if (mw_link_session_of(&frame, &version) != c->link.session) continue;
    mw_delivery delivery = mw_link_receive(&c->link, &frame, mw_clock());
    for (mw_reader in = mw_read(delivery.bytes), body; mw_left(&in) > 0 && !in.failed;) {
      if ((mw_uplink_message)mw_message_read(&in, &body) != MW_INQUIRY || in.failed) continue;
      mw_put(answer, body.at, mw_left(&body));
      is_answered = true;
    }
  }
  mw_link_flush(&c->link, mw_clock(), 1);
  return is_answered;
}

/* A master that closes would wait for one that has not taken its leave. */
static bool converse(call *c, mw_slice inquiry, mw_buf *answer) {
  mw_dialler_rest(&c->dialler);
  mw_link_open(&c->link, &c->dialler.transport, mw_new_session());
  mw_uplink_put(&c->link.out, MW_INQUIRY, inquiry);
  bool is_answered;
  double until = mw_clock() + c->whom->patience;
  while (!(is_answered = exchange(c, answer)) && mw_clock() < until && doze(c)) continue;
  mw_uplink_put(&c->link.out, MW_BYE, (mw_slice){&(uint8_t){MW_DISMISSED}, 1});
  until = mw_clock() + TIME_TO_PART;
  do exchange(c, answer);
  while (!mw_link_drained(&c->link) && !c->dialler.disowned && mw_clock() < until && doze(c));
  mw_link_close(&c->link);
  return is_answered || fail(answer, NO_ANSWER);
}

static bool ask_afar(const mw_whom *whom, mw_slice inquiry, mw_buf *answer) {
  call c = {.whom = whom,
            .dialler = {.key = whom->key, .version = MW_PROTOCOL_VERSION},
            .lookout = {{-1, -1}}};
  if (whom->addresses.size == 0 && !mw_lookout_open(&c.lookout))
    return fail(answer, strerror(errno));
  mw_dialler_open(&c.dialler);
  mw_dialler_add_all(&c.dialler, whom->addresses);
  bool is_connected = connect_by(&c, mw_clock() + whom->patience);
  if (!is_connected) mw_dialler_describe(&c.dialler, answer);
  bool is_answered = is_connected && converse(&c, inquiry, answer);
  c.dialler.transport.close(&c.dialler.transport);
  mw_lookout_close(&c.lookout);
  mw_buf_free(&c.fds);
  return is_answered;
}

bool mw_inquire(const mw_whom *whom, mw_slice inquiry, mw_buf *answer) {
  return (*whom->hatch ? ask_here : ask_afar)(whom, inquiry, answer);
}
