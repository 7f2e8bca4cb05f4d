memcontract_library(contract .)
target_link_libraries(memcontract_contract PRIVATE yaml-cpp)
