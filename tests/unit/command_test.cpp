// Compile commands: how they split into words, and what their flags mean.
#include <doctest/doctest.h>

#include "checker/extract/build/compilation.hpp"
#include "checker/support/error.hpp"

namespace memcontract {
namespace {

std::optional<extract::Compilation> entry_for(std::string_view command,
                                              const std::string& file = "/src/a.c") {
  return extract::read_compilation("/build", file, extract::split_command(command, extract::Quoting::shell));
}

extract::Compilation compilation_for(std::string_view command, const std::string& file = "/src/a.c") {
  return entry_for(command, file).value_or(extract::Compilation{});
}

}  // namespace

TEST_CASE("commands split as a shell splits them") {
  CHECK(extract::split_command(R"( a  "b c"'d"' e\ f "" "\"\x" '\' )", extract::Quoting::shell) ==
        extract::Words{"a", "b cd\"", "e f", "", "\"\\x", "\\"});
  CHECK(extract::split_command("a \\\n b\r\n", extract::Quoting::shell) == extract::Words{"a", "b"});
  CHECK_THROWS_AS(extract::split_command("a 'b", extract::Quoting::shell), InputError);
}

TEST_CASE("response files, make rules and Windows have rules of their own") {
  CHECK(extract::split_command(R"('it\'s' "\x")", extract::Quoting::response) == extract::Words{"it's", "x"});
  CHECK(extract::split_command("a: it's\\ b \\\n c", extract::Quoting::make) ==
        extract::Words{"a:", "it's b", "c"});
  CHECK(extract::split_command(R"("C:\My SDK\gcc.exe" -DA=\"it's\")", extract::Quoting::windows) ==
        extract::Words{R"(C:\My SDK\gcc.exe)", "-DA=\"it's\""});
}

TEST_CASE("flags are sorted by who must see them") {
  const extract::Compilation sorted = compilation_for(
      "A=1 ccache gcc -DA -I inc -Wp,-UB,-MD,a.d --include=c.h -mthumb --param x=1 -unknown value -Wall "
      "-Werror "
      "-Wno-error=implicit-int -Wa,-mimplicit-it=thumb,-a=a.lst -g3 -MF a.d -save-temps -o a.o -Os "
      "../src/a.c -c");
  CHECK(sorted.compiler == "gcc");
  CHECK(sorted.preprocessor == extract::Words{"-D", "A", "-I", "inc", "-U", "B", "-include", "c.h"});
  CHECK(sorted.machine == extract::Words{"-mthumb", "--param", "x=1", "-unknown", "value",
                                         "-Wno-error=implicit-int", "-Wa,-mimplicit-it=thumb", "-Os"});
  CHECK_THROWS_AS(entry_for("gcc -c a.c -I"), InputError);
}

TEST_CASE("the language comes from -x, the driver and the extension") {
  CHECK(!compilation_for("/opt/c++/gcc -c a.c").cxx);
  CHECK(compilation_for("g++ -c a.c").cxx);
  CHECK(compilation_for("unknown-launcher g++ -c a.c").cxx);
  CHECK(compilation_for("gcc -c a.cc", "/src/a.cc").cxx);
  CHECK(!compilation_for("g++ -x c -c a.cc", "/src/a.cc").cxx);
  CHECK(!entry_for("gcc -c a.S", "/src/a.S"));
  CHECK(!entry_for("gcc -x assembler-with-cpp -c a.c"));
  CHECK(!entry_for("clang -cc1 a.c"));
}

}  // namespace memcontract
