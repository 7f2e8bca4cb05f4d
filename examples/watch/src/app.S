/* The app's source, as a C string in flash. */
  .section .rodata.app_source, "a"
  .global app_source
app_source:
  .incbin "watchface.js"
  .byte 0
