cmake_minimum_required(VERSION 3.20)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/board/cortex-m4.cmake)
project(watch C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Release 1.0 has them all off.
option(WATCH_REPEATING_TIMERS "Give timers a period: a field that their padding absorbs" OFF)
option(WATCH_STRING_INDEX "Turn on DUK_USE_HSTRING_ARRIDX: every string grows by 4 bytes" OFF)
option(WATCH_GLYPH_CACHE "Keep drawn text in a static buffer: the heap is that much smaller" OFF)
option(WATCH_INTERVALS "Give apps setInterval(), written in JavaScript: no struct grows" OFF)
option(WATCH_FASTER_LOOKUP "Give an object a hash table from 4 properties, and not from 8: only logic changes" OFF)

set(checkout ${PROJECT_SOURCE_DIR}/../..)
find_program(MEMCONTRACT memcontract HINTS ${checkout}/build/bin REQUIRED)
find_path(MEMCONTRACT_INCLUDE_DIR memcontract/memcontract.h HINTS ${checkout}/macros/include REQUIRED)
find_path(MEMCONTRACT_RECORDER_DIR targets.cmake
  HINTS ${MEMCONTRACT_INCLUDE_DIR}/../../runtime-stub ${MEMCONTRACT_INCLUDE_DIR}/../share/memcontract/runtime-stub REQUIRED)
include(${MEMCONTRACT_RECORDER_DIR}/targets.cmake)
find_path(DUKTAPE_DIR duktape.c PATHS /usr/share/duktape REQUIRED)

# Written while configuring, so that the compile database can be checked before anything is built.
set(budgets ${PROJECT_BINARY_DIR}/budgets.h)
execute_process(COMMAND ${MEMCONTRACT} header -o ${budgets}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS memcontract.yaml)
add_compile_options(-g -Og -fcallgraph-info=su -ffunction-sections -fdata-sections -include ${budgets})
include_directories(${MEMCONTRACT_INCLUDE_DIR} ${DUKTAPE_DIR})

add_library(engine STATIC src/engine.c)
target_compile_definitions(engine PRIVATE
  WATCH_STRING_INDEX=$<BOOL:${WATCH_STRING_INDEX}> WATCH_FASTER_LOOKUP=$<BOOL:${WATCH_FASTER_LOOKUP}>)
target_link_libraries(engine PRIVATE memcontract::recorder_headers)

add_executable(watch board/startup.c src/app_heap.c src/bindings.c src/main.c src/timer.c src/window.c)
set_target_properties(watch PROPERTIES SUFFIX .elf LINK_DEPENDS ${PROJECT_SOURCE_DIR}/board/mps2-an386.ld)
target_compile_definitions(watch PRIVATE
  WATCH_REPEATING_TIMERS=$<BOOL:${WATCH_REPEATING_TIMERS}> WATCH_INTERVALS=$<BOOL:${WATCH_INTERVALS}>
  WATCH_GLYPH_CACHE=$<BOOL:${WATCH_GLYPH_CACHE}>)
target_compile_options(watch PRIVATE -Wall -Wextra -Werror)
target_link_options(watch PRIVATE -nostartfiles --specs=rdimon.specs -Wl,--gc-sections,--build-id=sha1
  -T${PROJECT_SOURCE_DIR}/board/mps2-an386.ld)
target_link_libraries(watch PRIVATE engine memcontract::duktape memcontract::semihosting m)
