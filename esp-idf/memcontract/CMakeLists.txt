# The ESP-IDF component. It always offers the macros, which do nothing alone, and enforces with CONFIG_MEMCONTRACT.
# ESP-IDF also runs this file as a script, which ends at the first call.
idf_component_register(INCLUDE_DIRS ../../macros/include)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/Enforce.cmake)

function(_memcontract_enforce_esp_idf)
  idf_build_get_property(executable EXECUTABLE)
  if(NOT executable)
    # The second build system, of ESP-IDF 6, can make several. It names its default one after the project.
    idf_build_get_property(executable PROJECT_NAME)
  endif()
  if(NOT TARGET "${executable}")
    message(FATAL_ERROR "CONFIG_MEMCONTRACT is on, and no executable is named after the project. "
      "Turn it off, and call memcontract_enforce() for each executable.")
  endif()
  idf_build_get_property(folder PROJECT_DIR)
  _memcontract_enforce_as_configured(${executable} ${folder})
endfunction()

if(CONFIG_MEMCONTRACT)
  # The executable is added after every component.
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _memcontract_enforce_esp_idf)
endif()
