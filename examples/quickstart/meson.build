# The same project with Meson.
project('quickstart', 'c', meson_version: '>=0.60')

memcontract = find_program('memcontract', native: true)
# The headers suit every target, so they need no entry in a cross file.
macros = run_command('pkg-config', '--variable=includedir', 'memcontract', check: true).stdout().strip()
contract = files('memcontract.yaml')

# Written while configuring, so that the build can be measured before anything is compiled.
configure_file(input: contract, output: 'budgets.h', command: [memcontract, 'header', '-c', '@INPUT@', '-o', '@OUTPUT@'])
add_project_arguments('-I' + macros, '-include', meson.current_build_dir() / 'budgets.h', language: 'c')

timer = static_library('timer', 'timer.c')

custom_target(
  'memcontract',
  output: 'memcontract',
  command: [memcontract, 'check', '-c', contract, '-p', meson.global_build_root(), '--skip', 'workloads'],
  depends: timer,
  build_by_default: true,
  build_always_stale: true,
  console: true,
)
