memcontract_library(trace . memcontract_contract cereal::cereal tsl::robin_map ZLIB::ZLIB)
target_include_directories(memcontract_trace SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})

# Like the scanner, the library lies at the same place beside the program in the build tree and once installed.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBEXECDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE from_bin)
target_compile_definitions(memcontract_trace PRIVATE
  MEMCONTRACT_PRELOAD_LIBRARY="${from_bin}/memcontract/libmemcontract-preload.so")

set(stub ${PROJECT_SOURCE_DIR}/runtime-stub)
add_library(memcontract-preload MODULE ${stub}/preload/preload.c ${stub}/recorder.c ${stub}/ports/posix.c)
target_include_directories(memcontract-preload PRIVATE ${stub}/include ${stub}/preload)
target_compile_definitions(memcontract-preload PRIVATE MEMCONTRACT_CONFIG="config.h" _GNU_SOURCE)
# C++ exceptions pass through its operator new.
target_compile_options(memcontract-preload PRIVATE -O2 -fexceptions -fno-builtin-malloc)
target_link_libraries(memcontract-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(memcontract-preload PROPERTIES C_VISIBILITY_PRESET hidden UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_bin}/memcontract)
install(TARGETS memcontract-preload DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/memcontract)
