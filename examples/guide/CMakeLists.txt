# An alarm clock that runs JavaScript apps, and knows nothing of memcontract. docs/guide.md takes it from here.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/cortex-m4.cmake)
project(clock C)

add_executable(firmware src/alarm.c src/board.c src/engine.c src/runtime.c)
target_include_directories(firmware PRIVATE duktape)  # a copy of /usr/share/duktape
target_link_libraries(firmware PRIVATE m --specs=nosys.specs)
