"""`explain` lists a type from its first byte to its last, whatever the order of its declarations."""

import re


def test_a_hole_inside_an_anonymous_union_is_listed_at_its_offset(firmware):
    firmware.source("struct s { union { struct { char a; int b; }; short c; }; char last; };")
    rows = re.findall(r"^ +(\d+) +\d+  (\S+)", firmware.run("explain", "s").stdout, re.M)
    assert rows == [("0", "a"), ("0", "c"), ("2", "(hole)"), ("4", "b"), ("8", "last"), ("9", "(hole)")]
