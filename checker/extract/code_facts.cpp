#include "checker/extract/code_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <sstream>

#include <cereal/types/variant.hpp>
#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "checker/code/link_passes.hpp"
#include "checker/code/linked_code.hpp"
#include "checker/code/unlisted.hpp"
#include "checker/extract/allocator_models.hpp"
#include "checker/extract/binary.hpp"
#include "checker/extract/private_files.hpp"
#include "checker/extract/source_paths.hpp"
#include "checker/extract/stack/stacks.hpp"
#include "checker/support/error.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/sorting.hpp"
#include "contract/names.hpp"

namespace cereal {

template <class Archive>
void serialize(Archive& archive, memcontract::model::AllocatorInUse& x) {
  auto& [name, header, unit, minimum, power_of_two, classes] = x.model;
  archive(x.name, x.source, x.is_of_c_library, x.evidence, x.refutes_contract, x.cell);
  archive(name, header, unit, minimum, power_of_two, classes);
}

}  // namespace cereal

namespace memcontract::extract {
namespace {

/// As model::Code has them.
struct CodeIdentity {
  support::Digest digest = 0;
  support::Digest privacy = 0;
  std::vector<std::string> outside_files;
};

struct CodeFacts {
  CodeIdentity identity;
  std::vector<std::string> allocators;
  std::vector<model::Allocation> allocations;
  std::vector<model::UnlistedAllocation> unlisted;
  std::vector<model::Api> apis;
  std::vector<model::Footprint> footprints;
  std::vector<model::Stack> stacks;
  std::vector<std::string> unmatched;
  std::vector<model::Problem> unread;
  std::vector<model::Problem> problems;
  VariantsByType taking_size;
  std::vector<model::AllocatorInUse> allocators_in_use;
  HeapsInCode heaps;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(identity.digest, identity.privacy, identity.outside_files);
    archive(allocators, allocations, unlisted, apis, footprints, stacks, unmatched, unread, problems,
            taking_size, allocators_in_use, heaps);
  }
};

void add_heap_model(support::Hasher& hasher, const contract::HeapModel& heap) {
  hasher.add(heap.header).add(heap.unit).add(heap.minimum).add(heap.power_of_two).add(heap.classes);
}

void add_link_and_heaps(support::Hasher& hasher, const MeasureRequest& request, const model::Link* link) {
  if (link != nullptr)
    hasher.add(link->digest)
        .add(link->is_optimised_as_one)
        .add(Words(link->other_sources.begin(), link->other_sources.end()));
  for (const contract::Platform& platform : request.platforms) hasher.add(platform.name).add(platform.text);
  for (const contract::HeapPromise& heap : request.heaps) {
    const auto& [start, size, end, member, caller, given] = heap.arguments;
    hasher.add(heap.name)
        .add(static_cast<int>(heap.source))
        .add(heap.place)
        .add(start)
        .add(size)
        .add(end)
        .add(caller);
    hasher.add(member);
    for (const auto& [function, result] : given) hasher.add(function).add(result);
  }
}

support::Digest key_of(const MeasureRequest& request, const model::Link* link, const SourceBuild& build,
                       const CertifiedTypes& types, const PrivateFiles& private_files) {
  support::Hasher hasher =
      support::Hasher().add(types.digest()).add(request.apis).add(request.scope == contract::Scope::apis);
  for (const std::string& file : private_files.names) hasher.add(file);
  hasher.add(request.api_headers);
  add_heap_model(hasher, request.heap);
  add_link_and_heaps(hasher, request, link);
  for (const contract::Allocator& x : request.allocators) {
    for (const int argument :
         {x.size, x.count, x.string, x.frees, x.longest, x.alignment, x.output, x.caps, x.pool, x.arguments})
      hasher.add(argument);
    hasher.add(x.name).add(x.from).add(x.prefix).add(x.zeroes).add(x.internal).add(x.heap.has_value());
    hasher.add(static_cast<int>(x.origin)).add(x.shipped_prefix);
    add_heap_model(hasher, x.heap.value_or(contract::HeapModel{}));
  }
  for (const contract::FileText& model : request.library) hasher.add(model.bytes);
  for (const contract::CallTargets& entry : request.calls) hasher.add(entry.caller).add(entry.callees);
  for (const auto* list : {&request.stack, &request.library_stack}) {
    hasher.add(list->size());
    for (const contract::ApiPromise& entry : *list) hasher.add(entry.key).add(entry.budget.value_or(-1));
  }
  for (const SourceFile& file : build.files) {
    if (file.failure) continue;
    hasher.add(file.key).add(file.unit->code_digest).add(file.compilation->variants);
    if (!request.stack.empty())
      hasher.add(to_binary(file.unit->scan.frames)).add(file.compilation->link_time);
  }
  return hasher.digest();
}

/// Puts the compiler's figures in the place of clang's.
void certify(code::TypeSize& size, const model::Type* type) {
  size.fingerprint = 0;
  if (type == nullptr) return;
  const auto field = std::ranges::find(type->fields, size.member, &model::Field::name);
  const bool is_of_member = field != type->fields.end() && !size.member.empty();
  if (size.sized_by == code::SizedBy::element) {
    if (is_of_member && field->element_size != 0) size.value = field->element_size;
  } else if (size.sized_by == code::SizedBy::code || size.sized_by == code::SizedBy::exact) {
    size.value = size.member.empty() ? type->size : is_of_member ? field->offset_bits / 8 : size.value;
  }
  size.type = type->ref();
  size.certified = true;
  size.line = 0;
}

std::vector<SourceFunction> functions_of(const code::Program& unit) {
  std::vector<SourceFunction> functions;
  for (const code::Symbol& symbol : unit.symbols) {
    if (!symbol.is_function() || symbol.line == 0) continue;
    functions.push_back({.name = symbol.name,
                         .file = symbol.file,
                         .line = symbol.line,
                         .is_local = symbol.linkage == code::Linkage::local || symbol.is_inline,
                         .pushes_arguments = symbol.pushes_arguments});
  }
  return functions;
}

/// Keeps apart what one source file gives each of the programs that it is compiled for.
void mark_variant(code::Program& unit, const Words& variants, VariantsByType& taking_size) {
  if (variants.empty()) return;
  for (const code::TypeSize& size : unit.sizes) {
    if (size.certified) taking_size[size.type].insert(variants.begin(), variants.end());
  }
  for (code::Symbol& symbol : unit.symbols) {
    if (symbol.linkage >= code::Linkage::external) symbol.object = variants.front();
  }
}

/// By function, the headers that declare it.
using Declarations = std::map<std::string, std::set<std::string>>;

/// Moves them out of the code, so that a declaration that moves to another header changes no release's code.
void take_declarations(code::Program& unit, Declarations* declarations) {
  for (code::Symbol& symbol : unit.symbols) {
    const std::string headers = std::exchange(symbol.headers, {});
    const bool is_callable = symbol.linkage != code::Linkage::local || symbol.is_inline;
    if (declarations == nullptr || headers.empty() || !is_callable) continue;
    std::istringstream lines(headers);
    for (std::string header; std::getline(lines, header);) (*declarations)[symbol.name].insert(header);
  }
}

/// Keeps what `api_headers` match. An allocator is no API, since all that it takes is what it is asked for.
void keep_apis(Declarations& declarations, const MeasureRequest& request, const code::CallGraph& graph) {
  for (auto& [name, headers] : declarations) {
    std::erase_if(headers, [&](const std::string& header) {
      return !contract::any_path_matches(request.api_headers, header);
    });
  }
  std::erase_if(declarations, [&](const auto& entry) {
    const auto is_api = [&](support::Index index) {
      const code::Symbol& function = graph.program.symbols[index];
      const code::Effects& effects = graph.effects(index);
      const bool is_accessor = function.is_inline && !effects.allocates && !effects.frees;
      return !is_accessor && graph.roots.of_function(function, function.parameters.size()) == nullptr;
    };
    // As a pattern, the name of `operator*` would mean every operator.
    return entry.second.empty() || entry.first.find('*') != std::string::npos ||
           std::ranges::none_of(graph.functions_named(entry.first, code::CallGraph::Scope::callable), is_api);
  });
}

PrivateFiles private_files_of(const MeasureRequest& request, const SourceBuild& build) {
  std::set<std::string> names;
  for (const SourceFile& file : build.files) {
    if (file.failure) continue;
    names.insert(file.name);
    for (std::string& name : with_embedded(file.unit->scan.data_files, file.unit->scan))
      names.insert(std::move(name));
  }
  return find_private_files(request.root, names);
}

void mark_private_data(code::Program& unit, const Scan& scan, const PrivateFiles& private_files) {
  code::mark_private(unit, [&](const Words& origins) {
    Words files = with_embedded(origins, scan);
    std::erase_if(files, [&](const std::string& file) { return !private_files.names.contains(file); });
    return files;
  });
}

/// Neither digest depends on where this machine keeps what lies outside the project.
CodeIdentity identity_of(code::Program program) {
  std::set<std::string> outside_files;
  code::rename_files(program, [&](std::string& file) {
    if (model::is_outside_project(file)) file = fs::path(*outside_files.insert(file).first).filename();
  });

  Words private_files;
  for (const code::Symbol& symbol : program.symbols) {
    for (const code::DataPart& part : symbol.private_parts)
      std::ranges::copy(part.files, std::back_inserter(private_files));
  }
  support::sort_distinct(private_files);
  return {.digest = support::digest_of(code::encode(code::without_private_data(std::move(program)))),
          .privacy = support::Hasher().add(private_files).digest(),
          .outside_files = {outside_files.begin(), outside_files.end()}};
}

/// Links the files. With `frames`, also gathers what the stacks are worked out from.
code::Program link_files(SourceBuild& build, const CertifiedTypes& types, const PrivateFiles& private_files,
                         VariantsByType& taking_size, std::vector<UnitFrames>* frames,
                         Declarations* declarations) {
  // Files are decoded on all cores, and few at a time, since most of what they hold is their headers' again.
  constexpr std::size_t batch_size = 64;
  build.load_code();
  std::vector<const SourceFile*> files;
  for (const SourceFile& file : build.files) {
    if (!file.failure && (files.empty() || files.back()->unit != file.unit)) files.push_back(&file);
  }
  code::Linker linker;
  for (std::size_t first = 0; first < files.size(); first += batch_size) {
    std::vector<code::Program> units(std::min(batch_size, files.size() - first));
    support::parallel_for(units.size(), [&](std::size_t i, std::size_t) {
      units[i] = code::decode(files[first + i]->unit->code);
    });
    for (std::size_t i = 0; i < units.size(); ++i) {
      const SourceFile& file = *files[first + i];
      for (code::TypeSize& size : units[i].sizes) certify(size, types.find(file, size));
      take_declarations(units[i], declarations);
      mark_private_data(units[i], file.unit->scan, private_files);
      mark_variant(units[i], file.compilation->variants, taking_size);
      if (frames != nullptr && file.unit->scan.frames)
        frames->push_back({&*file.unit->scan.frames, functions_of(units[i]), file.compilation->link_time});
      linker.add(std::move(units[i]));
    }
  }
  code::Program program = linker.finish();
  code::drop_spare_copies(program);
  code::follow_wrapped_symbols(program);
  code::blank_bytes_in_names(program);
  code::name_private_literals(program);
  return program;
}

std::vector<std::string> missing_call_names(const code::CallGraph& graph,
                                            const std::vector<contract::CallTargets>& calls) {
  std::vector<std::string> missing;
  const auto is_missing = [&](const std::string& name) {
    return graph.functions_named(name, code::CallGraph::Scope::all).empty();
  };
  for (const contract::CallTargets& entry : calls) {
    if (is_missing(entry.caller)) missing.push_back(entry.caller);
    std::ranges::copy_if(entry.callees, std::back_inserter(missing), is_missing);
  }
  return missing;
}

std::vector<model::Allocation> listed_sites(const code::Analysis& analysis, const MeasureRequest& request,
                                            std::vector<support::Index> apis,
                                            const std::vector<bool>& linked) {
  std::vector<bool> in_scope(analysis.program.symbols.size(), request.scope == contract::Scope::all);
  if (request.scope == contract::Scope::apis) {
    for (const support::Index function : analysis.graph.reach(std::move(apis))) in_scope[function] = true;
  }
  std::vector<model::Allocation> sites;
  for (const code::Site& site : analysis.sites.all) {
    for (const model::Allocation& form : site.listed) {
      sites.emplace_back(form).beyond_apis = !in_scope[site.call.symbol];
      sites.back().unlinked = !linked[site.call.symbol];
    }
  }
  support::sort_distinct(sites);
  return sites;
}

/// The names of the functions that reach one which both allocates and reads a private array.
std::set<std::string> steered_by_private_data(const code::CallGraph& graph) {
  const std::vector<code::Symbol>& symbols = graph.program.symbols;
  std::vector<support::Index> pending;
  for (support::Index index = 0; index < symbols.size(); ++index) {
    if (symbols[index].is_read() && graph.effects(index).allocates &&
        code::loads_private_bytes(graph.program, symbols[index]))
      pending.push_back(index);
  }
  std::set<support::Index> seen(pending.begin(), pending.end());
  std::set<std::string> names;
  while (!pending.empty()) {
    const support::Index function = pending.back();
    pending.pop_back();
    names.insert(symbols[function].name);
    for (const code::CodeRef caller : graph.callers(function)) {
      if (seen.insert(caller.symbol).second) pending.push_back(caller.symbol);
    }
  }
  return names;
}

HeapsInCode heaps_in_code(const MeasureRequest& request, CodeHeaps reader) {
  HeapsInCode heaps;
  for (const contract::HeapPromise& promise : request.heaps) {
    if (promise.is_in_code()) heaps[promise.name] = reader.measure(promise);
    if (promise.source == contract::HeapSource::request)
      heaps[promise.name] = model::Heap{.parts = reader.extents_told(promise.place)};
  }
  return heaps;
}

CodeFacts work_out(const MeasureRequest& request, const model::Link* link, code::Program program,
                   const std::string& library, Declarations declarations) {
  code::Analysis analysis(std::move(program), code::decode(library), request.allocators, request.calls,
                          request.heaps);
  CodeFacts facts{.allocators = analysis.roots.names(),
                  .unmatched = missing_call_names(analysis.graph, request.calls),
                  .problems = analysis.sites.problems};
  keep_apis(declarations, request, analysis.graph);
  Words api_names = request.apis;
  for (const auto& [name, headers] : declarations) api_names.push_back(name);
  const auto definitions = code::find_apis(analysis.graph, api_names);
  std::vector<support::Index> apis;
  for (const auto& [name, own] : definitions) apis.insert(apis.end(), own.begin(), own.end());
  const std::vector<bool> linked = code::linked_symbols(analysis.program, link, apis);
  facts.allocations = listed_sites(analysis, request, std::move(apis), linked);
  facts.allocators_in_use =
      find_allocators_in_use(analysis, {analysis, linked}, request.platforms, request.heap, link);
  facts.heaps = heaps_in_code(request, {analysis, linked, link});
  facts.unlisted = code::find_unlisted_allocations(analysis.evaluator, analysis.sites);
  code::Footprints footprints =
      code::find_footprints(analysis.evaluator, analysis.sites, api_names, request.heap);
  facts.apis = std::move(footprints.apis);
  const std::set<std::string> steered = steered_by_private_data(analysis.graph);
  for (model::Api& api : facts.apis) {
    api.headers.assign(declarations[api.name].begin(), declarations[api.name].end());
    api.reads_private_data = steered.contains(api.name);
    api.unlinked =
        std::ranges::none_of(definitions.at(api.name), [&](support::Index own) { return linked[own]; });
  }
  facts.footprints = std::move(footprints.all);
  for (const code::Symbol& symbol : analysis.program.symbols) {
    if (symbol.refusal.empty() || !linked[&symbol - analysis.program.symbols.data()]) continue;
    facts.unread.push_back({symbol.file, static_cast<int>(symbol.refusal_line),
                            fmt::format("{}(): {}", symbol.name, symbol.refusal)});
  }
  support::sort_distinct(facts.unread);
  return facts;
}

std::set<std::string> names_of_unused_functions(const MeasureRequest& request, const SourceBuild& build,
                                                const CodeFacts& facts) {
  Words unmatched = facts.unmatched;
  std::ranges::copy_if(request.apis, std::back_inserter(unmatched), [&](const std::string& pattern) {
    return !std::ranges::binary_search(facts.apis, pattern, {}, &model::Api::name) &&
           std::ranges::none_of(
               facts.apis, [&](const model::Api& api) { return contract::name_matches(pattern, api.name); });
  });
  if (unmatched.empty()) return {};
  std::set<std::string> functions;
  for (const SourceFile& file : build.files) {
    std::istringstream lines(file.failure ? "" : file.unit->scan.inline_functions);
    for (std::string name; std::getline(lines, name);) functions.insert(name);
  }
  std::erase_if(unmatched, [&](const std::string& pattern) {
    return std::ranges::none_of(
        functions, [&](const std::string& name) { return contract::name_matches(pattern, name); });
  });
  return {unmatched.begin(), unmatched.end()};
}

/// For a build whose facts came from the cache, in case its code is needed after all.
code::Program link_again(MeasureRequest request, std::shared_ptr<const model::Link> link,
                         support::Digest digest) {
  request.progress = nullptr;
  request.elf.clear();
  request.link = std::move(link);
  request.links_code = true;
  const model::Snapshot again = measure(request);
  if (again.code->digest != digest)
    throw InputError("the sources changed while they were being checked; run the check again");
  return again.code->program();
}

}  // namespace

