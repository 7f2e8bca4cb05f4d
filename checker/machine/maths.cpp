// A digit of a sine can decide the length of a string, and C libraries differ in their last digits. So what
// IEEE 754 defines exactly comes from the host, and all else from MPFR, which rounds correctly.
#include <mpfr.h>

#include <cmath>
#include <map>

#include "checker/code/arithmetic.hpp"
#include "checker/machine/library.hpp"

namespace memcontract::machine {
namespace {

class Real {
 public:
  Real(double value, int bits) {
    mpfr_init2(number, bits == 32 ? 24 : 53);
    mpfr_set_d(number, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(number); }

  mpfr_t number;
};

constexpr Word steps_for_mpfr = 2000;

/// `bits` is that of the arguments and the result.
Primitive rounded_primitive(std::string_view name, int bits) {
  using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  static const std::map<std::string_view, Unary> unary = {
      {"sin", mpfr_sin},   {"cos", mpfr_cos},     {"tan", mpfr_tan},     {"asin", mpfr_asin},
      {"acos", mpfr_acos}, {"atan", mpfr_atan},   {"sinh", mpfr_sinh},   {"cosh", mpfr_cosh},
      {"tanh", mpfr_tanh}, {"asinh", mpfr_asinh}, {"acosh", mpfr_acosh}, {"atanh", mpfr_atanh},
      {"exp", mpfr_exp},   {"exp2", mpfr_exp2},   {"expm1", mpfr_expm1}, {"log", mpfr_log},
      {"log2", mpfr_log2}, {"log10", mpfr_log10}, {"log1p", mpfr_log1p}, {"cbrt", mpfr_cbrt}};
  static const std::map<std::string_view, Binary> binary = {{"pow", mpfr_pow},
                                                            {"atan2", mpfr_atan2},
                                                            {"hypot", mpfr_hypot},
                                                            {"fmin", mpfr_min},
                                                            {"fmax", mpfr_max}};
  const Unary of_one = unary.contains(name) ? unary.at(name) : nullptr;
  const Binary of_two = binary.contains(name) ? binary.at(name) : nullptr;
  if (of_one == nullptr && of_two == nullptr) return {};
  return [=](Machine& machine, Arguments x) {
    Real first(code::to_real(x[0], bits), bits);
    const Real second(code::to_real(x[1], bits), bits);
    of_one != nullptr ? of_one(first.number, first.number, MPFR_RNDN)
                      : of_two(first.number, first.number, second.number, MPFR_RNDN);
    machine.spend(steps_for_mpfr);
    return code::from_real(mpfr_get_d(first.number, MPFR_RNDN), bits);
  };
}

Primitive exact_primitive(std::string_view name, int bits) {
  using Exact = double (*)(double, double, double);
  static const std::map<std::string_view, Exact> all = {
      {"floor", [](double x, double, double) { return std::floor(x); }},
      {"ceil", [](double x, double, double) { return std::ceil(x); }},
      {"trunc", [](double x, double, double) { return std::trunc(x); }},
      {"round", [](double x, double, double) { return std::round(x); }},
      {"rint", [](double x, double, double) { return std::rint(x); }},
      {"nearbyint", [](double x, double, double) { return std::rint(x); }},
      {"sqrt", [](double x, double, double) { return std::sqrt(x); }},
      {"fabs", [](double x, double, double) { return std::fabs(x); }},
      {"copysign", [](double x, double y, double) { return std::copysign(x, y); }},
      {"fmod", [](double x, double y, double) { return std::fmod(x, y); }},
      {"remainder", [](double x, double y, double) { return std::remainder(x, y); }},
      {"fma", [](double x, double y, double z) { return std::fma(x, y, z); }}};
  if (name == "ldexp" || name == "scalbn") {
    return [=](Machine&, Arguments x) {
      return code::from_real(std::ldexp(code::to_real(x[0], bits), static_cast<int>(x[1])), bits);
    };
  }
  const auto found = all.find(name);
  if (found == all.end()) return {};
  return [=, function = found->second](Machine& machine, Arguments x) {
    machine.spend(20);
    return code::from_real(
        function(code::to_real(x[0], bits), code::to_real(x[1], bits), code::to_real(x[2], bits)), bits);
  };
}

}  // namespace

std::vector<Slot> maths_slots(std::string_view name) {
  if (!maths_primitive(name)) return {};
  const Slot real = {name.ends_with('f') ? 32 : 64, true};
  if (name.starts_with("ldexp") || name.starts_with("scalbn")) return {real, {32, false}};
  return {real, real, real};
}

Primitive maths_primitive(std::string_view name) {
  const int bits = name.ends_with('f') ? 32 : 64;
  if (bits == 32) name.remove_suffix(1);
  Primitive exact = exact_primitive(name, bits);
  return exact ? exact : rounded_primitive(name, bits);
}

}  // namespace memcontract::machine
