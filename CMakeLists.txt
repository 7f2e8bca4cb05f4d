cmake_minimum_required(VERSION 3.21...3.25)
project(memcontract VERSION 0.2.0 LANGUAGES NONE)

# Inside a firmware's project, as with FetchContent, the compiler is the device's: only its sources are offered.
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Enforce.cmake)
  return()
endif()

option(MEMCONTRACT_TESTS "Build the unit tests" OFF)
option(MEMCONTRACT_SANITIZE "Build with ASan and UBSan, and link the fuzzer; needs Clang" OFF)
option(MEMCONTRACT_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

enable_language(C CXX)
include(GNUInstallDirs)
include(cmake/Host.cmake)

add_subdirectory(contract)
add_subdirectory(checker)
add_subdirectory(runtime-stub)
add_subdirectory(packaging)

if(MEMCONTRACT_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
