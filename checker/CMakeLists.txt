# Each part may use the contract and the parts above it.
memcontract_library(support support memcontract_contract PkgConfig::xxhash Threads::Threads)
memcontract_library(model model memcontract_support nlohmann_json::nlohmann_json)
add_subdirectory(extract)
memcontract_library(diff diff memcontract_model)
memcontract_library(check check memcontract_diff)
memcontract_library(report report memcontract_check)
add_subdirectory(cli)
