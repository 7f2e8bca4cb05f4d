# cmake -P RunCheck.cmake -- aloud|quiet COMMAND...
# Runs the check for memcontract_enforce(). `quiet` prints nothing unless it fails.
cmake_policy(VERSION 3.20)
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  list(APPEND command "${CMAKE_ARGV${index}}")
endforeach()
execute_process(COMMAND ${command} RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said
  OUTPUT_STRIP_TRAILING_WHITESPACE)
if(CMAKE_ARGV4 STREQUAL "aloud" OR NOT status EQUAL 0)
  message(NOTICE "${said}")
endif()
if(NOT status EQUAL 0)
  message(FATAL_ERROR "`memcontract check` exited with ${status}. To build all the same, as before the first "
    "baseline, configure with -DMEMCONTRACT_CHECK=OFF.")
endif()
