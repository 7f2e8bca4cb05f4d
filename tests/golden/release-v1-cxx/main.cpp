#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ui {

struct Widget {
  Widget* parent;
  int16_t x, y;
};

struct Cell {
  ~Cell() { delete widget; }
  Widget* widget = nullptr;
};

struct Point {
  int16_t x, y;
};

struct Theme {
  uint32_t colours[4];
};

class Canvas {
 public:
  Canvas() : pixels_(new uint8_t[128]) {}
  void add(Point point) { path_.push_back(point); }

 private:
  std::unique_ptr<uint8_t[]> pixels_;
  std::vector<Point> path_;
};

}  // namespace ui

static std::unique_ptr<ui::Theme> theme;

ui::Widget* api_widget() {
  return new ui::Widget();
}

ui::Cell* api_cells(std::size_t count) {
  return new ui::Cell[count];
}

char* api_label() {
  return new char[48];
}

ui::Canvas* api_canvas() {
  auto* canvas = new ui::Canvas;
  canvas->add({0, 0});
  return canvas;
}

void api_theme() {
  theme = std::make_unique<ui::Theme>();
}
