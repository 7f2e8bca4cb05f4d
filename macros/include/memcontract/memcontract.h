/* Holds structs to the budgets of a memory contract, and pads them up to those budgets.
 *
 * Alone, these macros add no byte and change no offset. The header that `memcontract header` writes turns
 * them on, key by key; give it to every file with `-include`. A padded struct becomes
 *
 *     struct key { union { struct { FIELDS }; unsigned char memcontract_pad_key[BUDGET]; }; };
 *
 * so the compiler derives the padding, and a struct exactly at its budget needs no zero-length array.
 *
 * To pad by hand, give the key `{budget: 32, pad: struct}` under the contract's `types`, and write one of
 * these:
 *
 *     MEMCONTRACT_TYPEDEF_STRUCT(timer, uint32_t due; void* callback;);
 *
 *     struct text { MEMCONTRACT_BEGIN(text) uint16_t length; MEMCONTRACT_END(text) char data[]; };
 *     MEMCONTRACT_ASSERT(text, struct text);
 *
 * The key is an exact one of the contract; budgets on patterns do not reach the macros. The build stops if a
 * struct outgrows its budget, or if a padded budget is no multiple of its alignment. Fields keep their
 * offsets, but:
 *
 * - `= {1, 2}` gives -Wmissing-braces. Name the fields, or use MEMCONTRACT_INIT.
 * - `= {0}` may leave the padding uncleared. Use memset() before you compare, hash or send the bytes.
 * - C++ methods and nested types go outside BEGIN and END. GCC refuses a member with a constructor there, so
 *   give such a type a budget without `pad`.
 *
 * The checker alone defines MEMCONTRACT_CHECKER, under which an assertion only marks its key, and
 * MEMCONTRACT_PLAIN_key, which leaves that key unpadded to show whether padding moved a field.
 *
 * This file includes no system header and defines no object. It serves C99 and later, and C++11 and later.
 */
#ifndef MEMCONTRACT_MEMCONTRACT_H
#define MEMCONTRACT_MEMCONTRACT_H

/* A build may name the generated header here, so that only the files that use these macros depend on it. */
#ifdef MEMCONTRACT_BUDGETS_HEADER
#include MEMCONTRACT_BUDGETS_HEADER
#endif

/* Each public macro pastes its key itself: handed on as an argument, a key that is also the name of a macro
 * would be replaced, and its budget silently lost. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and declarations */

/* Surround all the fields of a struct, but for a flexible tail, which follows END. Neither takes a
 * semicolon, and neither checks the size: follow the struct with MEMCONTRACT_ASSERT. */
#define MEMCONTRACT_BEGIN(key) MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_OPEN)()
#define MEMCONTRACT_END(key) \
  MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_CLOSE)( \
      memcontract_pad_##key, MEMCONTRACT_BUDGET_##key, )

/* The same inside a struct that has the `packed` attribute, which does not reach the inner struct. */
#define MEMCONTRACT_BEGIN_PACKED(key) MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_OPEN)()
#define MEMCONTRACT_END_PACKED(key) \
  MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_CLOSE)( \
      memcontract_pad_##key, MEMCONTRACT_BUDGET_##key, __attribute__((__packed__)))

/* Before the declaration of a struct that has nothing outside BEGIN and END, for -std=c99 -pedantic. */
#define MEMCONTRACT_EXTENSION(key) MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_EXTENSION)()

/* MEMCONTRACT_ASSERT(key, TYPE); stops the build if TYPE is past the key's budget. It is a declaration, for
 * file, function or class scope. */
#define MEMCONTRACT_ASSERT(key, ...) \
  MEMCONTRACT_IMPL_ASSERT(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_PADDED_##key)( \
      #key, memcontract_asserted_##key, MEMCONTRACT_BUDGET_##key, __VA_ARGS__)

/* MEMCONTRACT_TYPEDEF_STRUCT(key, FIELDS); declares `struct key` and the typedef `key`, pads and asserts. */
#define MEMCONTRACT_TYPEDEF_STRUCT(key, ...) \
  MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_EXTENSION)() typedef struct key { \
    MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_OPEN)() \
    __VA_ARGS__ \
    MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_CLOSE)( \
        memcontract_pad_##key, MEMCONTRACT_BUDGET_##key, ) \
  } key; \
  MEMCONTRACT_IMPL_ASSERT(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_PADDED_##key)( \
      #key, memcontract_asserted_##key, MEMCONTRACT_BUDGET_##key, key)

/* The same for a packed struct. */
#define MEMCONTRACT_TYPEDEF_STRUCT_PACKED(key, ...) \
  MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_EXTENSION)() \
  typedef struct __attribute__((__packed__)) key { \
    MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_OPEN)() \
    __VA_ARGS__ \
    MEMCONTRACT_IMPL_IF(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_CLOSE)( \
        memcontract_pad_##key, MEMCONTRACT_BUDGET_##key, __attribute__((__packed__))) \
  } key; \
  MEMCONTRACT_IMPL_ASSERT(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_PADDED_##key)( \
      #key, memcontract_asserted_##key, MEMCONTRACT_BUDGET_##key, key)

/* `T t = MEMCONTRACT_INIT(key, 1, 2);` is `{1, 2}`, with the further braces that padding calls for. */
#define MEMCONTRACT_INIT(key, ...) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_PADDED_##key, MEMCONTRACT_IMPL_BRACES_3, MEMCONTRACT_IMPL_BRACES_1)( \
      __VA_ARGS__)

