"""A JavaScript engine of a few lines, on which all the built-in scripts run in a moment."""

from project import Project

# The least that is an engine: it keeps a node for each `[` of a script, and calls a binding for each `@`.
TOY = """
    #include <stdlib.h>
    struct node { struct node* next; %(fields)s };
    struct toy { struct node* list; void (*binding)(void); };
    struct toy* toy_new(void) { %(start)s return calloc(1, sizeof(struct toy)); }
    static void toy_push(struct toy* toy) {
      struct node* node = malloc(sizeof(struct node));
      node->next = toy->list;
      toy->list = node;
    }
    int toy_eval(struct toy* toy, const char* text) {
      free(malloc(%(compiler)s));
      for (; *text; text++) {
        if (*text == '[') { toy_push(toy); %(push)s }
        if (*text == '@' && toy->binding) toy->binding();
        if (*text == '\\a') { %(rare)s }
      }
      return %(threw)s;
    }
    void toy_collect(struct toy* toy) {
      for (struct node* next; toy->list; toy->list = next) { next = toy->list->next; free(toy->list); }
    }
"""
DRIVER = """
    #include <memcontract/driver.h>
    struct toy;
    struct toy* toy_new(void);
    int toy_eval(struct toy*, const char*);
    void toy_collect(struct toy*);
    static struct toy* toy;
    void* memcontract_create(memcontract_size heap) { return toy = toy_new(); }
    int memcontract_evaluate(const char* script, memcontract_size length) { return toy_eval(toy, script); }
    const char* memcontract_result(void) { return "done"; }
    void memcontract_collect(void) { toy_collect(toy); }
"""
BINDINGS = """
    #include <stdlib.h>
    struct toy { void* list; void (*binding)(void); };
    int read_sensor(void);
    static void beep(void) { %s }
    void add_bindings(struct toy* toy) { toy->binding = beep; }
"""


class Toy(Project):
    def engine(self, **parts):
        usual = {"fields": "", "start": "", "compiler": "1", "push": "", "rare": "", "threw": "0"}
        self.write("engine/toy.c", TOY % (usual | parts))

    def contract(self, engine="", more=""):
        self.write(
            "memcontract.yaml",
            f"version: 1\ntargets: {{t: {{build: build}}}}\nengine: {{driver: driver.c, {engine}}}\n{more}",
        )

    def scripts(self, code):
        (runs,) = self.json("check", code=code)["targets"][0]["scripts"]
        return runs


def released_toy(folder):
    project = Toy(folder)
    project.engine()
    project.write("driver.c", DRIVER)
    project.write("bindings.c", BINDINGS % "")
    project.write("other.c", "int other(void) { return 1; }")
    project.database("engine/toy.c", "bindings.c", "other.c")
    project.contract()
    project.run("baseline", "1.0")
    return project
