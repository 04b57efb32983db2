#define _GNU_SOURCE /* NOLINT: wcwidth */
#include "os/terminal.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

bool mw_terminal_size(int fd, mw_screen *size) {
  const char *kind = getenv("TERM");
  if (!isatty(fd) || (kind && strcmp(kind, "dumb") == 0)) return false;
  struct winsize told = {0};
  ioctl(fd, TIOCGWINSZ, &told);
  *size = (mw_screen){told.ws_col, told.ws_row};
  return true;
}

bool mw_terminal_is_behind(int fd) {
  pid_t front = tcgetpgrp(fd);
  return front > 0 && front != getpgrp();
}

bool mw_terminal_is_shared(int fd, int other) {
  struct stat a, b;
  return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && S_ISCHR(b.st_mode) &&
         a.st_rdev == b.st_rdev;
}

bool mw_terminal_take_keys(int fd, struct termios *before) {
  if (mw_terminal_is_behind(fd) || tcgetattr(fd, before) != 0) return false;
  struct termios raw = *before;
  raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  return tcsetattr(fd, TCSANOW, &raw) == 0;
}

static locale_t unicode;

static void find_unicode(void) { unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

/* What is unknown is taken to be wide, so that a line is too short rather than too long. */
unsigned mw_terminal_width(uint32_t code) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (code < 0x300 || (code >= 0x2500 && code < 0x25a0)) return 1;
  pthread_once(&once, find_unicode);
  if (!unicode) return 2;
  locale_t before = uselocale(unicode);
  int width = wcwidth((wchar_t)code);
  uselocale(before);
  return width < 0 ? 2 : (unsigned)width;
}
