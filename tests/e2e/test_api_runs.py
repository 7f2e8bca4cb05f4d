"""APIs run on the machine: with its C library, on any target, and with nothing given up in silence."""

import os
import pty
import subprocess

import pytest
from project import M4, PROGRAM
from test_evidence import APIS, edited, really_takes

STDIO = "#include <stdio.h>\n"


def growth(firmware):
    (finding,) = [f for f in firmware.findings(code=1) if f["rule"] == "api-grew"]
    return finding


@pytest.mark.parametrize(
    "compiler",
    [M4, ["gcc"], ["avr-gcc", "-mmcu=atmega328p"], ["xtensa-lx106-elf-gcc"], ["riscv64-unknown-elf-gcc"]],
    ids=lambda compiler: compiler[0],
)
def test_a_formatted_text_has_its_true_length(firmware, compiler):
    source = """
        void *malloc(__SIZE_TYPE__);
        int snprintf(char *, __SIZE_TYPE__, const char *, ...);
        void api(void) { malloc(snprintf(0, 0, "%d %ld %s %llx", -12, 100000L, "ab", 1ULL << 40)); }
    """
    firmware.contract(APIS)
    firmware.database("main.c", compiler=compiler)
    firmware.write("main.c", source)
    firmware.run("baseline", "1.0")
    firmware.write("main.c", source.replace("%ld", "%9ld"))
    finding = growth(firmware)
    assert [finding["was"], finding["now"]] == [len("-12 100000 ab 10000000000"), len("-12    100000 ab 10000000000")]


def test_a_real_witness_is_a_test_case(firmware):
    source = "void api(float low) { if (low < -20 && low > -30) malloc((size_t)(low * -2)); }"
    edited(firmware, source, "* -2", "* -3")
    finding = growth(firmware)
    call = "api({low})".format(**finding["witness"]["calls"][0]["arguments"])
    measured = [really_takes(firmware, text, call) for text in (source, source.replace("* -2", "* -3"))]
    assert [finding["was"], finding["now"]] == measured


def test_one_row_of_a_long_table_is_found(firmware):
    rows = [str(1 + row * 7 % 200) for row in range(2000)]
    source = "static const uint16_t sizes[] = {%s};\nvoid api(unsigned i) { if (i < 2000) malloc(sizes[i]); }"
    firmware.contract(APIS)
    firmware.release("1.0", source % ",".join(rows))
    rows[1777] = "999"
    firmware.source(source % ",".join(rows))
    assert growth(firmware)["witness"]["calls"][0]["arguments"] == {"i": 1777}


def test_a_call_that_jumps_out_counts_up_to_there(firmware):
    source = "#include <setjmp.h>\nvoid api(jmp_buf *out, int n) { if (n > 9) { malloc(8); longjmp(*out, 1); } }"
    edited(firmware, source, "malloc(8);", "malloc(8); malloc(8);")
    assert growth(firmware)["now"] == 16


def test_a_thrown_error_pays_for_its_message(firmware):
    source = """
        #include <stdexcept>
        int api(int n) {
          try { if (n < 0) throw std::out_of_range("MESSAGE"); } catch (const std::exception &e) { return *e.what(); }
          return 0;
        }
    """
    firmware.contract(APIS)
    firmware.database("main.cpp", compiler=["arm-none-eabi-g++", *M4[1:]])
    firmware.source(source, "main.cpp")
    firmware.run("baseline", "1.0")
    firmware.source(source.replace("MESSAGE", "MESSAGE" + 30 * "!"), "main.cpp")
    finding = growth(firmware)
    assert finding["now"] - finding["was"] == 30


def test_a_handler_that_only_a_library_can_reach_is_not_proved(firmware):
    source = """
        #include <setjmp.h>
        void decode(jmp_buf);
        void api(void) { jmp_buf failed; if (setjmp(failed)) malloc(8); else decode(failed); }
    """
    edited(firmware, source, "malloc(8)", "malloc(80)")
    assert firmware.errors() == ["allocation-grew api"]


@pytest.mark.parametrize(
    "added, basis",
    [("", "proved"), ("if (n == 77) abort();", "tried"), ('__asm volatile("svc 1" ::: "memory");', "tried")],
)
def test_what_cannot_be_followed_voids_a_proof(firmware, added, basis):
    edited(firmware, "void api(int n) { malloc(8); malloc(8); }", "malloc(8); malloc(8);", f"malloc(12); {added}")
    held = firmware.json("check")["targets"][0]["ledger"]["held"]
    assert [item["basis"] for item in held if item["kind"] == "api"] == [basis]


def test_a_start_with_a_heap_of_no_bytes_is_no_witness(firmware):
    source = """
        int main(int heap_size, char **unused) { if (heap_size <= 0) return 1; return !malloc(heap_size); }
    """
    edited(firmware, source, "return 1;", "heap_size = 512;", contract="")
    assert "api-grew" not in [finding["rule"] for finding in firmware.findings(code=0)]


@pytest.mark.parametrize(
    "heap, old, new, warns",
    [
        ("newlib-nano", "return n;", "return n + rand();", True),
        ("picolibc", "return n;", "return n + rand();", False),
        ("newlib", '"%d", n', '"%.1f", n / 10.0', True),
        ("newlib", '"%d", n', '"%d of %d, 100%%full", 2 * n, 7', False),
        ("newlib", "return n;", 'puts("done"); return n;', False),
    ],
)
def test_what_the_c_library_takes_once(firmware, heap, old, new, warns):
    source = STDIO + 'void api_dump(int n) { printf("%d", n); }\nint api_delay(int n) { return n; }'
    firmware.contract(APIS, heap=heap)
    firmware.release("1.0", source)
    firmware.source(source.replace(old, new))
    assert [text.split()[1] for text in firmware.verdicts(code=0)] == ["unproved-change"] * warns


def test_many_apis_show_progress_on_a_terminal(firmware):
    apis = "".join(f"void api{i}(void) {{ take({i + 1}); }}\n" for i in range(30))
    edited(firmware, "static void take(size_t size) { malloc(size + 1); }\n" + apis, "size + 1", "size")
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "check"], cwd=firmware.folder, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"[15/30] running APIs" in shown
