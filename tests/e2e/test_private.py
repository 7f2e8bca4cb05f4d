"""Strings and bytes that the repository lacks are in no baseline and no report, and their length still counts."""

import os
import shutil

import pytest
import stored
from firmware import allocated
from project import M4, Project
from repository import Versioned, commit, git

GXX = ["arm-none-eabi-g++", *M4[1:], "-std=gnu++20", "-fno-exceptions"]
FORMATS = ["text", "json", "markdown", "html", "sarif", "junit", "github", "gitlab"]
HEAD = """
#include <string.h>
#include "secrets.h"
#define QUOTED(x) #x
#define STRING(x) QUOTED(x)
#define BYTE(x) ((uint8_t)((x) & 0xff))
void send(const void *);
"""
# PASS is a string, WORD a bare token, KEY a list of bytes, HEX one of pasted digits and WIDE one of words.
C_USES = """
const char unused[] = PASS;
static const uint8_t key[] = {KEY}, padded[64] = {KEY};
const struct { int port; char ssid[32], pass[64]; uint8_t key[8]; } settings = {80, "home", PASS, {KEY}};
const uint8_t *keys[] = {key, padded, (const uint8_t[]){KEY}}, pasted[] = {HEX};
const uint32_t words[] = {WIDE};
const uint8_t masked[] = {PASS[0] ^ 1, PASS[1] ^ 1};
const uint64_t halves[] = {HALVES};
const struct { uint8_t a, b, c, d, e, f, g, h; } fields = {KEY};
const uint8_t __attribute__((vector_size(8))) vector = {KEY};
const char *joined = "user:" PASS "@host", *bare = STRING(WORD);
const wchar_t *wide = L"" PASS;
void locals(int n) {
  char copy[] = PASS;
  struct { char pin[40], other[40]; } mostly_zero = {PIN};
  struct { uint8_t key[8]; int n; } mixed = {{KEY}, n};
  uint32_t own_words[] = {WIDE};
  uint64_t as_number;
  memcpy(&as_number, key, 8);
  send(copy), send(&mostly_zero), send(&mixed), send(own_words), send((uint8_t[]){KEY}), send(&as_number);
  send((const void *)(key[0] | key[1] << 8 | PASS[9] << 16));
  __asm__(".pushsection .rodata; .ascii \\"" PASS "\\"; .popsection");
}
int refused(void) { int nested(void) { return *PASS; } return nested(); }
"""
CXX_USES = """
#include <array>
#include <string>
#include <vector>
template <size_t N> struct Fixed {
  char text[N + 2]{'>', ' '};
  constexpr Fixed(const char (&from)[N]) { for (size_t i = 0; i < N; ++i) text[i + 2] = from[i]; }
};
constexpr Fixed fixed{PASS};
constexpr std::array<uint8_t, 8> key{KEY};
struct Settings { char pass[40] = PASS; std::string name = STRING(WORD); uint8_t key[8] = {KEY}; };
std::vector<uint8_t> bytes{KEY};
inline void connect(const char *pass = PASS) { send(pass); }
template <size_t N> constexpr std::array<uint8_t, N> masked(const char (&text)[N]) {
  std::array<uint8_t, N> bytes{};
  for (size_t i = 0; i < N; ++i) bytes[i] = text[i] ^ 0x80;
  return bytes;
}
template <class... T> constexpr std::array<std::byte, sizeof...(T)> as_bytes(T... each) { return {std::byte(each)...}; }
constexpr auto hidden = masked(PASS);
constexpr auto typed = as_bytes(KEY);
template <Fixed text> void announce() { send(text.text); }
void all() { Settings settings; announce<PASS>(), send(&hidden), send(&typed), send(&settings), send(&fixed), send(&key), connect(); }
"""


