"""A failing C++ firmware whose names, paths and reasons would be markup in one format or another."""

import json

FOLDER = "src/a|b,c::d */<b>&amp; %0A `é`"
FILE = FOLDER + "/x.cpp"
TYPE = "ui::box<ui::pair<int, char>, 3>"
REASON = (
    "a | b </script><img src=x onerror=alert(1)> */ `c` [d](e) @f #1 {0} <!-- ]]>\n::error::g\r\n\x1b[31m ``` www.h.io"
)


def source(extra):
    return f"""
        namespace ui {{
        template <class A, class B> struct pair {{ A a; B b; }};
        template <class T, int N> struct box {{
          T items[N];
          {extra}
        }};
        }}
        struct note {{ int a; {extra} }};
        struct fresh {{ int a, b, c, d, e; }};
        void *make_box() {{ return new ui::box<ui::pair<int, char>, 3>; }}
        void *make_note() {{ return new note; }}
        """ + ("void *make_fresh() { return new fresh; }\n" if extra else "")


def hostile(firmware):
    """`TYPE` grew and fails, `note` grew and is waived for `REASON`, and `fresh` is new."""
    firmware.write(FILE, source(""))
    firmware.database(FILE)
    firmware.run("baseline", "1.0")
    firmware.write(FILE, source("int added;"))
    waiver = {"rule": "type-grew", "subject": "note", "up_to": 8, "reason": REASON}
    firmware.contract(f"waivers: [{json.dumps(waiver)}]")
    return firmware
