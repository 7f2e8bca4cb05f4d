#include "checker/extract/scan/file_scanner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "checker/extract/scan/frontend.hpp"
#include "checker/support/files.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::scan {
namespace {

/// Precompiling costs about as much as parsing twice.
constexpr int sightings_to_precompile = 3;
constexpr int most_precompiled = 32;

/// C23 dropped K&R definitions and implicit `int`. GCC takes them in every mode, and clang only in the older
/// ones, so this is the request as C17 with C23's keywords as macros. Nothing if it is not for C23.
std::optional<extract::ScanRequest> as_older_c(const extract::ScanRequest& request) {
  const auto is_c23 = [](const std::string& flag) { return flag == "-std=gnu2x" || flag == "-std=c2x"; };
  if (std::ranges::none_of(request.flags, is_c23)) return std::nullopt;
  extract::ScanRequest older = request;
  older.flags.insert(
      older.flags.end(),
      {"-std=gnu17", "-Dbool=_Bool", "-Dtrue=1", "-Dfalse=0", "-Dnullptr=((void*)0)", "-Dconstexpr=const",
       "-Dstatic_assert=_Static_assert", "-Dalignas=_Alignas", "-Dalignof=_Alignof",
       "-Dthread_local=_Thread_local", "-Dtypeof_unqual=__typeof_unqual__"});
  return older;
}

}  // namespace

extract::SourcePaths& FileScanner::paths_for(const extract::ScanRequest& request) {
  return paths_.try_emplace({request.root, request.system_folders}, request.root, request.system_folders)
      .first->second;
}

void FileScanner::precompile(const extract::ScanRequest& request, const std::string& header, Prefix& prefix) {
  prefix.tried = true;
  const std::string source = fmt::format("{}/{}.h", scratch_, ++precompiled_);
  support::write_file(source, fmt::format("#include \"{}\"\n", header));
  extract::ScanRequest of_header = request;
  of_header.file = source;
  of_header.reads_code = false;  // each file generates those of the header's functions that it uses
  auto reply = precompile_header(of_header, header, source + ".pch", paths_for(request));
  if (!reply || reply->scan.doubtful || !reply->questions.empty()) return;
  prefix.reply = std::move(*reply);
  std::erase(prefix.reply.inputs, source);
  for (const std::string& input : prefix.reply.inputs) prefix.text += support::read_file(input);
  prefix.file = source + ".pch";
}

const FileScanner::Prefix* FileScanner::prefix_for(const extract::ScanRequest& request) {
  if (request.cxx || request.finds_declarations) return nullptr;
  const std::vector<LeadingHeader> chain = leading_.of(request);
  const support::Hasher flags = support::Hasher().add(request.folder).add(request.flags);
  std::vector<Prefix*> candidates;
  int most = 0;
  for (const LeadingHeader& header : chain) {
    candidates.push_back(&prefixes_[support::Hasher(flags).add(header.path).digest()]);
    most = std::max(most, ++candidates.back()->sightings);
  }
  // An outer header saves more, if enough files share it.
  for (std::size_t i = 0; i < chain.size(); ++i) {
    Prefix& prefix = *candidates[i];
    const bool worthwhile =
        prefix.sightings >= std::max(sightings_to_precompile, most / 3) && precompiled_ < most_precompiled;
    if (!prefix.tried && worthwhile) precompile(request, chain[i].path, prefix);
    // It was parsed with the guards of the headers around it undefined, so it must not look at them.
    const auto mentioned = [&](const LeadingHeader& outer) {
      return memmem(prefix.text.data(), prefix.text.size(), outer.guard.data(), outer.guard.size()) !=
             nullptr;
    };
    // A precompiled header gives only those of its functions that are used.
    const bool lacks_functions =
        !std::ranges::includes(request.headers_read_elsewhere, prefix.reply.scan.inline_headers);
    if (!prefix.file.empty() && !lacks_functions &&
        std::none_of(chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(i), mentioned))
      return &prefix;
  }
  return nullptr;
}

/// Four hundred -D flags take clang 4 ms to read, for each file; a precompiled header remembers a file.
extract::Words FileScanner::move_macros_to_file(const extract::Words& flags) {
  const std::string text = extract::macro_directives(flags);
  const std::string file =
      fmt::format("{}/{:x}{}", scratch_, support::digest_of(text), extract::macros_file_ending);
  if (!fs::exists(file)) support::write_file(file, text);
  extract::Words others = extract::without_macros(flags);
  others.insert(others.begin(), {"-imacros", file});
  return others;
}

extract::ScanReply FileScanner::scan(extract::ScanRequest request) {
  request.flags = move_macros_to_file(request.flags);
  extract::ScanReply reply = scan_with_prefix(request);
  if (const auto older = reply.errors > 0 ? as_older_c(request) : std::nullopt) {
    extract::ScanReply second = read_source(*older, "", paths_for(request));
    if (second.failure.empty() && second.errors < reply.errors) {
      reply = std::move(second);
      reply.scan.doubtful = true;
    }
  }
  std::erase_if(reply.inputs, [&](const std::string& input) { return input.starts_with(scratch_); });
  return reply;
}

extract::ScanReply FileScanner::scan_with_prefix(const extract::ScanRequest& request) {
  if (chdir(request.folder.c_str()) != 0) return {.failure = "the build folder cannot be entered"};
  if (const Prefix* prefix = prefix_for(request)) {
    extract::ScanReply reply = read_source(request, prefix->file, paths_for(request));
    if (reply.failure.empty() && !reply.scan.doubtful) {
      const auto merge = [](auto& list, const auto& more) {
        list.insert(list.end(), more.begin(), more.end());
        support::sort_distinct(list);
      };
      merge(reply.scan.fingerprints, prefix->reply.scan.fingerprints);
      merge(reply.scan.asserted, prefix->reply.scan.asserted);
      merge(reply.scan.numbered_files, prefix->reply.scan.numbered_files);
      merge(reply.scan.quoted_files, prefix->reply.scan.quoted_files);
      merge(reply.scan.embedded, prefix->reply.scan.embedded);
      merge(reply.scan.inline_headers, prefix->reply.scan.inline_headers);
      reply.scan.inline_functions += prefix->reply.scan.inline_functions;
      merge(reply.inputs, prefix->reply.inputs);
      return reply;
    }
  }
  return read_source(request, "", paths_for(request));
}

}  // namespace memcontract::scan
