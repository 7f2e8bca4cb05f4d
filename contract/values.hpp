// The values that many keys share. Each reader fails at its node with what was expected there.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/yaml.hpp"

namespace memcontract::contract {

/// Bytes, in decimal or `0x` hex, with an optional unit: `24`, `0x40`, `8 KiB`. At most 4 GiB.
Bytes read_size(const yaml::Value& node);

/// The same outside a contract. `origin` is what errors call it.
Bytes read_size_text(const std::string& origin, const std::string& text);

/// The size that the text would be if a key took it for one.
std::optional<Bytes> as_size(const std::string& text);

int read_number(const yaml::Value& node, std::string_view what, int lowest, int highest);
bool read_flag(const yaml::Value& node);

/// One text, or a list of them.
std::vector<std::string> read_texts(const yaml::Value& node, std::string_view what);

/// A program and its arguments. A shell line is refused, since no shell will read it.
std::vector<std::string> read_command(const yaml::Value& node);

/// Which of `choices` the node is, in any letter case. `what` is a noun such as "tier".
std::string read_choice(const yaml::Value& node, std::string_view what,
                        const std::vector<std::string>& choices);

/// Fails unless the node is a map whose keys are all among `keys`. `what` is a noun such as "target".
void check_keys(const yaml::Value& node, std::string_view what, const std::vector<std::string>& keys);

/// The value of `key` in an entry, or a failure at `owner` that shows `example`.
const yaml::Value& required(const yaml::Value& map, const yaml::Value& owner, std::string_view key,
                            std::string_view example);

}  // namespace memcontract::contract