/* MEMCONTRACT_GRANT(release): the bytes of heap that the reserve grants to an app built for the release of that
 * name, as a size_t; 0 if it has no grant. MEMCONTRACT_RESERVE is the reserve's total. */
#define MEMCONTRACT_GRANT(release) MEMCONTRACT_IMPL_GRANT(release)
#ifndef MEMCONTRACT_RESERVE
#define MEMCONTRACT_RESERVE 0u
#endif

/* Padding at allocation: the struct stays tight, and an app pays the size that its SDK generation was
 * promised. Each of these is a size_t that is never less than sizeof(TYPE): it stops the build if TYPE is past
 * the smallest promise, and is sizeof(TYPE) where there is no promise. With `pad: allocation`:
 *
 *     app_alloc(MEMCONTRACT_SIZEOF_FOR(layer, Layer, app->generation));
 *
 * An unknown generation means the newest. The check trusts each use of MEMCONTRACT_SIZEOF_EXACT. */

/* MEMCONTRACT_SIZEOF(key, TYPE): the promise to the newest generation. */
#define MEMCONTRACT_SIZEOF(key, ...) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_IMPL_PROMISED, MEMCONTRACT_IMPL_UNPROMISED)( \
      #key, MEMCONTRACT_BUDGET_##key, MEMCONTRACT_PROMISE_##key, 0x7fff, __VA_ARGS__)

/* The promise to a generation, which may be chosen at run time. It is evaluated more than once. */
#define MEMCONTRACT_SIZEOF_FOR(key, type, generation) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_IMPL_PROMISED, MEMCONTRACT_IMPL_UNPROMISED)( \
      #key, MEMCONTRACT_BUDGET_##key, MEMCONTRACT_PROMISE_##key, generation, type)

/* MEMCONTRACT_SIZEOF_EXACT(key, TYPE): the true size, for system code. */
#define MEMCONTRACT_SIZEOF_EXACT(key, ...) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_IMPL_PROMISED, MEMCONTRACT_IMPL_UNPROMISED)( \
      #key, MEMCONTRACT_BUDGET_##key, MEMCONTRACT_IMPL_TRUE_SIZE, 0, __VA_ARGS__)

/* The number of one of the contract's generations, from 0 for the oldest. Without the header, all are 0. */
#define MEMCONTRACT_GENERATION(name) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_GENERATED, MEMCONTRACT_GENERATION_##name, 0)

/* Whether a generation has the type: 0 only if the key's budget lists others and not this one. It also works
 * in #if. */
