#include "ui.h"

ui::Label* ui::make_label() {
  return new Label;
}
