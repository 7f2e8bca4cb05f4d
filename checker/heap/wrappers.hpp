// Tells the functions that only pass a request on, such as `xmalloc`, from those that want the block. A trace
// has one return address for each request and no code, so the name is all there is to go by.
#pragma once

#include <string_view>

namespace memcontract::heap {

/// True of `js_malloc_rt` and `operator new`, and not of `timer_alloc`, which is likely to know its type.
bool is_allocator_wrapper(std::string_view function);

}  // namespace memcontract::heap
