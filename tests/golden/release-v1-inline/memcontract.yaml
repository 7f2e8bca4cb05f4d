version: 1
targets:
  watch:
    build: build
apis:
  "ui::Label::Label": {}    # at most 0 bytes
  "ui::clamp_width": {}    # at most 0 bytes
  "ui::make_label": {}    # at most 4 bytes
