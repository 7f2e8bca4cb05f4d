cmake_minimum_required(VERSION 3.25)
project(memcontract VERSION 0.1.0 LANGUAGES C CXX)

option(MEMCONTRACT_TESTS "Build the unit tests" OFF)
option(MEMCONTRACT_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Host.cmake)

add_subdirectory(contract)
add_subdirectory(checker)
add_subdirectory(runtime-stub)
install(DIRECTORY macros/include/ TYPE INCLUDE)

if(MEMCONTRACT_TESTS)
  add_subdirectory(tests/unit)
endif()
