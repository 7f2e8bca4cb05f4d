// Each model type's members, listed once for JSON in both directions and for the cache.
//
// `always` members are in every snapshot. `sparse` members are left out while they have their default
// value, which keeps baselines small and lets a later release add members without a new format version.
#pragma once

#include "checker/model/snapshot.hpp"

namespace memcontract::model {

template <class V>
void members(V& v, TypeRef& x) {
  v.always("name", x.name);
  v.always("file", x.file);
  v.always("size", x.size);
}

template <class V>
void members(V& v, Field& x) {
  v.always("name", x.name);
  v.always("type", x.type);
  v.always("offset_bits", x.offset_bits);
  v.always("size_bits", x.size_bits);
  v.sparse("align", x.align, Bytes{1});
  v.sparse("line", x.line);
  v.sparse("bit_field", x.bit_field);
  v.sparse("flexible", x.flexible);
  v.sparse("implicit", x.implicit);
  v.sparse("nested", x.nested);
  v.sparse("element_size", x.element_size);
  v.sparse("record", x.record);
}

template <class V>
void members(V& v, MovedField& x) {
  v.always("name", x.name);
  v.always("plain_offset_bits", x.plain_offset_bits);
}

template <class V>
void members(V& v, Padding& x) {
  v.always("key", x.key);
  v.always("budget", x.budget);
  v.always("used", x.used);
  v.sparse("moved", x.moved);
}

template <class V>
void members(V& v, Type& x) {
  v.always("name", x.name);
  v.always("aliases", x.aliases);
  v.always("size", x.size);
  v.always("align", x.align);
  v.sparse("align_derived", x.align_derived);
  v.always("file", x.file);
  v.always("line", x.line);
  v.always("certified", x.certified);
  v.sparse("kind", x.kind, TypeKind::struct_type);
  v.sparse("function", x.function);
  v.sparse("seen_in", x.seen_in);
  v.sparse("objects", x.objects);
  v.sparse("unread_use", x.unread_use);
  v.sparse("padding", x.padding);
  v.always("fields", x.fields);
}

template <class V>
void members(V& v, TypeUse& x) {
  v.always("type", x.type);
  v.sparse("member", x.member);
  v.sparse("promised", x.promised);
  v.sparse("exact", x.exact);
  v.always("fixed", x.fixed);
  v.always("per_item", x.per_item);
}

template <class V>
void members(V& v, Allocation& x) {
  v.sparse("function", x.function);
  v.sparse("file", x.file);
  v.sparse("line", x.line);
  v.always("allocator", x.allocator);
  v.sparse("via", x.via);
  v.always("type", x.type);
  v.always("fixed", x.fixed);
  v.always("per_item", x.per_item);
  v.sparse("round_to", x.round_to, Bytes{1});
  v.sparse("strides", x.strides);
  v.always("known", x.known);
  v.sparse("reason", x.reason);
  v.sparse("size", x.size);
  v.sparse("overhead", x.overhead);
  v.sparse("in_library", x.in_library);
  v.sparse("beyond_apis", x.beyond_apis);
  v.sparse("arena_of", x.arena_of);
  v.sparse("unlinked", x.unlinked);
  v.sparse("reads_private_data", x.reads_private_data);
  v.sparse("uses", x.uses);
}

template <class V>
void members(V& v, UnlistedAllocation& x) {
  v.always("type", x.type);
  v.always("allocator", x.allocator);
  v.always("argument", x.argument);
  v.always("file", x.file);
  v.always("line", x.line);
}

template <class V>
void members(V& v, FootprintPart& x) {
  v.always("line", x.line);
  v.always("bytes", x.bytes);
  v.sparse("times", x.times, std::int64_t{1});
  v.sparse("counted", x.counted);
  v.sparse("repeats", x.repeats);
  v.sparse("unbounded", x.unbounded);
  v.sparse("indirect", x.indirect);
  v.sparse("callee", x.callee, -1);
  v.sparse("request", x.request);
}

template <class V>
void members(V& v, Footprint& x) {
  v.always("function", x.function);
  v.always("file", x.file);
  v.always("line", x.line);
  v.always("bytes", x.bytes);
  v.always("bounded", x.bounded);
  v.sparse("in_library", x.in_library);
  v.always("parts", x.parts);
}

template <class V>
void members(V& v, Api& x) {
  v.always("name", x.name);
  v.always("bytes", x.bytes);
  v.always("bounded", x.bounded);
  v.always("file", x.file);
  v.always("line", x.line);
  v.sparse("offered", x.offered);
  v.sparse("footprint", x.footprint, -1);
  v.sparse("frees", x.frees);
  v.sparse("unknown", x.unknown);
  v.sparse("headers", x.headers);
  v.sparse("reads_private_data", x.reads_private_data);
  v.sparse("unlinked", x.unlinked);
}

template <class V>
void members(V& v, Abi& x) {
  v.always("architecture", x.architecture);
  v.always("pointer_size", x.pointer_size);
  v.always("big_endian", x.big_endian);
}

template <class V>
void members(V& v, Problem& x) {
  v.always("file", x.file);
  v.always("line", x.line);
  v.always("message", x.message);
}

template <class V>
void members(V& v, RamSymbol& x) {
  v.always("name", x.name);
  v.sparse("file", x.file);
  v.always("size", x.size);
  v.sparse("heap", x.is_heap);
}

template <class V>
void members(V& v, RamSection& x) {
  v.always("name", x.name);
  v.always("kind", x.kind);
  v.always("size", x.size);
  v.sparse("address", x.address);
  v.sparse("heap_bytes", x.heap_bytes);
  v.sparse("in_place", x.in_place);
  v.sparse("shared_bytes", x.shared_bytes);
  v.always("symbols", x.symbols);
}

template <class V>
void members(V& v, StaticRam& x) {
  v.always("bytes", x.bytes);
  v.always("data", x.data);
  v.always("bss", x.bss);
  v.sparse("regions", x.regions);
  v.always("sections", x.sections);
}

template <class V>
void members(V& v, StackFrame& x) {
  v.always("function", x.function);
  v.always("file", x.file);
  v.always("line", x.line);
  v.always("bytes", x.bytes);
}

template <class V>
void members(V& v, Stack& x) {
  v.always("name", x.name);
  v.always("bytes", x.bytes);
  v.always("bounded", x.bounded);
  v.always("path", x.path);
  v.sparse("unbounded", x.unbounded);
  v.sparse("unknown", x.unknown);
}

template <class V>
void members(V& v, WorkloadRun& x) {
  v.always("name", x.name);
  v.sparse("build_id", x.build_id);
  v.always("requested_peak", x.requested_peak);
  v.always("heap", x.heap);
}

template <class V>
void members(V& v, Coverage& x) {
  v.always("sources", x.sources);
  v.always("exclude", x.exclude);
  v.always("allocators", x.allocators);
  v.sparse("apis", x.apis);
  v.sparse("files", x.files);
  v.sparse("api_headers", x.api_headers);
}

template <class V>
void members(V& v, Option& x) {
  v.always("name", x.name);
  v.always("value", x.value);
}

template <class V>
void members(V& v, Snapshot& x) {
  v.always("abi", x.abi);
  v.always("coverage", x.coverage);
  v.always("problems", x.problems);
  v.always("asserted", x.asserted);
  v.always("types", x.types);
  v.always("allocations", x.allocations);
  v.sparse("unlisted", x.unlisted);
  v.always("apis", x.apis);
  v.sparse("footprints", x.footprints);
  v.sparse("heaps", x.heaps);
  v.sparse("static_ram", x.static_ram);
  v.sparse("stacks", x.stacks);
  v.sparse("workloads", x.workloads);
  v.sparse("fits", x.fits);
  v.sparse("prices", x.prices);
  v.sparse("unmatched", x.unmatched);
  v.sparse("unread", x.unread);
  v.sparse("other_languages", x.other_languages);
  v.sparse("options", x.options);
}

}  // namespace memcontract::model
