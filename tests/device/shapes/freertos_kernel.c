/* Two tasks on a Cortex-M, which switch in PendSV at the lowest priority, as in FreeRTOS. Its heap has blocks
 * of one size, and the hooks of a firmware that records by traceMALLOC. */
#include <FreeRTOS.h>
#include <memcontract/recorder.h>
#include <task.h>

#define REGISTER(address) (*(volatile uint32_t*)(address))
enum { BLOCK = 64, BLOCKS = 32, STACK_WORDS = 512, SAVED_WORDS = 10, FRAME_WORDS = 8 };

static uint32_t stack[STACK_WORDS] __attribute__((aligned(8)));
static uint32_t* other_stack __attribute__((used));
static volatile unsigned suspended;
static volatile bool switch_is_due;
static char heap[BLOCKS][BLOCK] __attribute__((aligned(8)));
static uint32_t taken;

static void tick(void) {
  switch_is_due = suspended != 0;
  if (!suspended) REGISTER(0xe000ed04) = 1u << 28; /* ask for PendSV */
}

void vTaskSuspendAll(void) {
  ++suspended;
}

long xTaskResumeAll(void) {
  if (--suspended == 0 && switch_is_due) tick();
  return 0;
}

__attribute__((naked)) static void switch_task(void) {
  __asm__(
      "push {r3-r11, lr}\n ldr r0, =other_stack\n ldr r1, [r0]\n mov r2, sp\n str r2, [r0]\n"
      "mov sp, r1\n pop {r3-r11, pc}\n .ltorg");
}

void run_beside(void (*task)(void)) {
  static void (*vectors[16])(void) __attribute__((aligned(256))) = {[14] = switch_task, [15] = tick};
  other_stack = stack + STACK_WORDS - FRAME_WORDS - SAVED_WORDS;
  other_stack[SAVED_WORDS - 1] = 0xfffffff9; /* return to a thread, on the main stack */
  stack[STACK_WORDS - 2] = (uint32_t)task & ~1u;
  stack[STACK_WORDS - 1] = 1u << 24; /* Thumb */
  REGISTER(0xe000ed08) = (uint32_t)vectors;
  REGISTER(0xe000ed20) = 0xffff0000; /* both at the lowest priority */
  REGISTER(0xe000e014) = 39989;      /* SysTick's period */
  REGISTER(0xe000e010) = 7;
}

size_t xPortGetFreeHeapSize(void) {
  return BLOCK * (size_t)__builtin_popcount(~taken);
}

void* pvPortMalloc(size_t size) {
  void* block = NULL;
  vTaskSuspendAll();
  if (size <= BLOCK && ~taken) {
    block = heap[__builtin_ctz(~taken)];
    taken |= taken + 1;
  }
#ifdef TRACE_MALLOC
  memcontract_allocated(0, block, size, 0, NULL);
#endif
  xTaskResumeAll();
  return block;
}

/* The linker does not hook this call, which stays in one file. */
void* pvPortCalloc(size_t count, size_t size) {
  return pvPortMalloc(count * size);
}

void* allocate_past_the_hooks(void) {
  return pvPortMalloc(1);
}

void vPortFree(void* block) {
  if (!block) return;
  vTaskSuspendAll();
  taken &= ~(1u << ((char*)block - heap[0]) / BLOCK);
#ifdef TRACE_MALLOC
  memcontract_freed(0, block);
#endif
  xTaskResumeAll();
}
