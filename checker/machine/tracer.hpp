// What follows a run instruction by instruction. Only the routines of a traced image have the steps that call
// it, so a plain run pays nothing for it.
#pragma once

#include "checker/machine/memory.hpp"
#include "checker/support/index.hpp"

namespace memcontract::machine {

class Tracer {
 public:
  /// What a call goes to, or else what it returns.
  struct Answer {
    support::Index function = support::no_index;
    Word result = 0;
  };

  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  /// Comes after an instruction of the running function that calculates or calls, and before one that ends a
  /// block. One phi stands for all of its block. The tracer itself gives the value of any other one, and
  /// decides where an access lands.
  virtual void trace(support::Index instruction) = 0;
  virtual Answer call(support::Index instruction) = 0;
  /// The running function has just been given its arguments.
  virtual void entered() = 0;
  virtual void took_stack(Address address, Word bytes) = 0;
  /// An argument beyond the parameters of the function that is about to be entered now lies there.
  virtual void spilled(Address address, int bytes, std::size_t argument) = 0;
};

}  // namespace memcontract::machine
