# What was accepted, and why. `memcontract accept` writes this file.
version: 2
waivers:
  - {rule: workload-grew, subject: "*", accepted: {}, since: "1.1", grants: {"1.0": 400, "1.1": 16}, reason: "setInterval()."}
  - {rule: heap-shrank, subject: apps, accepted: {left: 66000 to 65536}, since: "1.0", target: watch, reason: "A frame buffer."}
  - {rule: api-grew, subject: draw, accepted: {more: 64, takes: 64, calls in blit: "block()"}, since: "1.0", reason: "Two buffers."}
  - {rule: allocation-grew, subject: make, accepted: {asks: ["n * 4 + 24", 1000 to 1004]}, since: "1.0", reason: "A header. Then: A flag."}
  - {rule: type-grew, subject: menu, accepted: {for sdk2: 380 to 404, apps: 512}, since: "1.0", reason: Icons.}
  - {rule: function-grew, subject: open, accepted: {keeps: "8 when n != 0", stops freeing: page}, since: "1.0", reason: "A cache."}
  - {rule: unproved-change, subject: parse, accepted: {code: x3fa2c1d0}, since: "1.0", reason: Reviewed.}
  - {rule: type-grew, subject: timer, accepted: 24 to 28, since: "1.0", reason: "A field."}
