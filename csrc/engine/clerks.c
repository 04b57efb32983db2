#include "engine/clerks.h"

static mw_chore *take_first(mw_list *list) {
  mw_chore *chore = MW_FIRST(list, mw_chore, link);
  if (chore) mw_list_remove(&chore->link);
  return chore;
}

static void *serve(void *argument) {
  mw_clerks *c = argument;
  pthread_mutex_lock(&c->lock);
  while (!c->stop || !mw_list_empty(&c->waiting)) {
    mw_chore *chore = take_first(&c->waiting);
    if (!chore) {
      pthread_cond_wait(&c->changed, &c->lock);
      continue;
    }
    pthread_mutex_unlock(&c->lock);
    chore->run(chore, &c->stop);
    pthread_mutex_lock(&c->lock);
    c->unfinished--;
    mw_list_add(&c->done, &chore->link);
    mw_bell_ring(&c->bell);
  }
  pthread_mutex_unlock(&c->lock);
  return NULL;
}

static void hire(mw_clerks *c) {
  if (c->count < MW_MOST_CLERKS && mw_thread_start(&c->threads[c->count], serve, c)) c->count++;
}

bool mw_clerks_open(mw_clerks *c) {
  *c = (mw_clerks){.bell = MW_NO_BELL};
  pthread_mutex_init(&c->lock, NULL);
  pthread_cond_init(&c->changed, NULL);
  mw_list_init(&c->waiting);
  mw_list_init(&c->done);
  if (mw_bell_open(&c->bell)) hire(c);
  if (c->count == 0) mw_clerks_close(c);
  return c->count > 0;
}

void mw_clerks_give(mw_clerks *c, mw_chore *chore) {
  pthread_mutex_lock(&c->lock);
  mw_list_add(&c->waiting, &chore->link);
  if (++c->unfinished > c->count) hire(c);
  pthread_cond_signal(&c->changed);
  pthread_mutex_unlock(&c->lock);
}

mw_chore *mw_clerks_take(mw_clerks *c) {
  pthread_mutex_lock(&c->lock);
  mw_chore *chore = take_first(&c->done);
  if (!chore) mw_bell_silence(&c->bell);
  pthread_mutex_unlock(&c->lock);
  return chore;
}

void mw_clerks_close(mw_clerks *c) {
  pthread_mutex_lock(&c->lock);
  c->stop = true;
  pthread_cond_broadcast(&c->changed);
  pthread_mutex_unlock(&c->lock);
  for (unsigned i = 0; i < c->count; i++) pthread_join(c->threads[i], NULL);
  mw_bell_close(&c->bell);
  pthread_cond_destroy(&c->changed);
  pthread_mutex_destroy(&c->lock);
}
