"""A one-file firmware with a contract, which tests edit and release."""

from project import Project

PRELUDE = "#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <memcontract/memcontract.h>\n"


def allocated(name, fields):
    return f"struct {name} {{ {fields} }};\nvoid *new_{name}(void) {{ return malloc(sizeof(struct {name})); }}\n"


class Firmware(Project):
    def __init__(self, folder):
        super().__init__(folder)
        self.contract()
        self.database("main.c")

    def contract(self, text="", heap=None):
        model = f", heap: {heap}" if heap else ""
        self.write("memcontract.yaml", f"version: 1\ntargets:\n  watch: {{build: build{model}}}\n{text}\n")

    def source(self, text, name="main.c"):
        self.write(name, PRELUDE + text + "\n")

    def with_header(self, *files):
        self.run("header", "-o", "build/sizes.h")
        self.database(*(files or ["main.c"]), flags=["-include", "build/sizes.h"])

    def release(self, name, source=None):
        if source is not None:
            self.source(source)
        self.run("baseline", name)

    def findings(self, *arguments, code):
        return self.json("check", *arguments, code=code)["findings"]

    def verdicts(self, *arguments, code):
        """Every finding as `severity rule subject`, sorted."""
        return sorted(f"{f['severity']} {f['rule']} {f['subject']}" for f in self.findings(*arguments, code=code))

    def errors(self, *arguments):
        """The errors of a check that must fail, as `rule subject`."""
        return [text.removeprefix("error ") for text in self.verdicts(*arguments, code=1) if text.startswith("error")]

    def paste_waivers(self, reason="It is needed."):
        """Adds the waivers that the failing check prints to the contract, and returns them."""
        printed = self.run("check", code=1).stdout.replace("Say why here.", reason)
        lines = [line for line in printed.splitlines() if "- {rule:" in line]
        with open(self.folder / "memcontract.yaml", "a") as contract:
            contract.write("waivers:\n" + "\n".join(lines) + "\n")
        return lines
