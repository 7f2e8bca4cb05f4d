# A firmware that knows nothing of memcontract. docs/start.md takes it from here.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/cortex-m4.cmake)
project(alarms C)

add_library(alarm STATIC src/alarm.c)
add_executable(firmware src/main.c)
target_link_libraries(firmware PRIVATE alarm --specs=nosys.specs)
