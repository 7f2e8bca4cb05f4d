# Every value is one or more JsVar from one array. A flat string takes a run of them.
versions: [2v29]
recognise: [jsvNewWithFlags]
driver: espruino.c
types: [JsVar]
heaps:
  variables: {symbol: jsVars, item: JsVar}
  allocated_variables: {allocated_by: jsvInit, item: JsVar}    # JSVAR_MALLOC
api_headers: [src/jsvar.h]
bindings: [jsvNewNativeFunction, "JswSymPtr.functionPtr*"]
allocators:
  jsvNewFlatStringOfLength: {arguments: 1, size: 1}
  jsvMalloc: {arguments: 1, size: 1, zeroes: true}
  jsvFree: {arguments: 1, frees: 1}
  # A value is locked while C code uses it, and referenced while another value holds it.
  jsvNewWithFlags: {arguments: 1, item: JsVar}
  jsvLock: &retain {arguments: 1, retains: 1}
  jsvLockAgain: *retain
  jsvRef: *retain
  jsvUnLock: &release {arguments: 1, releases: 1}
  jsvUnLockInline: *release
  jsvUnRef: *release
