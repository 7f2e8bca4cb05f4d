"""A header that many files enter first is precompiled, which must change nothing."""

import pytest

FILES = 12
ALLOCATES = "void *make{n}(void) {{ return __builtin_malloc(sizeof(struct shared)); }}"


def sizes_by_file(project, sources):
    names = [
        project.write(f"f{n:02}.c", source + "\n" + ALLOCATES.format(n=n)).name for n, source in enumerate(sources)
    ]
    project.database(*names, flags=["-Iinclude"])
    measured = [site["fixed"] for site in project.snapshot()["allocations"]]
    return measured, [project.values(name, "sizeof(struct shared)", flags=["-Iinclude"])[0] for name in names[-1:]]


@pytest.mark.parametrize(
    "last",
    [
        '#include "shared.h"',
        '#define WIDE\n#include "shared.h"',
        '#pragma pack(1)\n#include "shared.h"',
        '#include "outer.h"',
        '#include "local/first.h"',
        '// continued \\\n#include "shared.h"\n#define WIDE\n#include "shared.h"',
    ],
)
def test_the_last_file_sees_the_header_its_own_way(project, last):
    project.write(
        "include/shared.h",
        """
        #ifndef SHARED_H
        #define SHARED_H
        struct shared { char c; int i;
        #if defined WIDE || defined OUTER_H
          char more[8];
        #endif
        };
        #endif
        """,
    )
    project.write("include/outer.h", '#ifndef OUTER_H\n#define OUTER_H\n#include "shared.h"\n#endif')
    project.write("local/first.h", '#pragma once\n#include "shared.h"')
    project.write("local/shared.h", "#pragma once\nstruct shared { char c[3]; };")
    measured, expected = sizes_by_file(project, ['/* Licence. */\n#include "shared.h"'] * FILES + [last])
    assert measured == [8] * FILES + expected


def test_an_edit_to_a_precompiled_header_reaches_every_file(project):
    for size in (3, 5):
        project.write("include/inner.h", f"struct shared {{ char c[{size}]; }};")
        project.write("include/shared.h", '#pragma once\n#include "inner.h"')
        assert sizes_by_file(project, ['#include "shared.h"'] * FILES)[0] == [size] * FILES
