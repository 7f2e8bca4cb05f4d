memcontract_library(contract .)
target_link_libraries(memcontract_contract PRIVATE yaml-cpp)
install(FILES memcontract.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/memcontract)
