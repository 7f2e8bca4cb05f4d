/* C++ exceptions and casts, as the Itanium ABI describes them. The machine stops at every landing pad on its
 * way out, and a pad that catches nothing resumes, so there is no search beforehand. */
#include "runtime.h"

/* Leaves calls until one has a landing pad. */
void memcontract_unwind(void);

struct type;

struct base {
  const struct type* type;
  long offset_and_flags;
};

/* A std::type_info. Its virtual table tells which of the rest it has. */
struct type {
  const void* const* table;
  const char* name;
  union {
    const struct type* only_base;
    struct {
      unsigned flags, count;
      struct base bases[1];
    };
  };
};

const void* const with_one_base[3] LINKED_AS("_ZTVN10__cxxabiv120__si_class_type_infoE") = {0};
const void* const with_bases[3] LINKED_AS("_ZTVN10__cxxabiv121__vmi_class_type_infoE") = {0};
const void* const of_pointer[3] LINKED_AS("_ZTVN10__cxxabiv119__pointer_type_infoE") = {0};

#define STANDARD_TYPE(variable, name, base) \
  const struct type variable LINKED_AS("_ZTI" name) = {with_one_base + 2, name, {base}}
STANDARD_TYPE(std_exception, "St9exception", 0);
STANDARD_TYPE(std_bad_alloc, "St9bad_alloc", &std_exception);
STANDARD_TYPE(std_logic_error, "St11logic_error", &std_exception);
STANDARD_TYPE(std_out_of_range, "St12out_of_range", &std_logic_error);
STANDARD_TYPE(std_length_error, "St12length_error", &std_logic_error);
STANDARD_TYPE(std_invalid_argument, "St16invalid_argument", &std_logic_error);
STANDARD_TYPE(std_runtime_error, "St13runtime_error", &std_exception);
STANDARD_TYPE(std_range_error, "St11range_error", &std_runtime_error);
STANDARD_TYPE(std_overflow_error, "St14overflow_error", &std_runtime_error);

/* A std::logic_error or a std::runtime_error. Its message lies on the heap, after a length, a capacity and a
 * count. */
struct error {
  const void* const* table;
  char* message;
};

static int* further_owners(const struct error* error) {
  return (int*)(error->message - WORDS(1));
}

struct error* end_error(struct error* error) {
  if (error->message && (*further_owners(error))-- == 0) free(error->message - WORDS(3));
  return error;
}

const char* error_message(const struct error* error) {
  return error->message ? error->message : "";
}

struct error* make_error(struct error* error, const char* message) {
  static const void* const table[] = {(const void*)end_error, 0, (const void*)error_message};
  const size_t size = strlen(message) + 1;
  *error = (struct error){table, 0};
  if (size == 1) return error;
  char* block = malloc(WORDS(3) + size);
  if (!block) abort();
  error->message = memmove(block + WORDS(3), message, size);
  *further_owners(error) = 0;
  return error;
}

/* A std::string begins with the address of its characters. */
struct error* make_error_of_string(struct error* error, const char* const* string) {
  return make_error(error, *string);
}

struct error* copy_error(struct error* error, const struct error* other) {
  make_error(error, "")->message = other->message;
  if (error->message) ++*further_owners(error);
  return error;
}

