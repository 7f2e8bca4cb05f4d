// Names, paths and reasons are users' text. These keep it text in each format that is no JSON.
#pragma once

#include <string>
#include <string_view>

namespace memcontract::report {

/// Valid UTF-8 with no control character but tab and line feed. Anything else becomes '?'.
std::string clean_text(std::string_view text);

/// For an XML or HTML element, or a quoted attribute.
std::string xml_text(std::string_view text);

/// One line of GitHub's Markdown that shows as this text and links to nothing. Long text is cut.
std::string markdown_text(std::string_view text);

enum class Setting { paragraph, table };

/// The same, as code. In a table, a bar needs a backslash even there.
std::string markdown_code(std::string_view text, Setting setting);

/// A fenced block that `text` cannot close.
std::string markdown_block(std::string_view text, std::string_view language);

}  // namespace memcontract::report
