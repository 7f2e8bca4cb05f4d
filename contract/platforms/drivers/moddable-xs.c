/* Moddable XS 8, where it is built with its parser. It has a heap of slots and a compacting one of chunks,
 * which grow in large steps. What counts is the slots and chunks in use. */
#include "shipped.h"

typedef char machine;
typedef char slot;

machine* fxCreateMachine(void* creation, const char* name, void* context, int profile);
machine* fxCloneMachine(void* creation, machine* prepared, const char* name, void* context);
void fxInitializeSharedCluster(machine* the);
void* fxParseScript(machine* the, void* stream, void* getter, unsigned flags);
void fxBeginHost(machine* the);
void fxEndHost(machine* the);
int fxID(machine* the, const char* name);
void fxCallID(machine* the, int id);
void fxRunCount(machine* the, int arguments);
void fxUndefined(machine* the, slot* to);
void fxStringX(machine* the, slot* to, const char* text);
const char* fxToString(machine* the, slot* value);
void fxRunPromiseJobs(machine* the);
void fxCollectGarbage(machine* the);
void fxCollect(machine* the, int flags);
void fxSweep(machine* the);
slot* fxNewSlot(machine* the);
char* fxNewChunk(machine* the, int size);
char* fxNewGrowableChunk(machine* the, int size, int capacity);
char* fxRenewChunk(machine* the, char* data, int size);
void* fxAllocateChunks(machine* the, int size);
slot* fxAllocateSlots(machine* the, int count);
int setjmp(void* buffer);

static machine* the;
static size_t slot_bytes, chunk_header;
static int has_jobs, is_sweeping, has_result;

static slot** stack(void) {
  return &MEMBER(slot*, the, "sxMachine.stack");
}

static void collect_before(machine* own, size_t bytes) {
  if (own == the && memcontract_should_collect(bytes)) fxCollectGarbage(own);
}

static char* took_chunk(char* data) {
  if (data) memcontract_took(data - chunk_header, MEMBER(int, data - chunk_header, "sxChunk.size"), 0);
  return data;
}

slot* memcontract_wrap_fxNewSlot(machine* own) {
  collect_before(own, slot_bytes);
  slot* made = fxNewSlot(own);
  memcontract_took(made, slot_bytes, "sxSlot");
  return made;
}

char* memcontract_wrap_fxNewChunk(machine* own, int size) {
  collect_before(own, chunk_header + size + sizeof(size_t));
  return took_chunk(fxNewChunk(own, size));
}

char* memcontract_wrap_fxNewGrowableChunk(machine* own, int size, int capacity) {
  collect_before(own, chunk_header + size + sizeof(size_t));
  return took_chunk(fxNewGrowableChunk(own, size, capacity));
}

char* memcontract_wrap_fxRenewChunk(machine* own, char* data, int size) {
  return took_chunk(fxRenewChunk(own, data, size));
}

void* memcontract_wrap_fxAllocateChunks(machine* own, int size) {
  memcontract_set_aside(1);
  void* block = fxAllocateChunks(own, size);
  memcontract_set_aside(0);
  return block;
}

slot* memcontract_wrap_fxAllocateSlots(machine* own, int count) {
  memcontract_set_aside(1);
  slot* block = fxAllocateSlots(own, count);
  memcontract_set_aside(0);
  return block;
}

void memcontract_wrap_fxSweep(machine* own) {
  is_sweeping = 1;
  fxSweep(own);
  is_sweeping = 0;
  for (char* block = MEMBER(char*, own, "sxMachine.firstBlock"); block;
       block = MEMBER(char*, block, "sxBlock.nextBlock")) {
    char* const end = MEMBER(char*, block, "sxBlock.current");
    memcontract_gave(end, MEMBER(char*, block, "sxBlock.limit") - end);
  }
}

void* memcontract_wrap_memmove(void* to, const void* from, size_t length) {
  if (is_sweeping && (size_t)((char*)from - (char*)to) < roomy_heap && length >= chunk_header)
    memcontract_moved(to, from, length);
  return memmove(to, from, length);
}

/* The list of free slots runs downward, and a slot begins with the address of the next. */
void memcontract_wrap_fxCollect(machine* own, int flags) {
  fxCollect(own, flags);
  for (slot* last = MEMBER(slot*, own, "sxMachine.freeHeap"); last;) {
    slot* first = last;
    while (*(slot**)first == first - slot_bytes) first -= slot_bytes;
    memcontract_gave(first, last - first + 1);
    last = *(slot**)first;
  }
}