/* A class has each constructor and destructor twice: for whole objects, and for bases. */
#define ERROR_MEMBER(function, name, member, kind, parameters)                                             \
  __typeof__(function) function##name##kind##parameters LINKED_AS("_ZNSt" #name #member #kind #parameters) \
      __attribute__((alias(#function)))
#define ERROR_PART(name, kind)                                           \
  ERROR_MEMBER(make_error, name, C, kind, EPKc);                         \
  ERROR_MEMBER(make_error_of_string, name, C, kind,                      \
               ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE); \
  ERROR_MEMBER(copy_error, name, C, kind, ERKS_);                        \
  ERROR_MEMBER(copy_error, name, C, kind, EOS_);                         \
  ERROR_MEMBER(end_error, name, D, kind, Ev)
#define ERROR_CLASS(name) \
  ERROR_PART(name, 1);    \
  ERROR_PART(name, 2)
ERROR_CLASS(11logic_error);
ERROR_CLASS(12out_of_range);
ERROR_CLASS(12length_error);
ERROR_CLASS(16invalid_argument);
ERROR_CLASS(13runtime_error);
ERROR_CLASS(11range_error);
ERROR_CLASS(14overflow_error);
const char* logic_message(const struct error*) LINKED_AS("_ZNKSt11logic_error4whatEv")
    __attribute__((alias("error_message")));
const char* runtime_message(const struct error*) LINKED_AS("_ZNKSt13runtime_error4whatEv")
    __attribute__((alias("error_message")));

/* The part of an object that is a `wanted`, or null. */
static char* find_base(char* object, const struct type* type, const struct type* wanted) {
  enum { is_virtual = 1, flag_bits = 8 };
  if (type == wanted) return object;
  if (type->table == with_one_base + 2)
    return type->only_base ? find_base(object, type->only_base, wanted) : 0;
  for (unsigned i = 0; type->table == with_bases + 2 && i < type->count; i++) {
    const struct base* base = type->bases + i;
    long offset = base->offset_and_flags >> flag_bits;
    if (base->offset_and_flags & is_virtual) offset = *(long*)(*(char**)object + offset);
    char* found = find_base(object + offset, base->type, wanted);
    if (found) return found;
  }
  return 0;
}

void* cast(char* object, const struct type* from, const struct type* to) LINKED_AS("__dynamic_cast");
void* cast(char* object, const struct type* from, const struct type* to) {
  (void)from;
  const long* table = *(const long**)object;
  return find_base(object + table[-2], (const struct type*)table[-1], to);
}

/* It lies before the thrown object. */
struct exception {
  const struct type* type;
  void (*destroy)(void*);
  struct exception* outer; /* the one that was being handled when this was caught */
  void* caught_as;
  int handlers;
  int is_rethrown;
};

/* What libstdc++ takes for its own header. */
#if defined __arm__ || __SIZEOF_POINTER__ == 8
enum { header_bytes = 128 };
#else
enum { header_bytes = 96 };
#endif

static struct exception* in_flight;
static struct exception* being_handled;

static char* object_of(struct exception* exception) {
  return (char*)exception + header_bytes;
}

void* allocate_exception(size_t size) LINKED_AS("__cxa_allocate_exception");
void* allocate_exception(size_t size) {
  struct exception* exception = malloc(header_bytes + size);
  if (!exception) abort();
  return object_of(exception);
}

void free_exception(char* object) LINKED_AS("__cxa_free_exception");
void free_exception(char* object) {
  free(object - header_bytes);
}

void memcontract_resume(struct exception* exception) {
  in_flight = exception;
  memcontract_unwind();
}

void throw_exception(char* object, const struct type* type, void (*destroy)(void*)) LINKED_AS("__cxa_throw");
void throw_exception(char* object, const struct type* type, void (*destroy)(void*)) {
  struct exception* exception = (struct exception*)(object - header_bytes);
  *exception = (struct exception){.type = type, .destroy = destroy, .caught_as = object};
  memcontract_resume(exception);
}

void rethrow(void) LINKED_AS("__cxa_rethrow");
void rethrow(void) {
  if (!being_handled) abort();
  being_handled->is_rethrown = 1;
  memcontract_resume(being_handled);
}

struct exception* memcontract_exception(void) {
  return in_flight;
}

/* The first of a landing pad's types that catches the exception, as a number; 0 for `...` and for none. */
int memcontract_catching_type(int count, ...) {
  va_list types;
  va_start(types, count);
  const struct type* catching = 0;
  for (int i = 0; i < count && !catching; i++) {
    const struct type* wanted = va_arg(types, const struct type*);
    if (!wanted) break;
    char* part = find_base(object_of(in_flight), in_flight->type, wanted);
    if (!part) continue;
    catching = wanted;
    in_flight->caught_as = wanted->table == of_pointer + 2 ? *(void**)part : part;
  }
  va_end(types);
  return (int)(size_t)catching;
}

const struct type char_pointer LINKED_AS("_ZTIPKc") = {of_pointer + 2, "PKc"};

void* exception_object(struct exception* exception) LINKED_AS("__cxa_get_exception_ptr");
void* exception_object(struct exception* exception) {
  return exception->caught_as;
}

void* begin_catch(struct exception* exception) LINKED_AS("__cxa_begin_catch");
void* begin_catch(struct exception* exception) {
  if (exception != being_handled) exception->outer = being_handled;
  being_handled = exception;
  exception->handlers++;
  exception->is_rethrown = 0;
  return exception->caught_as;
}

void end_catch(void) LINKED_AS("__cxa_end_catch");
void end_catch(void) {
  struct exception* exception = being_handled;
  if (--exception->handlers > 0) return;
  being_handled = exception->outer;
  if (exception->is_rethrown) return;
  if (exception->destroy) exception->destroy(object_of(exception));
  free(exception);
}
