recognise: [fxNewChunk]
allocators:
  fxNewChunk: {arguments: 2, size: 2}
