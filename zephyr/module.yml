name: memcontract
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
