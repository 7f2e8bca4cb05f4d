# The same project with plain Make. `make baseline RELEASE=1.0` freezes a release; `make` builds and checks.
OBJECTS := build/timer.o
override CPPFLAGS += -MMD $(shell pkg-config --cflags memcontract) -include build/budgets.h

.PHONY: check baseline
.DELETE_ON_ERROR:

check: build/libtimer.a build/compile_commands.json
	memcontract check --skip workloads

baseline: build/libtimer.a build/compile_commands.json
	memcontract baseline $(RELEASE)

build/libtimer.a: $(OBJECTS)
	$(AR) rcs $@ $^

build/%.o: %.c build/budgets.h
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

build/budgets.h: memcontract.yaml
	memcontract header -o $@

# Bear records only what it sees compiled, so this builds everything again when files or flags may have changed.
build/compile_commands.json: Makefile | build/libtimer.a
	bear --output $@ -- $(MAKE) --always-make build/libtimer.a

-include $(OBJECTS:.o=.d)
