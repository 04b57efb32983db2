/* Terminals: their size, their keys, and the room that text takes on one. */
#ifndef MW_OS_TERMINAL_H
#define MW_OS_TERMINAL_H

#include <termios.h>

#include "base/bytes.h"

/* Both are 0 if the terminal does not tell. */
typedef struct {
  unsigned columns, rows;
} mw_screen;

/* False unless it is a terminal that can erase a line. */
bool mw_terminal_size(int fd, mw_screen *size);
/* Whether another job has the terminal now. */
bool mw_terminal_is_behind(int fd);
bool mw_terminal_is_shared(int fd, int other);
/* Has each key arrive at once and unechoed, Ctrl-C and Ctrl-Z too. `before` undoes it. */
bool mw_terminal_take_keys(int fd, struct termios *before);
/* The columns of a code point. */
unsigned mw_terminal_width(uint32_t code);

#endif