void memcontract_wrap_fxQueuePromiseJobs(machine* own) {
  (void)own;
  has_jobs = 1;
}

static void learn_sizes(void) {
  slot_bytes = memcontract_sizeof("sxSlot");
  chunk_header = memcontract_sizeof("sxChunk");
}

machine* memcontract_wrap_fxCreateMachine(void* creation, const char* name, void* context, int profile) {
  learn_sizes();
  return the = fxCreateMachine(creation, name, context, profile);
}

machine* memcontract_wrap_fxCloneMachine(void* creation, machine* prepared, const char* name, void* context) {
  learn_sizes();
  return the = fxCloneMachine(creation, prepared, name, context);
}

void* memcontract_engine(void) {
  return the;
}

void* memcontract_create(size_t heap) {
  static const struct {
    const char* member;
    int value;
  } settings[] = {{"sxCreation.initialChunkSize", 128 << 10},
                  {"sxCreation.incrementalChunkSize", 64 << 10},
                  {"sxCreation.initialHeapCount", 8192},
                  {"sxCreation.incrementalHeapCount", 4096},
                  {"sxCreation.stackCount", 2048},
                  {"sxCreation.initialKeyCount", 1024},
                  {"sxCreation.incrementalKeyCount", 256},
                  {"sxCreation.nameModulo", 251},
                  {"sxCreation.symbolModulo", 13},
                  {"sxCreation.parserBufferSize", 8192},
                  {"sxCreation.parserTableModulo", 127}};
  static int creation[32];
  (void)heap;
  if (!HAS(fxParseScript)) return 0;
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    if (memcontract_offset(settings[i].member) >= 0)
      MEMBER(int, creation, settings[i].member) = settings[i].value;
  }
  if (HAS(fxInitializeSharedCluster)) fxInitializeSharedCluster(0);
  return memcontract_wrap_fxCreateMachine(creation, SCRIPT_NAME, 0, 0);
}

/* The global object and the exception are the first two slots of the stack. */
static slot* fixed_slot(int number) {
  return MEMBER(slot*, the, "sxMachine.stackTop") - (number + 1) * slot_bytes;
}

static void push(const slot* value) {
  memmove(*stack() -= slot_bytes, value, slot_bytes);
  *(slot**)*stack() = 0;
}

/* As mxTry. Gives 1, with the exception pushed, if the work throws. */
static int attempt(void (*work)(const char*), const char* argument) {
  static const char* const saved[][2] = {{"sxJump.stack", "sxMachine.stack"},
                                         {"sxJump.scope", "sxMachine.scope"},
                                         {"sxJump.frame", "sxMachine.frame"},
                                         {"sxJump.code", "sxMachine.code"},
                                         {"sxJump.nextJump", "sxMachine.firstJump"}};
  enum { count = sizeof saved / sizeof *saved };
  uint64_t jump[64] = {0};
  for (int i = 0; i < count; i++) MEMBER(void*, jump, saved[i][0]) = MEMBER(void*, the, saved[i][1]);
  MEMBER(void*, the, "sxMachine.firstJump") = jump;
  if (setjmp(jump) == 0) {
    work(argument);
    MEMBER(void*, the, "sxMachine.firstJump") = MEMBER(void*, jump, "sxJump.nextJump");
    return 0;
  }
  for (int i = 0; i < count; i++) MEMBER(void*, the, saved[i][1]) = MEMBER(void*, jump, saved[i][0]);
  push(fixed_slot(1));
  fxUndefined(the, fixed_slot(1));
  return 1;
}

static void call_eval(const char* script) {
  push(fixed_slot(0));
  fxCallID(the, fxID(the, "eval"));
  push(fixed_slot(0));
  fxStringX(the, *stack(), script);
  fxRunCount(the, 1);
}

int memcontract_evaluate(const char* script, size_t length) {
  (void)length;
  fxBeginHost(the);
  has_result = 1;
  return attempt(call_eval, script);
}

void memcontract_run_jobs(void) {
  while (has_jobs) {
    has_jobs = 0;
    fxRunPromiseJobs(the);
  }
}

static const char* text;

static void convert_result(const char* unused) {
  (void)unused;
  text = fxToString(the, *stack());
}

const char* memcontract_result(void) {
  return attempt(convert_result, 0) ? 0 : text;
}

void memcontract_collect(void) {
  if (has_result) fxEndHost(the);
  has_result = 0;
  fxCollectGarbage(the);
}
