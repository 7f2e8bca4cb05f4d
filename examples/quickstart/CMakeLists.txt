cmake_minimum_required(VERSION 3.20)
project(quickstart C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_path(MEMCONTRACT_INCLUDE_DIR memcontract/memcontract.h HINTS ${PROJECT_SOURCE_DIR}/../../macros/include REQUIRED)

# Before building: memcontract header -o build/budgets.h
add_library(timer STATIC timer.c)
target_include_directories(timer PRIVATE ${MEMCONTRACT_INCLUDE_DIR})
target_compile_options(timer PRIVATE -include ${PROJECT_BINARY_DIR}/budgets.h)
