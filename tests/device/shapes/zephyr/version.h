/* The version of Zephyr that these headers follow. */
#ifndef SHAPE_ZEPHYR_VERSION_H
#define SHAPE_ZEPHYR_VERSION_H

#define KERNEL_VERSION_NUMBER 0x030700

#endif
