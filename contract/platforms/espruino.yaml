# Every value is one or more JsVar from one array. A flat string takes a run of them.
versions: [2v29]
recognise: [jsvNewWithFlags]
driver: espruino.c
types: [JsVar]
heaps:
  variables: {symbol: jsVars, item: JsVar}
api_headers: [src/jsvar.h]
allocators:
  jsvNewFlatStringOfLength: {arguments: 1, size: 1}
  jsvMalloc: {arguments: 1, size: 1, zeroes: true}
  jsvFree: {arguments: 1, frees: 1}
