# What other builds find, and the Debian package. archive.sh packs the same files.
# Installed files refer to each other by relative paths.
include(CMakePackageConfigHelpers)
set(data ${CMAKE_INSTALL_DATADIR}/memcontract)

function(write_package folder program_folder home pc_home)
  configure_file(memcontractConfig.cmake.in ${folder}/cmake/memcontract/memcontractConfig.cmake @ONLY)
  write_basic_package_version_file(${folder}/cmake/memcontract/memcontractConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  foreach(name memcontract memcontract-recorder)
    configure_file(${name}.pc.in ${folder}/pkgconfig/${name}.pc @ONLY)
  endforeach()
endfunction()

# With build/bin on the PATH, find_package() finds the first of these.
write_package(${PROJECT_BINARY_DIR}/share ${PROJECT_BINARY_DIR}/bin ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/cmake/memcontract
  OUTPUT_VARIABLE to_bin)
write_package(${CMAKE_CURRENT_BINARY_DIR}/share "\${CMAKE_CURRENT_LIST_DIR}/${to_bin}"
  "\${CMAKE_CURRENT_LIST_DIR}/../../memcontract" "\${pcfiledir}/../memcontract")

# The guide copies from these, beside the program.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/memcontract)
foreach(folder ci editors examples)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/memcontract/${folder} SYMBOLIC)
endforeach()

install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/share/ TYPE DATA)
install(DIRECTORY ../macros/include/ TYPE INCLUDE)
install(DIRECTORY ../macros ../ci ../editors ../zephyr ../esp-idf DESTINATION ${data} USE_SOURCE_PERMISSIONS)
install(DIRECTORY ../examples/duktape ../examples/guide ../examples/quickstart ../examples/watch DESTINATION ${data}/examples
  USE_SOURCE_PERMISSIONS REGEX "/examples/[a-z]+/(build|baselines)$" EXCLUDE)
install(FILES ../cmake/Enforce.cmake ../cmake/RunCheck.cmake DESTINATION ${data}/cmake)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME memcontract)
# The manual lies among the files that it links to.
install(FILES ../README.md ../CHANGELOG.md ../action.yml DESTINATION ${data})
install(DIRECTORY ../docs DESTINATION ${data} PATTERN *.py EXCLUDE)
install(FILES ../checker/report/json.md DESTINATION ${data}/checker/report)
cmake_path(RELATIVE_PATH data BASE_DIRECTORY ${CMAKE_INSTALL_DOCDIR} OUTPUT_VARIABLE from_doc)
file(CREATE_LINK ${from_doc}/docs ${CMAKE_CURRENT_BINARY_DIR}/manual SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/manual TYPE DOC)
install(FILES /usr/share/doc/llvm-19-dev/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME llvm-19-dev OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The memcontract project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "makes firmware memory growth a build failure")
set(CPACK_PACKAGE_DESCRIPTION "Finds what a firmware allocates, has its own compiler measure it, and holds
every build to each release that is still supported.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, bear, cmake")
include(CPack)
