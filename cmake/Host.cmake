# Settings and libraries shared by everything that runs on the host.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${MEMCONTRACT_WERROR}>:-Werror>)
# In a unity build, GCC takes every source for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# A cache knows the program that wrote it by this id.
add_link_options(LINKER:--build-id)
if(MEMCONTRACT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(CLI11 REQUIRED)
find_package(cereal REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
pkg_check_modules(z3 REQUIRED IMPORTED_TARGET z3)
find_path(CLANG_INCLUDE_DIR clang/CodeGen/ModuleBuilder.h HINTS /usr/lib/llvm-19/include REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# Clang and LLVM are linked statically. That takes a third of their shared libraries' bytes, and of the time to load them.
set(clang_archives APINotes AST ASTMatchers Analysis Basic CodeGen Driver Edit Frontend Lex Parse Sema Serialization Support)
list(TRANSFORM clang_archives REPLACE ".+" "${CLANG_INCLUDE_DIR}/../lib/libclang\\0.a")
file(GLOB llvm_archives ${CLANG_INCLUDE_DIR}/../lib/libLLVM*.a)
add_library(static_clang INTERFACE)
target_include_directories(static_clang SYSTEM INTERFACE ${CLANG_INCLUDE_DIR})
target_link_libraries(static_clang INTERFACE -Wl,--start-group ${clang_archives} ${llvm_archives} -Wl,--end-group
  ZLIB::ZLIB PkgConfig::zstd)
# The unused code that this drops refers to Polly, which Debian packages apart.
target_link_options(static_clang INTERFACE LINKER:--gc-sections)

# memcontract_library(NAME FOLDER [LIBRARY...]): the sources in FOLDER become memcontract_NAME.
function(memcontract_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(memcontract_${name} STATIC ${sources})
  target_include_directories(memcontract_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(memcontract_${name} PUBLIC fmt::fmt ${ARGN})
endfunction()
