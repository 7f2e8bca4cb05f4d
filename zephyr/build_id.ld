/* Keeps the linker's build id in flash, where the recorder reads it. */
SECTION_PROLOGUE(.note.gnu.build-id,,)
{
  memcontract_build_id_note = .;
  KEEP(*(.note.gnu.build-id))
  memcontract_build_id_end = .;
} GROUP_LINK_IN(ROMABLE_REGION)
