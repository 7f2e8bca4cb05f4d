# The Zephyr module. It always offers the macros, which do nothing alone, and enforces with CONFIG_MEMCONTRACT.
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/Enforce.cmake)
get_target_property(macros memcontract::macros INTERFACE_INCLUDE_DIRECTORIES)
zephyr_include_directories(${macros})
if(CONFIG_MEMCONTRACT)
  _memcontract_enforce_as_configured(app ${APPLICATION_SOURCE_DIR})
endif()
