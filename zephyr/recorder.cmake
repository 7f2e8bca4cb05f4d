# Builds the recorder into the image, hooked into every sys_heap.
set(stub ${CMAKE_CURRENT_LIST_DIR}/../runtime-stub)
zephyr_include_directories(${stub}/include)
zephyr_compile_definitions(MEMCONTRACT_ZEPHYR)
zephyr_sources(${stub}/recorder.c ${stub}/budget.c ${stub}/adapters/zephyr.c)

set(hooks
  sys_heap_init sys_heap_alloc sys_heap_noalign_alloc sys_heap_aligned_alloc sys_heap_realloc sys_heap_aligned_realloc
  sys_heap_free k_malloc k_calloc k_realloc k_aligned_alloc k_heap_alloc k_heap_aligned_alloc)
# Another C library's malloc does not end in a sys_heap, and its own adapter hooks these names.
if(CONFIG_MINIMAL_LIBC_MALLOC OR CONFIG_COMMON_LIBC_MALLOC)
  zephyr_compile_definitions(MEMCONTRACT_ZEPHYR_MALLOC)
  list(APPEND hooks malloc calloc realloc)
endif()
list(TRANSFORM hooks PREPEND -Wl,--wrap=)
zephyr_link_libraries(${hooks} -Wl,--build-id=sha1)
zephyr_linker_sources(SECTIONS ${CMAKE_CURRENT_LIST_DIR}/build_id.ld)
