# What a firmware's build gets from find_package(memcontract) or FetchContent. It needs no compiler of the host.
# This folder lies beside macros/ and runtime-stub/, in the checkout and once installed.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "memcontract needs CMake 3.20 or newer")
endif()
cmake_policy(VERSION 3.20)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH memcontract_home)
if(NOT TARGET memcontract::macros)
  add_library(memcontract::macros INTERFACE IMPORTED GLOBAL)
  target_include_directories(memcontract::macros INTERFACE ${memcontract_home}/macros/include)
endif()
include(${memcontract_home}/runtime-stub/targets.cmake)

# memcontract_enforce(FIRMWARE [CONTRACT file] [TARGET name] [NO_BASELINE])
#
# Generates the contract's header, gives it and the macros to FIRMWARE and every library linked into it, and
# fails the build unless `memcontract check` passes after linking. No workload is run.
function(memcontract_enforce firmware)
  cmake_parse_arguments(PARSE_ARGV 1 given NO_BASELINE "CONTRACT;TARGET" "")
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES OR NOT TARGET ${firmware})
    message(FATAL_ERROR "usage, after FIRMWARE is added: "
      "memcontract_enforce(FIRMWARE [CONTRACT file] [TARGET name] [NO_BASELINE])")
  endif()
  option(MEMCONTRACT_CHECK "Fail the build unless the memory contract holds" ON)
  find_program(MEMCONTRACT memcontract NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  if(NOT given_CONTRACT)
    set(given_CONTRACT memcontract.yaml)
  endif()
  cmake_path(ABSOLUTE_PATH given_CONTRACT NORMALIZE OUTPUT_VARIABLE contract)
  set(choice -c ${contract})
  if(DEFINED given_TARGET)
    list(APPEND choice --target ${given_TARGET})
  endif()

  # Written while configuring, so that the build can be measured before anything is compiled.
  set(header ${CMAKE_BINARY_DIR}/memcontract/${firmware}/budgets.h)
  execute_process(COMMAND ${MEMCONTRACT} header ${choice} -o ${header} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "`memcontract header` failed for ${firmware} (${status}). Here, --target is TARGET.")
  endif()
  # A waiver can hold a grant, and the file of waivers may not exist yet.
  cmake_path(REPLACE_EXTENSION contract LAST_ONLY .waivers.yaml OUTPUT_VARIABLE waivers)
  string(REGEX REPLACE "[][*?]" "[\\0]" waivers "${waivers}")
  file(GLOB waivers CONFIGURE_DEPENDS ${waivers})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${contract} ${waivers})
  # Libraries may still be added and linked after this call.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
    CALL _memcontract_apply_header [==[${firmware}]==] [==[${header}]==])")

  if(MEMCONTRACT_CHECK)
    if(given_NO_BASELINE)
      list(APPEND choice --no-baseline)
    endif()
    _memcontract_add_check(${firmware} ${contract} "${choice}")
  endif()
endfunction()

# The check follows the link, so that whatever depends on the firmware fails too. A baseline can change with no
# new link, so every full build checks as well, and speaks only if that fails.
function(_memcontract_add_check firmware contract choice)
  cmake_path(GET contract PARENT_PATH folder)
  set(run ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/RunCheck.cmake)
  # The contract's `build` may be another build folder than this one.
  set(check ${MEMCONTRACT} check ${choice} -p ${CMAKE_BINARY_DIR} --elf $<TARGET_FILE:${firmware}> --skip workloads)
  get_target_property(declared_in ${firmware} SOURCE_DIR)
  set(full_build aloud)
  if(declared_in STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_custom_command(TARGET ${firmware} POST_BUILD COMMAND ${run} -- aloud ${check}
      WORKING_DIRECTORY ${folder} VERBATIM)
    set(full_build quiet)
  endif()
  add_custom_target(${firmware}_memcontract ALL COMMAND ${run} -- ${full_build} ${check}
    WORKING_DIRECTORY ${folder} COMMENT "Checking the memory contract of ${firmware}" VERBATIM)
  add_dependencies(${firmware}_memcontract ${firmware})
endfunction()

# Every target that is linked into `firmware`, itself included. A name inside a generator expression counts
# whatever its condition, since a library that lacks the header would corrupt data.
function(_memcontract_linked_targets firmware result)
  set(waiting ${firmware})
  set(found "")
  while(waiting)
    list(POP_FRONT waiting target)
    get_property(real TARGET ${target} PROPERTY ALIASED_TARGET)
    if(real)
      set(target ${real})
    endif()
    if(target IN_LIST found)
      continue()
    endif()
    list(APPEND found ${target})
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES INTERFACE_LINK_LIBRARIES_DIRECT
        SOURCES INTERFACE_SOURCES LINK_OPTIONS INTERFACE_LINK_OPTIONS)
      get_property(value TARGET ${target} PROPERTY ${property})
      if(NOT property MATCHES "LIBRARIES")
        string(REGEX MATCHALL "<TARGET_(OBJECTS|FILE|LINKER_FILE):[^>]+>" value "${value}")
      endif()
      string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${value}")
      foreach(name IN LISTS names)
        if(TARGET ${name})
          list(APPEND waiting ${name})
        endif()
      endforeach()
    endforeach()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(_memcontract_apply_header firmware header)
  file(SHA256 ${header} digest)
  get_target_property(macros memcontract::macros INTERFACE_INCLUDE_DIRECTORIES)
  set(flag "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:-include \"${header}\">")
  _memcontract_linked_targets(${firmware} targets)
  foreach(target IN LISTS targets)
    get_target_property(kind ${target} TYPE)
    get_target_property(imported ${target} IMPORTED)
    get_property(applied TARGET ${target} PROPERTY MEMCONTRACT_HEADER_DIGEST)
    if(imported OR kind MATCHES "INTERFACE_LIBRARY|UTILITY" OR applied STREQUAL digest)
      continue()
    elseif(applied)
      message(FATAL_ERROR "${target} is linked into ${firmware} and into a firmware with other budgets. "
        "It can be compiled for only one: add the library once for each.")
    endif()
    set_target_properties(${target} PROPERTIES MEMCONTRACT_HEADER_DIGEST ${digest} EXPORT_COMPILE_COMMANDS ON)
    # Whatever else links the library, such as its tests, must see the same layouts.
    target_compile_options(${target} PUBLIC "$<BUILD_INTERFACE:${flag}>")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${macros}>")
  endforeach()
endfunction()
