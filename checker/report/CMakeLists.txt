memcontract_library(report . memcontract_explain memcontract_formats)

# The HTML report's files become strings of the program. A script may use what the ones before it define.
set(page_html_files page.html)
set(page_style_files page.css)
set(page_script_files dom.js prose.js copy.js bars.js byte_map.js types.js room.js footprints.js regions.js prices.js apps.js
  needs.js scripts.js heap_map.js history.js padding.js findings.js waivers.js coverage.js answer.js keys.js theme.js main.js)
foreach(part page_html page_style page_script)
  foreach(file ${${part}_files})
    file(READ page/${file} text)
    string(APPEND ${part} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  endforeach()
endforeach()
configure_file(page_files.hpp.in page_files.hpp @ONLY)
target_include_directories(memcontract_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
