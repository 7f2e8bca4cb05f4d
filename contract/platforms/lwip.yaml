# What a block costs depends on MEM_ALIGNMENT and MEM_SIZE, so there is no heap model.
versions: ["2.2.1, with the changes up to 2026-06-16"]
recognise: [lwip_init, tcpip_init, memp_malloc]
types: [raw_pcb, udp_pcb, tcp_pcb, tcp_pcb_listen, tcp_seg, netbuf, netconn, pbuf, sys_timeo]
heaps:
  lwip: {symbol: ram_heap}
  pools: {symbol: "memp_memory_*_base", item: "*"}
api_headers: [lwip/api.h, lwip/sockets.h, lwip/tcp.h, lwip/udp.h, lwip/raw.h, lwip/pbuf.h]
allocators:
  mem_malloc: {arguments: 1, size: 1, listed_only: true}
  mem_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, listed_only: true}
  mem_free: {arguments: 1, frees: 1, listed_only: true}
  memp_malloc: {arguments: 1, pool: 1, item: memp}
  memp_free: {arguments: 2, pool: 1, releases: 2}
  memp_malloc_pool: {arguments: 1, pool: 1, item: memp}
  memp_free_pool: {arguments: 2, pool: 1, releases: 2}
  pbuf_ref: {arguments: 1, retains: 1}
  pbuf_free: {arguments: 1, releases: 1}
