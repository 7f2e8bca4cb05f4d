# XS has two heaps: chunks of any size, each behind a header of two words, and slots, which all have one type.
versions: ["8.2.3"]
recognise: [fxNewChunk, fxCreateMachine, fxCloneMachine]
driver: moddable-xs.c
heap: {header: 8, unit: 4}
heaps:
  xs: {passed_to: fxCreateMachine, size: 1, member: sxCreation.staticSize}
  cloned_xs: {passed_to: fxCloneMachine, size: 1, member: sxCreation.staticSize}
types: [sxSlot, sxChunk]
api_headers: [includes/xs.h, includes/xsmc.h]
bindings: [fxNewHostFunction, fxNewHostConstructor, sxHostFunctionBuilder.callback, xsHostBuilderRecord.callback]
allocators:
  fxNewChunk: {arguments: 2, size: 2}
  fxNewGrowableChunk: {arguments: 3, size: 3}    # it takes the capacity
  fxRenewChunk: {arguments: 3, frees: 2, size: 3}
  fxNewSlot: {arguments: 1, item: sxSlot}
