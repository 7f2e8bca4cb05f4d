/* The C library of the machine, beside the models in ../libraries and what checker/machine/library.cpp
 * provides.
 *
 * It is compiled for the firmware's target with no header of the firmware's, and a function of the firmware's
 * own always replaces one. Unlike a model, each does all that the real one does, in the "C" locale and in
 * UTC. What stands in for the world outside, such as the clock, is only there with MEMCONTRACT_SCRIPTS. To
 * the run of an API, that is code without source, whose answers are inputs.
 */
#pragma once

#include "../libraries/model.h"

/* Gives a function the name that a C or C++ library has for it. */
#define LINKED_AS(name) __asm__(name)

void free(void* block);
_Noreturn void abort(void);
int strcmp(const char* a, const char* b);
char* strchr(const char* text, int wanted);
size_t strnlen(const char* text, size_t most);
int tolower(int letter);

/* Where a member lies in its struct, as in "timeval.tv_usec"; -1 if the firmware never uses it. */
int memcontract_offset(const char* member);
/* Adds to what the script has printed. */
void memcontract_write(const char* text, size_t length);