def secrets(seed):
    """Macros whose values have the same lengths for every seed, and nothing else in common."""
    key = [(37 * seed + 29 * i) % 200 + 33 for i in range(8)]
    return {
        "PASS": f'"{"hunter" if seed == 1 else "walrus"}-{seed}-{str(seed) * 9}"',
        "PIN": f'"{str(seed) * 5}"',
        "WORD": f"{'tango' if seed == 1 else 'oscar'}-word{seed}",
        "KEY": ",".join(f"BYTE({byte})" for byte in key),
        "HEX": ",".join(f"DIGITS({byte:x})" for byte in key),
        "HALVES": ",".join(hex(0x5BADC0DE5BADC0DE + 0x0101010101010101 * (seed + i)) for i in range(2)),
        "WIDE": ",".join(hex(0x5BADC0DE + 0x01010101 * (seed + i)) for i in range(4)),
    }


def header(macros):
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


class Secretive(Versioned):
    def plant(self, place, macros, source="main.c", compiler=M4):
        """Defines the macros in that place, and has `secrets.h` lead there."""
        flags = [f"-D{name}={value}" for name, value in macros.items()] if place == "command line" else []
        file = {"ignored": "local/keys.h", "generated": "build/keys.h", "outside": "../outside/keys.h"}.get(place)
        if file:
            self.write(file, header(macros))
        self.write(".gitignore", "build/\n/local\n")
        self.write("secrets.h", "#define DIGITS(x) 0x##x\n" + (f'#include "{file}"' if file else ""))
        self.database(source, compiler=compiler, flags=flags)

    def reports(self, code):
        return "".join(self.run("check", "--verbose", "--format", name, code=code).stdout for name in FORMATS)


@pytest.fixture
def firmware(tmp_path):
    project = Secretive(tmp_path / "firmware")
    commit(project)
    return project


PLACES = ["command line", "ignored", "generated", "outside"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("source", "compiler", "uses"), [("main.c", M4, C_USES), ("main.cpp", GXX, CXX_USES)], ids=["c", "c++"]
)
def test_a_baseline_is_the_same_whatever_the_secrets(firmware, place, source, compiler, uses):
    firmware.source(HEAD + uses + allocated("t", "int a;") + 'const char *open = "a public string";', source)
    frozen = []
    for seed in (1, 2):
        firmware.plant(place, secrets(seed), source, compiler)
        firmware.run("baseline", "1.0", "--force")
        frozen.append(stored.all_bytes(firmware))
    assert frozen[0] == frozen[1]
    assert b"a public string" in frozen[0] and b"hunter" not in frozen[0]
    cached = b"".join(file.read_bytes() for file in firmware.folder.glob("build/.memcontract/*"))
    assert b"a public string" in cached and b"hunter" not in cached and b"walrus" not in cached


def test_generated_sources_and_embedded_files(firmware):
    firmware.source(
        'const char cert[] = {\n#embed "build/cert.der"\n};\nconst int wide[] = {1};\n'
        'const unsigned char included[] = {\n#include "build/key.inc"\n};' + allocated("t", "int a;")
    )
    clang = ["clang-19", "--target=thumbv7em-none-eabi", "-std=c23", "-isystem", "/usr/include/newlib"]
    firmware.database("main.c", "build/keys.c", compiler=clang)
    frozen = []
    for word in ("hunter22", "walrus77"):
        firmware.write("build/cert.der", word * 3)
        firmware.write("build/key.inc", ", ".join(map(str, word.encode())))
        firmware.write("build/keys.c", f'const char *token(void) {{ return "{word}"; }}')
        firmware.run("baseline", "1.0", "--force")
        frozen.append(stored.all_bytes(firmware))
    assert frozen[0] == frozen[1]


def test_what_git_tracks_is_public_though_a_rule_matches_it(firmware):
    firmware.source(HEAD + "const char *pass = PASS;" + allocated("t", "int a;"))
    firmware.plant("ignored", secrets(1))
    firmware.run("baseline", "1.0")
    assert b"hunter" not in stored.all_bytes(firmware)
    git(firmware, "add", "-f", "local/keys.h")
    assert firmware.findings(code=0) == []
    firmware.run("baseline", "1.0", "--force")
    assert b"hunter" in stored.all_bytes(firmware)


