// An event emitter, and a button that inherits from it.
function Emitter() {
  this.listeners = {};
}
Emitter.prototype.on = function (name, listener) {
  (this.listeners[name] || (this.listeners[name] = [])).push(listener);
  return this;
};
Emitter.prototype.off = function (name, listener) {
  this.listeners[name] = this.listeners[name].filter(function (other) {
    return other !== listener;
  });
  if (!this.listeners[name].length) delete this.listeners[name];
};
Emitter.prototype.once = function (name, listener) {
  var self = this;
  return this.on(name, function wrapper() {
    self.off(name, wrapper);
    listener.apply(self, arguments);
  });
};
Emitter.prototype.emit = function (name) {
  var values = [];
  for (var i = 1; i < arguments.length; i++) values.push(arguments[i]);
  (this.listeners[name] || []).forEach(function (listener) {
    listener.apply(this, values);
  }, this);
};

function Button(pin) {
  Emitter.call(this);
  this.pin = pin;
}
Button.prototype = Object.create(Emitter.prototype);

var log = [];
function record(kind, event) {
  log.push(kind + this.pin + "@" + event.time);
  if (log.length > 6) log.shift();
}

var button = new Button(17);
button.on("press", record.bind(button, "down"));
for (var time = 0; time < 20; time++) {
  if (time % 4 === 0) button.once("release", record.bind(button, "up"));
  button.emit(time % 2 ? "release" : "press", { time: time });
}
log.join(" ");
