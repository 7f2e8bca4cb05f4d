# Growth that was accepted, with the reason for each. `memcontract accept` adds to this list.
version: 1
waivers:
  - {rule: type-grew, subject: timer, up_to: 28, grant: 2576, releases: ["1.0"], target: watch, reason: "A field."}
  - {rule: type-grew, subject: layer, up_to: 20, apps: 512, releases: ["1.0", "1.1"], target: watch, reason: "A flag."}
  - {rule: allocation-grew, subject: "make:unbounded", up_to: 24 + 4 * n, releases: ["1.0"], reason: "Any length."}
  - {rule: api-grew, subject: helper, by: 128, releases: ["1.0"], target: watch, reason: "A cache."}
  - {rule: workload-grew, subject: "*", grant: 400, releases: ["1.0"], target: watch, reason: "setInterval()."}
  - {rule: allocation-grew, subject: open_font, up_to: 1004, sites: 2, total: 8, releases: ["1.0"], reason: "Two tables."}
  - {rule: heap-shrank, subject: apps, down_to: 65536, releases: ["1.0"], target: watch, reason: "A frame buffer."}