@pytest.mark.parametrize("nested", ["submodule", "ignored clone"])
def test_repositories_inside_the_repository(firmware, nested):
    library = Project(firmware.folder / "lib")
    library.write(".gitignore", "own.h")
    library.write("own.h", '#define OWN "hunter-own"')
    library.write("lib.c", '#include "own.h"\nconst char *texts[] = {OWN, "of the library"};')
    commit(library)
    firmware.write(".gitignore", "build/\n" + ("lib/" if nested == "ignored clone" else ""))
    commit(firmware)
    firmware.source(allocated("t", "int a;"))
    firmware.database("main.c", "lib/lib.c")
    firmware.run("baseline", "1.0")
    held = stored.all_bytes(firmware)
    assert b"hunter" not in held and (b"of the library" in held) == (nested == "submodule")


def test_without_a_repository_the_contracts_folder_stands_for_it(firmware):
    shutil.rmtree(firmware.folder / ".git")
    firmware.source(HEAD + "const char *pass = PASS;" + allocated("t", "int a;"))
    for place, is_stored in (("outside", False), ("ignored", True)):
        firmware.plant(place, secrets(1))
        firmware.run("baseline", "1.0", "--force")
        assert (b"hunter" in stored.all_bytes(firmware)) == is_stored


def test_where_git_cannot_be_asked_everything_is_private(firmware, monkeypatch):
    firmware.source(HEAD + 'const char *pass = PASS; void *name(void) { return strdup("public"); }')
    firmware.plant("ignored", secrets(1))
    firmware.run("baseline", "1.0")
    firmware.write("../broken/git", "#!/bin/sh\nexit 128").chmod(0o755)
    monkeypatch.setenv("PATH", f"{firmware.folder.parent / 'broken'}:{os.environ['PATH']}")
    result = firmware.json("check")
    assert result["findings"] == [] and "git could not say" in str(result["notes"])
    assert "git could not say" in firmware.run("baseline", "1.0", "--force").stderr
    assert b"hunter" not in stored.all_bytes(firmware)


LOGIN = """
static int matches(const char *given) {
  int differs = 0;
  for (size_t i = 0; i < sizeof PASS; i++) differs |= given[i] ^ PASS[i];
  return !differs;
}
void *login(const char *given) { return matches(given) ? %s : NULL; }
void *copy(void) { return strdup(PASS); }
void *by_hand(void) { static const char text[] = "id=" PASS; return malloc(strlen(text) + 1); }
"""


@pytest.mark.parametrize("place", PLACES)
def test_a_longer_secret_fails_and_another_of_its_length_passes(firmware, place):
    firmware.contract("apis: {copy: {}}")
    firmware.plant(place, {"PASS": '"hunter-one"'})
    firmware.release("1.0", HEAD + LOGIN % "malloc(8)")
    firmware.plant(place, {"PASS": '"hunter-two"'})
    assert firmware.findings(code=0) == []
    firmware.plant(place, {"PASS": '"hunter-three"'})
    assert firmware.errors() == ["allocation-grew by_hand", "allocation-grew copy", "api-grew copy"]
    assert "hunter" not in firmware.reports(code=1)


@pytest.mark.parametrize("place", PLACES)
def test_a_witness_that_depends_on_a_secret_does_not_show_it(firmware, place):
    firmware.contract("apis: {login: {}}")
    said = []
    for word in ("hunter", "walrus"):
        firmware.plant(place, {"PASS": f'"{word}"'})
        firmware.source(HEAD + LOGIN % "malloc(8)")
        firmware.run("baseline", "1.0", "--force")
        firmware.source(HEAD + LOGIN % "(malloc(4), malloc(8))")
        assert firmware.errors() == ["api-grew login"]
        said.append(firmware.reports(code=1))
    assert said[0] == said[1] and "private data is matched" in said[0]


