# tx_byte_allocate is a macro for one of these. A block of a byte pool has a header of two words.
versions: ["6.4.2"]
recognise: [_tx_initialize_kernel_enter, "_tx*_byte_allocate"]
heap: {header: 8, unit: 4}
heaps:
  bytes: {passed_to: _txe_byte_pool_create, start: 3, size: 4}
  unchecked_bytes: {passed_to: _tx_byte_pool_create, start: 3, size: 4}
api_headers: [tx_api.h]
allocators:
  _tx_byte_allocate: &alloc {arguments: 4, pool: 1, output: 2, size: 3}
  _txe_byte_allocate: *alloc
  _txr_byte_allocate: *alloc
  _tx_byte_release: &free {arguments: 1, frees: 1}
  _txe_byte_release: *free
  _txr_byte_release: *free
