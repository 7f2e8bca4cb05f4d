versions: ["2.2.0", "3, for o1heapReallocate"]
recognise: [o1heapAllocate]
heap: [{model: o1heap-3, when: o1heapReallocate}, o1heap]
trial: {start: [o1heapInit, memory, size], take: [o1heapAllocate, pool, request]}
heaps:
  o1heap: {passed_to: o1heapInit, start: 1, size: 2}
allocators:
  o1heapAllocate: {arguments: 2, pool: 1, size: 2}
  o1heapReallocate: {arguments: 3, pool: 1, frees: 2, size: 3}
  o1heapFree: {arguments: 2, pool: 1, frees: 2}
