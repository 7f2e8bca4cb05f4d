# Settings and libraries shared by everything that runs on the host.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${MEMCONTRACT_WERROR}>:-Werror>)

find_package(CLI11 REQUIRED)
find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_library(LIBCLANG_LIBRARY NAMES clang-19 clang HINTS /usr/lib/llvm-19/lib REQUIRED)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS /usr/lib/llvm-19/include REQUIRED)

# memcontract_library(NAME FOLDER [LIBRARY...]): the sources in FOLDER become memcontract_NAME.
function(memcontract_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(memcontract_${name} STATIC ${sources})
  target_include_directories(memcontract_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(memcontract_${name} PUBLIC fmt::fmt ${ARGN})
endfunction()
