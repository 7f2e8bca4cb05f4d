recognise: [lv_init, lv_malloc]
allocators:
  lv_malloc: {arguments: 1, size: 1}
  lv_free: {arguments: 1, frees: 1}
