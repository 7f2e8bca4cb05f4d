# Each part may use the contract and the parts above it.
memcontract_library(support support memcontract_contract PkgConfig::xxhash Threads::Threads)
memcontract_library(model model memcontract_support nlohmann_json::nlohmann_json)
add_subdirectory(extract)
add_subdirectory(cli)
