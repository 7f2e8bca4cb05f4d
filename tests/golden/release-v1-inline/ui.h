#pragma once
namespace ui {
struct Label {
  Label() : width(0) {}
  explicit Label(int wanted) : width(wanted) {}
  int width;
};
template <class T>
struct Holder {
  explicit Holder(const T& first) : item(new T(first)) {}
  T* item;
};
struct Unused {
  Unused() = default;
  int value = 0;
};
static inline int clamp_width(int width) {
  return width < 0 ? 0 : width;
}
Label* make_label();
}  // namespace ui
