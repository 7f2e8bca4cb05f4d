// A to-do list in an immutable store, with subscribers and a short history.
const reducers = {
  add: (state, { text }) => ({ ...state, next: state.next + 1, items: [...state.items, { id: state.next, text }] }),
  finish: (state, { id }) => ({
    ...state,
    items: state.items.map(item => (item.id === id ? { ...item, done: true } : item))
  }),
  sweep: state => ({ ...state, items: state.items.filter(({ done }) => !done) })
};

class Store {
  #history = [{ next: 0, items: [] }];
  #subscribers = new Set();

  get state() { return this.#history[0]; }
  subscribe(subscriber) {
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  }
  dispatch({ type, ...action }) {
    const state = Object.freeze(reducers[type]?.(this.state, action) ?? this.state);
    this.#history = [state, ...this.#history.slice(0, 3)];
    this.#subscribers.forEach(subscriber => subscriber(state));
  }
}

const store = new Store();
let view = "";
const stop = store.subscribe(({ items }) => {
  view = items.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`).join("\n");
});
for (let id = 0; id < 12; id++) {
  store.dispatch({ type: "add", text: `task ${id}` });
  if (id % 2) store.dispatch({ type: "finish", id });
  if (id % 5 === 4) store.dispatch({ type: "sweep" });
}
stop();
view.length;
