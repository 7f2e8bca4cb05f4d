/* Adds the table of global constructors to the board's linker script. */
SECTIONS {
  .init_array : ALIGN(4) {
    constructors_start = .;
    KEEP(*(.init_array .init_array.*))
    constructors_end = .;
  } > FLASH
}