def test_no_error_rests_on_a_guess_at_private_bytes(firmware):
    source = HEAD + "const char *mode = PASS; void *start(void) { %s return malloc(8); }"
    firmware.contract("apis: {start: {}}")
    firmware.plant("command line", {"PASS": '"fast"'})
    firmware.release("1.0", source % "send(mode);")
    firmware.source(source % "send(mode); if (mode[0] != 'f') send(malloc(64));")
    assert firmware.verdicts(code=0) == ["warning new-allocation start", "warning unproved-change start"]


def test_a_checkout_without_its_repository_gives_the_same_verdict(firmware):
    firmware.contract("apis: {login: {}, copy: {}}")
    firmware.plant("ignored", secrets(1))
    firmware.release("1.0", HEAD + LOGIN % "malloc(8)")
    shutil.rmtree(firmware.folder / ".git")
    assert firmware.findings(code=0) == []
    firmware.source(HEAD + LOGIN % "(free(malloc(2)), malloc(8))")
    assert firmware.findings(code=0) == []
    firmware.plant("ignored", {"PASS": '"hunter-1-111111111111"'})
    assert "allocation-grew copy" in firmware.errors()


def test_sizes_that_a_generated_header_names_stay_held(firmware):
    sizes = "const uint8_t sizes[] = {TINY, SMALL, MEDIUM, LARGE}; extern const uint16_t pools[];"
    firmware.source(
        HEAD + sizes + "void *a(int i) { return malloc(sizes[i]); } void *b(int i) { return malloc(pools[i]); }"
    )
    firmware.write("build/pools.c", "const unsigned short pools[] = {2048, 4096, 8192, 16384};")
    firmware.plant("generated", {"TINY": 8, "SMALL": 16, "MEDIUM": 24, "LARGE": 32})
    firmware.database("main.c", "build/pools.c")
    firmware.run("baseline", "1.0")
    firmware.write("build/keys.h", header({"TINY": 8, "SMALL": 16, "MEDIUM": 24, "LARGE": 48}))
    firmware.write("build/pools.c", "const unsigned short pools[] = {2048, 4096, 8192, 32000};")
    assert firmware.errors() == ["allocation-grew a", "allocation-grew b"]


@pytest.mark.parametrize("body", ["return malloc(key[i]);", "return key[i] ? malloc(8) : NULL;"])
def test_what_a_private_array_decides_is_not_covered(firmware, body):
    firmware.contract("apis: {api: {}}")
    firmware.plant("ignored", secrets(1))
    firmware.release("1.0", HEAD + "const uint8_t key[] = {KEY}; void *api(int i) {" + body + "}")
    result = firmware.json("check")
    assert [entry["kind"] for entry in result["targets"][0]["ledger"]["not_covered"]] == ["site", "api"]
    assert "private data" in str(result["notes"])


def test_a_public_table_stays_public_beside_a_private_one_with_its_bytes(firmware):
    source = HEAD + "const uint8_t theirs[] = {KEY}, own[] = {8, 16, 24, %d}; void *f(int i) { return malloc(own[i]); }"
    firmware.plant("generated", {"KEY": "8, 16, 24, 32"})
    firmware.release("1.0", source % 32)
    firmware.source(source % 99)
    assert firmware.errors() == ["allocation-grew f"]


def test_a_longer_text_that_is_written_as_numbers_fails(firmware):
    firmware.plant("generated", {"NAME": "65, 66, 67, 68, 0"})
    firmware.release("1.0", HEAD + "const char name[] = {NAME}; void *copy(void) { return strdup(name); }")
    firmware.plant("generated", {"NAME": "65, 66, 67, 68, 69, 0"})
    assert [(f["rule"], f["was"], f["now"]) for f in firmware.findings(code=1)] == [("allocation-grew", 5, 6)]


