// A tree of user-interface widgets, written with classes.
class Widget {
  constructor({ id, padding = 1 } = {}) {
    Object.assign(this, { id, padding, parent: null });
  }
  get height() { return 2 * this.padding; }
  *[Symbol.iterator]() { yield this; }
}

class Label extends Widget {
  constructor(text, options) {
    super(options);
    this.text = text;
  }
  get height() { return super.height + 8; }
}

class Column extends Widget {
  constructor(...children) {
    super({ padding: 0 });
    this.children = children;
    for (const child of children) child.parent = this;
  }
  get height() { return this.children.reduce((sum, { height }) => sum + height, super.height); }
  *[Symbol.iterator]() {
    yield this;
    for (const child of this.children) yield* child;
  }
  static of(items) {
    return new Column(...items.map((text, i) => new Label(`${i + 1}. ${text}`, { id: text })));
  }
}

let screen;
for (const title of ["Settings", "Alarms", "About"]) {
  screen = new Column(new Label(title), Column.of(["Sound", "Light", "Units", "Back"]));
}
const byId = new Map([...screen].filter(widget => widget.id).map(widget => [widget.id, widget]));
`${screen.height} ${byId.get("Units").text}`;
