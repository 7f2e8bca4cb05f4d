#include "checker/model/snapshot.hpp"

#include <algorithm>

namespace memcontract::model {

std::string_view kind_name(TypeKind kind) {
  if (kind == TypeKind::class_type) return "class";
  return kind == TypeKind::union_type ? "union" : "struct";
}

std::string_view kind_name(RamKind kind) {
  if (kind == RamKind::code) return "code";
  return kind == RamKind::bss ? "bss" : "data";
}

Bytes saturated(Bytes bytes, std::int64_t times) {
  constexpr Bytes most = Bytes{1} << 50;
  return times > 0 && bytes > most / times ? most : bytes * times;
}

bool Type::is_called(std::string_view wanted) const {
  return name == wanted || std::ranges::find(aliases, wanted) != aliases.end();
}

const Field* Type::tail() const {
  const auto found = std::ranges::find_if(fields, &Field::flexible);
  return found == fields.end() ? nullptr : &*found;
}

const Type* Snapshot::find(const TypeRef& ref) const {
  for (const Type& type : std::ranges::equal_range(types, ref.name, {}, &Type::name)) {
    if (type.file == ref.file && type.size == ref.size) return &type;
  }
  return nullptr;
}

const Api* Snapshot::find_api(const std::string& name) const {
  const auto found = std::ranges::lower_bound(apis, name, {}, &Api::name);
  return found != apis.end() && found->name == name ? &*found : nullptr;
}

const Fit* Snapshot::find_fit(const std::string& name) const {
  const auto found = std::ranges::find(fits, name, &Fit::name);
  return found == fits.end() ? nullptr : &*found;
}

const Heap* Snapshot::find_heap(const std::string& name) const {
  const auto found = std::ranges::find(heaps, name, &Heap::name);
  return found == heaps.end() ? nullptr : &*found;
}

const Stack* Snapshot::find_stack(const std::string& name) const {
  const auto found = std::ranges::find(stacks, name, &Stack::name);
  return found == stacks.end() ? nullptr : &*found;
}

const WorkloadRun* Snapshot::find_workload(const std::string& name) const {
  const auto found = std::ranges::find(workloads, name, &WorkloadRun::name);
  return found == workloads.end() ? nullptr : &*found;
}

}  // namespace memcontract::model