#define MEMCONTRACT_HAS(key, generation) \
  MEMCONTRACT_IMPL_PICK(MEMCONTRACT_CAPPED_##key, MEMCONTRACT_IMPL_HAS, MEMCONTRACT_IMPL_HAS_ALL)( \
      MEMCONTRACT_PROMISE_##key, generation)

/* Nothing below is for direct use. */

/* Gives `yes` if `flag` is a macro defined as 1, and otherwise `no`: only then does the paste make a comma,
 * which shifts the arguments. */
#define MEMCONTRACT_IMPL_PICK(flag, yes, no) MEMCONTRACT_IMPL_PASTE(flag, yes, no)
#define MEMCONTRACT_IMPL_PASTE(value, yes, no) MEMCONTRACT_IMPL_SHIFT(MEMCONTRACT_IMPL_IS_##value, yes, no)
#define MEMCONTRACT_IMPL_IS_1 ~,
#define MEMCONTRACT_IMPL_SHIFT(comma, yes, no) MEMCONTRACT_IMPL_SECOND(comma yes, no, ~)
#define MEMCONTRACT_IMPL_SECOND(first, second, ...) second
#define MEMCONTRACT_IMPL_IF(flag, macro) MEMCONTRACT_IMPL_PICK(flag, macro, MEMCONTRACT_IMPL_NOTHING)
#define MEMCONTRACT_IMPL_NOTHING(...)

#define MEMCONTRACT_IMPL_OPEN() MEMCONTRACT_IMPL_EXTENSION() union { struct {
#define MEMCONTRACT_IMPL_CLOSE(pad, budget, attribute) } attribute; unsigned char pad[budget]; } attribute;
#define MEMCONTRACT_IMPL_BRACES_1(...) {__VA_ARGS__}
#define MEMCONTRACT_IMPL_BRACES_3(...) {{{__VA_ARGS__}}}

#if defined(__GNUC__) || defined(__clang__)
#define MEMCONTRACT_IMPL_EXTENSION() __extension__
#define MEMCONTRACT_IMPL_ALIGNOF __alignof__
#elif defined(__cplusplus)
#define MEMCONTRACT_IMPL_EXTENSION()
#define MEMCONTRACT_IMPL_ALIGNOF alignof
#else
#define MEMCONTRACT_IMPL_EXTENSION()
#define MEMCONTRACT_IMPL_ALIGNOF _Alignof
#endif

#ifdef __cplusplus
#define MEMCONTRACT_IMPL_REQUIRE(condition, message) static_assert(condition, message)
#else
/* In strict C99, glibc defines _Static_assert() as a macro that drops the message. NOTHING() keeps the
 * keyword from its bracket until the preprocessor has passed it. */
#define MEMCONTRACT_IMPL_REQUIRE(condition, message) \
  MEMCONTRACT_IMPL_EXTENSION() _Static_assert MEMCONTRACT_IMPL_NOTHING() (condition, message)
#endif

#define MEMCONTRACT_IMPL_TEXT(number) #number
#define MEMCONTRACT_IMPL_NO_BUDGET(...) MEMCONTRACT_IMPL_REQUIRE(1, "")
#define MEMCONTRACT_IMPL_FITS(name, limit, budget, ...) \
  MEMCONTRACT_IMPL_REQUIRE(sizeof(__VA_ARGS__) <= (limit), \
      "memcontract: " name " is over its budget of " MEMCONTRACT_IMPL_TEXT(budget) " bytes")
#define MEMCONTRACT_IMPL_CAPPED(name, mark, budget, ...) MEMCONTRACT_IMPL_FITS(name, budget, budget, __VA_ARGS__)
/* The compiler rounds a padded struct up to its alignment, which must not read as growth. */
#define MEMCONTRACT_IMPL_PADDED(name, mark, budget, ...) \
  MEMCONTRACT_IMPL_REQUIRE((budget) % MEMCONTRACT_IMPL_ALIGNOF(__VA_ARGS__) == 0, \
      "memcontract: " name " is padded to a budget of " MEMCONTRACT_IMPL_TEXT(budget) \
      " bytes, which is not a multiple of its alignment"); \
  MEMCONTRACT_IMPL_FITS(name, (budget) + MEMCONTRACT_IMPL_ALIGNOF(__VA_ARGS__) - 1, budget, __VA_ARGS__)
#define MEMCONTRACT_IMPL_MARK(name, mark, ...) __extension__ typedef char mark __attribute__((__unused__))

#ifdef MEMCONTRACT_GRANTS
static __inline__ __attribute__((__unused__)) int memcontract_is_release(const char* name, const char* known) {
  while (*known && *name == *known) ++name, ++known;
  return *name == *known;
}
#define MEMCONTRACT_IMPL_TRY_GRANT(known, bytes) if (memcontract_is_release(release, known)) return bytes;
static __inline__ __attribute__((__unused__)) __SIZE_TYPE__ memcontract_grant(const char* release) {
  if (!release) return 0;
  MEMCONTRACT_GRANTS(MEMCONTRACT_IMPL_TRY_GRANT)
  return 0;
}
#define MEMCONTRACT_IMPL_GRANT(release) memcontract_grant(release)
#else
#define MEMCONTRACT_IMPL_GRANT(release) (0 * sizeof(*(release)))
#endif

#define MEMCONTRACT_IMPL_TRUE_SIZE(generation, otherwise) (otherwise)
#define MEMCONTRACT_IMPL_HAS(promise, generation) (promise(generation, 0) + 0 * (generation) != 0)
#define MEMCONTRACT_IMPL_HAS_ALL(promise, generation) (1 + 0 * (generation))
#define MEMCONTRACT_IMPL_UNPROMISED(name, budget, promise, generation, ...) \
  (sizeof(__VA_ARGS__) + 0 * sizeof((generation) + 0))
#define MEMCONTRACT_IMPL_PROMISED(name, budget, promise, generation, ...) \
  (MEMCONTRACT_IMPL_CHECKED(name, budget, promise(generation, sizeof(__VA_ARGS__)), __VA_ARGS__) + \
   0 * sizeof((generation) + 0))

#if defined(MEMCONTRACT_CHECKER) && MEMCONTRACT_CHECKER
/* The checker knows this test by its name, and ties the size to the type. */
enum { memcontract_sized_by_macro };
#define MEMCONTRACT_IMPL_CHECKED(name, budget, size, ...) (memcontract_sized_by_macro ? sizeof(__VA_ARGS__) : (size))
#elif defined(__cplusplus)
extern "C++" {
template <class Type, unsigned long long budget>
struct memcontract_over_budget {
  static_assert(sizeof(Type) <= budget, "memcontract: a type is over its budget");
};
}
#define MEMCONTRACT_IMPL_CHECKED(name, budget, size, ...) \
  ((size) + 0 * sizeof(memcontract_over_budget<__VA_ARGS__, budget>))
#else
#define MEMCONTRACT_IMPL_CHECKED(name, budget, size, ...) \
  ((size) + 0 * MEMCONTRACT_IMPL_EXTENSION() sizeof(struct { \
     _Static_assert MEMCONTRACT_IMPL_NOTHING() (sizeof(__VA_ARGS__) <= (budget), \
         "memcontract: " name " is over its budget of " MEMCONTRACT_IMPL_TEXT(budget) " bytes"); \
     char memcontract_unused; \
   }))
#endif

#if defined(MEMCONTRACT_CHECKER) && MEMCONTRACT_CHECKER
/* The checker has to compile an oversize struct to explain it, and looks for the mark of each assertion. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wtypedef-redefinition" /* __extension__ does not cover it in C99 */
#endif
#define MEMCONTRACT_IMPL_ASSERT(capped, padded) \
  MEMCONTRACT_IMPL_PICK(capped, MEMCONTRACT_IMPL_MARK, MEMCONTRACT_IMPL_NO_BUDGET)
#else
#define MEMCONTRACT_IMPL_ASSERT(capped, padded) \
  MEMCONTRACT_IMPL_PICK(padded, MEMCONTRACT_IMPL_PADDED, \
      MEMCONTRACT_IMPL_PICK(capped, MEMCONTRACT_IMPL_CAPPED, MEMCONTRACT_IMPL_NO_BUDGET))
#endif

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
