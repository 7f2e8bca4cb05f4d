/* QuickJS and quickjs-ng. They take each block from their host, and collect by a count of bytes. */
#include "shipped.h"

enum { tag_of_exception = 6 };

#if __SIZEOF_POINTER__ == 8
typedef struct {
  uint64_t payload, tag;
} value;
#define TAG_OF(v) ((int)(v).tag)
#else
typedef uint64_t value;
#define TAG_OF(v) ((int)((v) >> 32))
#endif

void* JS_NewRuntime(void);
void* JS_NewContext(void* runtime);
void* JS_NewContextRaw(void* runtime);
void* JS_GetRuntime(void* context);
void JS_UpdateStackTop(void* runtime);
value JS_Eval(void* context, const char* source, size_t length, const char* name, int flags);
value JS_GetException(void* context);
int JS_ExecutePendingJob(void* runtime, void** context);
const char* JS_ToCStringLen2(void* context, size_t* length, value v, int is_cesu8);
void JS_FreeValue(void* context, value v);
void JS_RunGC(void* runtime);

static void* context;
static value result;

void* memcontract_wrap_JS_NewContextRaw(void* runtime) {
  return context = JS_NewContextRaw(runtime);
}

void* memcontract_engine(void) {
  return context;
}

void* memcontract_create(size_t heap) {
  (void)heap;
  void* runtime = JS_NewRuntime();
  return context = runtime ? JS_NewContext(runtime) : 0;
}

int memcontract_evaluate(const char* script, size_t length) {
  if (HAS(JS_UpdateStackTop)) JS_UpdateStackTop(JS_GetRuntime(context));
  result = JS_Eval(context, script, length, SCRIPT_NAME, 0);
  if (TAG_OF(result) != tag_of_exception) return 0;
  result = JS_GetException(context);
  return 1;
}

void memcontract_run_jobs(void) {
  void* of_job = 0;
  for (int status; (status = JS_ExecutePendingJob(JS_GetRuntime(context), &of_job)) != 0;) {
    if (status < 0) JS_FreeValue(context, JS_GetException(context));
  }
}

const char* memcontract_result(void) {
  return JS_ToCStringLen2(context, 0, result, 0);
}

void memcontract_collect(void) {
  JS_FreeValue(context, result);
  result = (value){0};
  JS_RunGC(JS_GetRuntime(context));
}
