# Without libFuzzer there is no main(), but the file is still compiled and linted.
if(MEMCONTRACT_SANITIZE)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE memcontract_apps memcontract_build memcontract_stack memcontract_report)
