#ifndef WATCH_BINDINGS_H
#define WATCH_BINDINGS_H

#include <duktape.h>

#include "window.h"

/* Gives the app setTimeout(callback, ms), uptime(), drawText(x, y, text) and showFrame(). */
void bindings_install(duk_context* context, watch_window* window);

#endif
