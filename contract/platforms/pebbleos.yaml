versions: ["4.9, August 2026"]
recognise: {all: [kernel_malloc, task_malloc]}
heap:
  - {model: pebble-instrumented, when: [task_malloc_with_pc]}
  - pebble
trial: {start: [heap_init, pool, memory, end, 0], take: [heap_malloc, pool, request, 0]}
heaps:
  # What is left of a process's segment after its stack, before its own code is loaded there.
  sdk2_app: {<<: &app {passed_to: heap_init, start: 2, end: 3, in: prv_app_start},
    given: {process_metadata_get_app_sdk_type: ProcessAppSDKType_Legacy2x, process_loader_load: 1}}
  sdk3_app: {<<: *app, given: {process_metadata_get_app_sdk_type: ProcessAppSDKType_Legacy3x, process_loader_load: 1}}
  sdk4_app: {<<: *app, given: {process_metadata_get_app_sdk_type: ProcessAppSDKType_4x, process_loader_load: 1}}
  worker_heap: {<<: *app, in: worker_manager_launch_new_worker_with_args, given: {process_loader_load: 1}}
  # Without sources.
  app: {from: __APP_RAM__, to: __APP_RAM_end__}
  worker: {from: __WORKER_RAM__, to: __WORKER_RAM_end__}
# The names are common, so all but applib's count only where the platform is listed.
allocators:
  applib_malloc: {arguments: 1, size: 1}
  applib_zalloc: {arguments: 1, size: 1, zeroes: true}
  applib_free: {arguments: 1, frees: 1}
  # The running app's or worker's heap, and the kernel's for any other task.
  task_malloc: {arguments: 1, size: 1, listed_only: true}
  task_malloc_check: {arguments: 1, size: 1, listed_only: true}
  task_zalloc: {arguments: 1, size: 1, zeroes: true, listed_only: true}
  task_zalloc_check: {arguments: 1, size: 1, zeroes: true, listed_only: true}
  task_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, listed_only: true}
  task_calloc_check: {arguments: 2, count: 1, size: 2, zeroes: true, listed_only: true}
  task_realloc: {arguments: 2, frees: 1, size: 2, listed_only: true}
  task_strdup: {arguments: 1, string: 1, listed_only: true}
  task_free: {arguments: 1, frees: 1, listed_only: true}
  task_malloc_with_pc: {arguments: 2, size: 1, listed_only: true}
  task_free_with_pc: {arguments: 2, frees: 1, listed_only: true}
  app_malloc: {arguments: 1, size: 1, listed_only: true}
  app_malloc_check: {arguments: 1, size: 1, listed_only: true}
  app_zalloc: {arguments: 1, size: 1, zeroes: true, listed_only: true}
  app_zalloc_check: {arguments: 1, size: 1, zeroes: true, listed_only: true}
  app_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, listed_only: true}
  app_calloc_check: {arguments: 2, count: 1, size: 2, zeroes: true, listed_only: true}
  app_realloc: {arguments: 2, frees: 1, size: 2, listed_only: true}
  app_strdup: {arguments: 1, string: 1, listed_only: true}
  app_free: {arguments: 1, frees: 1, listed_only: true}
  kernel_malloc: {arguments: 1, size: 1, from: pebbleos-kernel, listed_only: true}
  kernel_malloc_check: {arguments: 1, size: 1, from: pebbleos-kernel, listed_only: true}
  kernel_zalloc: {arguments: 1, size: 1, zeroes: true, from: pebbleos-kernel, listed_only: true}
  kernel_zalloc_check: {arguments: 1, size: 1, zeroes: true, from: pebbleos-kernel, listed_only: true}
  kernel_calloc: {arguments: 2, count: 1, size: 2, zeroes: true, from: pebbleos-kernel, listed_only: true}
  kernel_calloc_check: {arguments: 2, count: 1, size: 2, zeroes: true, from: pebbleos-kernel, listed_only: true}
  kernel_realloc: {arguments: 2, frees: 1, size: 2, from: pebbleos-kernel, listed_only: true}
  kernel_strdup: {arguments: 1, string: 1, from: pebbleos-kernel, listed_only: true}
  kernel_strdup_check: {arguments: 1, string: 1, from: pebbleos-kernel, listed_only: true}
  kernel_free: {arguments: 1, frees: 1, from: pebbleos-kernel, listed_only: true}