def test_two_secrets_of_one_length_may_change_places(firmware):
    first, second = "if (*s == *A) return malloc(64);", "if (*s == *B) return malloc(8);"
    firmware.contract("apis: {api: {}}")
    firmware.plant("ignored", {"A": '"aaaa"', "B": '"bbbb"'})
    firmware.release("1.0", HEAD + f"void *api(const char *s) {{ {first} {second} return NULL; }}")
    firmware.source(HEAD + f"void *api(const char *s) {{ {second} {first} return NULL; }}")
    firmware.run("check")


def test_a_compilers_error_does_not_show_a_value_from_the_command_line(firmware):
    firmware.plant("command line", {"PASS": "hunter22"})
    firmware.source("const char *pass = PASS;")
    assert "'(the value of PASS)' undeclared" in firmware.run("snapshot", code=3).stderr


DUKTAPE = "/usr/share/duktape"
BINDINGS = """
#include "duktape.h"
#include "secrets.h"
#include "build/tables.h"
static duk_ret_t password(duk_context *ctx) { duk_push_string(ctx, PASS); return 1; }
static duk_ret_t token(duk_context *ctx) { duk_push_string(ctx, TOKEN); return 1; }
static duk_ret_t glyph(duk_context *ctx) { duk_push_int(ctx, widths[duk_get_uint(ctx, 0) % 4]); return 1; }
void start(duk_context *ctx) {
  duk_push_c_function(ctx, password, 0), duk_put_global_string(ctx, "password");
  duk_push_c_function(ctx, token, 0), duk_put_global_string(ctx, "token");
  duk_push_c_function(ctx, glyph, 1), duk_put_global_string(ctx, "glyph");
  duk_eval_string_noresult(ctx, PRELUDE);
}
const char *unreached(void) { return UPDATE_KEY; }
"""


def test_an_engine_keeps_the_data_that_it_needs_and_no_secret(firmware, tmp_path):
    tables = 'static const uint8_t widths[] = {%d, 7, 9, 13};\n#define PRELUDE "function twice(x) { return 2 * x; }"\n'
    firmware.write("build/tables.h", tables % 11 + '#define UPDATE_KEY "hunter-update"')
    firmware.plant("generated", {"PASS": '"hunter-in-a-header"'})
    for file in ("duktape.c", "duktape.h", "duk_config.h"):
        shutil.copy(f"{DUKTAPE}/{file}", firmware.folder / "build")
    firmware.source(BINDINGS)
    flags = ["-Ibuild", '-DTOKEN="hunter-on-the-command-line"', "-DDUK_F_GENERIC", "-D_POSIX_C_SOURCE=200809L"]
    firmware.database("main.c", "build/duktape.c", flags=flags)
    firmware.contract("platforms: [duktape]\nengine: {start: start}")
    said = firmware.run("baseline", "1.0").stdout
    assert "build/tables.h" in said and "build/duktape.c" in said and "keys.h" not in said
    held = stored.all_bytes(firmware)
    assert b"hunter" not in held and b"/usr/" not in held and str(tmp_path).encode() not in held
    assert firmware.findings(code=0) == []

    script = firmware.write("app.js", "[twice(glyph(4)), password().length, password(), token()].join()")
    on_build = firmware.json("run", script)
    commit(firmware)
    clone = Project(tmp_path / "clone")
    git(firmware, "clone", "-q", ".", clone.folder)
    assert "a private string (letters stand in)" in on_build["met"]
    on_release = clone.json("run", script, "--release", "1.0")
    assert on_release["result"].startswith(f"{2 * 11},{len('hunter-in-a-header')},")
    assert all(on_build[key] == on_release[key] for key in ("result", "peak")) and "hunter" not in on_build["result"]

    firmware.write("build/tables.h", tables % 12 + '#define UPDATE_KEY "hunter-update"')
    assert firmware.json("check")["targets"][0]["scripts"][0]["other_result"] > 0
    firmware.write("build/keys.h", f'#define PASS "hunter-{"x" * 9000}"')
    assert [error.split()[0] for error in firmware.errors()] == ["price-grew"]
    assert "hunter" not in firmware.reports(code=1)
