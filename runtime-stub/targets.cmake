# Link memcontract::recorder or any of the others, which bring it along. Link them into one target only, such
# as the executable; a library that just calls the recorder links memcontract::recorder_headers.
if(TARGET memcontract::recorder)
  return()
endif()

function(memcontract_recorder_part name needs)
  add_library(memcontract::${name} INTERFACE IMPORTED GLOBAL)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  set_target_properties(memcontract::${name} PROPERTIES INTERFACE_SOURCES "${ARGN}")
  if(needs)
    target_link_libraries(memcontract::${name} INTERFACE memcontract::${needs})
  endif()
endfunction()

memcontract_recorder_part(recorder_headers "")
# The second folder is for the adapters that are included into their engine's file.
target_include_directories(memcontract::recorder_headers INTERFACE
  ${CMAKE_CURRENT_LIST_DIR}/include ${CMAKE_CURRENT_LIST_DIR})

memcontract_recorder_part(recorder recorder_headers recorder.c budget.c)
memcontract_recorder_part(uart recorder ports/uart.c)
memcontract_recorder_part(semihosting recorder ports/semihosting.c)
memcontract_recorder_part(posix recorder ports/posix.c)
memcontract_recorder_part(newlib recorder adapters/newlib.c)
memcontract_recorder_part(picolibc recorder adapters/picolibc.c)
memcontract_recorder_part(freertos recorder adapters/freertos.c)
memcontract_recorder_part(duktape recorder adapters/allocator.c)
memcontract_recorder_part(mujs recorder adapters/allocator.c adapters/mujs_adapter.c)
memcontract_recorder_part(quickjs recorder adapters/allocator.c adapters/quickjs_adapter.c)
memcontract_recorder_part(jerryscript recorder adapters/jerryscript_adapter.c)
memcontract_recorder_part(xs recorder adapters/xs_adapter.c)

target_link_options(memcontract::newlib INTERFACE
  "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=memalign"
  "LINKER:--wrap=_malloc_r,--wrap=_calloc_r,--wrap=_realloc_r,--wrap=_memalign_r,--wrap=_free_r")
target_link_options(memcontract::jerryscript INTERFACE
  "LINKER:--wrap=jmem_heap_alloc_block,--wrap=jmem_heap_alloc_block_null_on_error"
  "LINKER:--wrap=jmem_heap_realloc_block,--wrap=jmem_heap_free_block"
  "LINKER:--wrap=jmem_pools_alloc,--wrap=jmem_pools_free,--wrap=jmem_pools_collect_empty")
target_link_options(memcontract::picolibc INTERFACE
  "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=memalign,--wrap=aligned_alloc,--wrap=free")
target_compile_definitions(memcontract::freertos INTERFACE MEMCONTRACT_FREERTOS)
target_link_options(memcontract::freertos INTERFACE "LINKER:--wrap=pvPortMalloc,--wrap=pvPortCalloc,--wrap=vPortFree")
target_link_options(memcontract::xs INTERFACE
  "LINKER:--wrap=fxNewSlot,--wrap=fxDuplicateSlot,--wrap=fxCollect"
  "LINKER:--wrap=fxNewChunk,--wrap=fxNewGrowableChunk,--wrap=fxRenewChunk")
