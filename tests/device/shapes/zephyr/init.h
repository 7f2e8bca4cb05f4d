/* A function that Zephyr calls before main(). Here the program calls the only one. */
#ifndef SHAPE_ZEPHYR_INIT_H
#define SHAPE_ZEPHYR_INIT_H

extern int (*const last_init_function)(void);
#define SYS_INIT(function, level, priority) int (*const last_init_function)(void) = function

#endif
