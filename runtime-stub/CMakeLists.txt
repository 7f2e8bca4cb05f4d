# The recorder, as sources that are compiled with the firmware's own compiler and flags. This file stands alone:
# add_subdirectory() or FetchContent with SOURCE_SUBDIR runtime-stub need none of the checker's libraries.
cmake_minimum_required(VERSION 3.20)
if(NOT PROJECT_NAME)
  project(memcontract-recorder LANGUAGES NONE)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

# A firmware that only uses the recorder installs none of it.
if(CMAKE_PROJECT_NAME MATCHES "^memcontract(-recorder)?$")
  install(DIRECTORY include/ DESTINATION include)
  install(DIRECTORY adapters include ports DESTINATION share/memcontract/runtime-stub)
  install(FILES CMakeLists.txt README.md budget.c recorder.c targets.cmake trace-format.md DESTINATION share/memcontract/runtime-stub)
endif()
