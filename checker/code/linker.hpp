// Joins the code of single files into one program, as a linker resolves symbols.
//
// A compile database may hold several programs, and so several definitions of one name. All of them are kept:
// a file that has its own definition means that one, and every other file means the first.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "checker/code/program.hpp"

namespace memcontract::code {

class Linker {
 public:
  Linker() = default;
  /// Goes on from a program that is linked already.
  explicit Linker(Program linked);

  void add(Program unit);
  /// Adds those models of library functions that the program calls and has no source for.
  void add_models(const Program& library);
  Program finish() { return std::move(program_); }

 private:
  /// The index that a unit's symbol has in the program, and whether this definition goes there.
  std::pair<support::Index, bool> resolve(const Symbol& symbol);
  support::Index add_place(const Place& place);
  support::Index add_size(const TypeSize& size);

  Program program_;
  std::unordered_map<std::string, support::Index> by_link_name_;
  std::map<Place, support::Index> places_ = {{{}, 0}};
  std::map<TypeSize, support::Index> sizes_;
};

/// The program with the models that it needs. Of the machine's C library it gets only the declarations.
Program with_models(Program program, const Program& library);

}  // namespace memcontract::code
