/* QEMU's mps2-an386 has 4 MiB at each of these addresses. A watch has less. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 1M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 256K
}

ENTRY(reset)

SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.*)
  } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .note.gnu.build-id : { build_id_note = .; *(.note.gnu.build-id) } > FLASH /* with -Wl,--build-id */

  .data : ALIGN(8) {
    data_start = .;
    *(.data .data.*)
    data_end = .;
  } > RAM AT > FLASH
  data_image = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(8) {
    bss_start = .;
    *(.bss .bss.* COMMON)
    bss_end = .;
  } > RAM

  heap_start = ALIGN(8);
  end = heap_start; /* newlib's semihosting library refers to it */
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  heap_end = stack_top - 32K;
}
