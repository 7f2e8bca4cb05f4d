// The functions with which an RTOS starts a task. Their source shows only that they store the task's
// function, since assembly calls it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace memcontract::code {

/// Arguments count from 0.
struct TaskStarter {
  std::string_view name;
  std::size_t function = 0;
  std::size_t argument = 0;  ///< what the task's function is given
};

/// Null for any other function.
inline const TaskStarter* find_task_starter(std::string_view name, std::size_t argument_count) {
  static constexpr auto starters = std::to_array<TaskStarter>({
      {.name = "xTaskCreate", .argument = 3},
      {.name = "xTaskCreateStatic", .argument = 3},
      {.name = "xTaskCreateAffinitySet", .argument = 3},
      {.name = "xTaskCreatePinnedToCore", .argument = 3},
      {.name = "xTaskCreateStaticPinnedToCore", .argument = 3},
      {.name = "osThreadNew", .argument = 1},
      {.name = "k_thread_create", .function = 3, .argument = 4},
  });
  const auto* found = std::ranges::find(starters, name, &TaskStarter::name);
  return found != starters.end() && found->argument < argument_count ? found : nullptr;
}

}  // namespace memcontract::code
