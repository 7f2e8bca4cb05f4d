recognise: [js_newstate]
allocators:
  js_State.alloc: &host {arguments: 3, frees: 2, size: 3}
  js_newstate.alloc: *host
  js_regcompx.alloc: *host
