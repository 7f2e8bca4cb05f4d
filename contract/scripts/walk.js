// Lists an object's properties, a line each: the name, and "f" with a function's length, "o" for an object or "v".
// It runs on the release's engine, in the oldest JavaScript that can do this.
(function (object, withInherited) {
  var text = "", from = object, names, value, i;
  while (from) {
    names = Object.getOwnPropertyNames ? Object.getOwnPropertyNames(from) : Object.keys(from);
    for (i = 0; i < names.length; i++) {
      try { value = object[names[i]]; } catch (error) { value = 0; }
      text += names[i] + " " + (typeof value == "function" ? "f" + (value.length | 0) : typeof value == "object" && value ? "o" : "v") + "\n";
    }
    from = withInherited && Object.getPrototypeOf(from);
    if (from === Object.prototype) break;
  }
  return text;
})