HeapsInCode add_code_facts(const MeasureRequest& request, const std::shared_ptr<const model::Link>& link,
                           SourceBuild& build, CertifiedTypes& types, Cache& cache,
                           model::Snapshot& snapshot) {
  const std::string library = build.library();
  PrivateFiles private_files = private_files_of(request, build);
  build.withhold_data_of(request.runs_engine ? std::set{std::string(code::command_line)}
                                             : private_files.names);
  const std::optional<std::string> cached =
      cache.facts(key_of(request, link.get(), build, types, private_files));
  CodeFacts facts = cached ? from_binary<CodeFacts>(*cached) : CodeFacts();
  model::Code code{.origin = "this build",
                   .program = [request, link,
                               digest = facts.identity.digest] { return link_again(request, link, digest); },
                   .library = library,
                   .link = link};
  if (!cached || request.links_code) {
    std::vector<UnitFrames> frames;
    VariantsByType taking_size;
    Declarations declarations;
    code::Program program =
        link_files(build, types, private_files, taking_size, request.stack.empty() ? nullptr : &frames,
                   request.api_headers.empty() ? nullptr : &declarations);
    const auto linked = std::make_shared<const code::Program>(std::move(program));
    code.program = [linked] { return *linked; };
    auto identity = std::async(std::launch::async, [&] { return identity_of(*linked); });
    if (!cached) facts = work_out(request, link.get(), *linked, library, std::move(declarations));
    facts.identity = identity.get();
    facts.taking_size = std::move(taking_size);
    if (!cached && !request.stack.empty()) facts.stacks = find_stacks(frames, request, snapshot.abi);
    if (!cached) cache.keep_facts(key_of(request, link.get(), build, types, private_files), to_binary(facts));
  }
  types.name_objects(facts.taking_size);
  code.digest = facts.identity.digest;
  code.privacy = facts.identity.privacy;
  code.outside_files = std::move(facts.identity.outside_files);
  snapshot.provenance.private_files = std::move(private_files.names);
  snapshot.provenance.unused_functions = names_of_unused_functions(request, build, facts);
  snapshot.provenance.is_git_silent = private_files.is_git_silent;
  snapshot.code = std::move(code);
  snapshot.coverage.allocators = std::move(facts.allocators);
  snapshot.coverage.apis = request.apis;
  snapshot.coverage.api_headers = request.api_headers;
  for (const model::Api& api : facts.apis) {
    if (!api.headers.empty()) snapshot.coverage.apis.push_back(api.name);
  }
  snapshot.allocations = std::move(facts.allocations);
  snapshot.unlisted = std::move(facts.unlisted);
  snapshot.apis = std::move(facts.apis);
  snapshot.footprints = std::move(facts.footprints);
  snapshot.stacks = std::move(facts.stacks);
  snapshot.unmatched = std::move(facts.unmatched);
  snapshot.unread = std::move(facts.unread);
  snapshot.provenance.allocators = std::move(facts.allocators_in_use);
  std::ranges::move(facts.problems, std::back_inserter(snapshot.problems));
  return std::move(facts.heaps);
}

}  // namespace memcontract::extract
