memcontract_library(dwarf dwarf memcontract_model PkgConfig::elfutils)
target_sources(memcontract_dwarf PRIVATE source_paths.cpp)
memcontract_library(ram ram memcontract_dwarf)
memcontract_library(stack stack memcontract_model)
memcontract_library(build build memcontract_dwarf memcontract_formats)
file(GLOB cache_sources CONFIGURE_DEPENDS cache/*.cpp)
add_library(memcontract_extract STATIC ${cache_sources} allocator_models.cpp certified_types.cpp code_facts.cpp code_heaps.cpp elf_build.cpp heaps.cpp kconfig.cpp link.cpp linked_program.cpp machine_parts.cpp measure.cpp private_files.cpp scan.cpp source_build.cpp witnesses.cpp)
target_link_libraries(memcontract_extract PUBLIC memcontract_build memcontract_machine memcontract_ram memcontract_stack cereal::cereal)

# The scanner lies at the same place beside the program in the build tree and once installed.
set(scanner_folder ${CMAKE_INSTALL_LIBEXECDIR}/memcontract)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBEXECDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE from_bin)
target_compile_definitions(memcontract_extract PRIVATE MEMCONTRACT_SCANNER="${from_bin}/memcontract/memcontract-scan"
  MEMCONTRACT_MACROS="${PROJECT_SOURCE_DIR}/macros/include")

file(GLOB scanner_sources CONFIGURE_DEPENDS scan/*.cpp)
add_executable(memcontract-scan ${scanner_sources} ${PROJECT_SOURCE_DIR}/packaging/arc4random.c)
target_link_libraries(memcontract-scan PRIVATE memcontract_extract static_clang)
set_target_properties(memcontract-scan PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_bin}/memcontract)
install(TARGETS memcontract-scan DESTINATION ${scanner_folder})
