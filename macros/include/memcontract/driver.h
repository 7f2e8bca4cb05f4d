/* A driver lets memcontract run scripts on a JavaScript engine, inside the checker. It is never part of a
 * firmware.
 *
 * A driver of your own, named by `engine.driver`, is compiled with the flags of the nearest C file of the
 * build, so it can include the engine's headers. It is frozen with each release.
 */
#ifndef MEMCONTRACT_DRIVER_H
#define MEMCONTRACT_DRIVER_H

#ifdef __cplusplus
extern "C" {
#endif

typedef __SIZE_TYPE__ memcontract_size;

/* What a driver defines. */

/* Makes the engine, and gives what `engine.start` is called with; null if that fails. `heap` is the size of
 * the engine's own heap, if it has one, or 0 for any roomy size. */
void* memcontract_create(memcontract_size heap);
/* Runs a script, which ends in a zero, and keeps its result. Gives 0, or 1 if the script threw. */
int memcontract_evaluate(const char* script, memcontract_size length);
/* The result or the error, as text. What this allocates is not counted. */
const char* memcontract_result(void);
/* Drops the result, and frees all garbage. */
void memcontract_collect(void);
/* Optional: runs the jobs that are pending, such as those of promises. */
void memcontract_run_jobs(void);
/* Optional: the engine that `engine.start` has made, or null. */
void* memcontract_engine(void);

/* A function `memcontract_wrap_NAME` is called in the place of NAME(), even a static one, by all but the
 * driver. */

/* What a driver may call. malloc(), and the allocators that the contract lists, are counted without any of
 * these. */

/* Whether the firmware has code for the function. */
int memcontract_has(const void* function);
/* The size of a struct; 0 if the firmware never takes it. */
memcontract_size memcontract_sizeof(const char* type);
/* Where a member lies in its struct, as in "JSContext.heap_free"; -1 if the firmware never uses it. */
int memcontract_offset(const char* member);
/* The `heap` that memcontract_create() is or would be given. */
memcontract_size memcontract_heap_size(void);

/* While this is on, blocks are not counted: they are the memory of the engine's own heap. */
void memcontract_set_aside(int is_on);
/* A block of that heap is in use, or has another size. `type` may be null. */
void memcontract_took(const void* block, memcontract_size bytes, const char* type);
/* The blocks that begin in this range are free. */
void memcontract_gave(const void* first, memcontract_size bytes);
/* The engine takes a block to be of this size, as when it frees it. `memcontract pad` leaves a type alone if
 * padding makes that wrong. */
void memcontract_expect_size(const void* block, memcontract_size bytes);
/* The collector has moved the blocks of a range down, over any that were there. */
void memcontract_moved(const void* to, const void* from, memcontract_size bytes);
/* For an engine that collects when its heap is full: whether to collect now, before it takes so many more
 * bytes. Garbage then never counts towards the peak. */
int memcontract_should_collect(memcontract_size bytes);
/* The engine's own heap could not serve a request. */
void memcontract_out_of_memory(void);

#ifdef __cplusplus
}
#endif

#endif
