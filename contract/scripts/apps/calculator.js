// A tokenizer, a recursive-descent parser and an evaluator for arithmetic.
function tokenize(text) {
  return text.match(/\d+(?:\.\d+)?|[a-z]+|\S/g);
}

function parse(tokens) {
  var at = 0;
  function primary() {
    var token = tokens[at++];
    if (token === undefined) throw new SyntaxError("unexpected end");
    if (token === "-") return { type: "-", left: { type: "number", value: 0 }, right: primary() };
    if (token === "(") {
      var inner = sum();
      if (tokens[at++] !== ")") throw new SyntaxError("expected )");
      return inner;
    }
    return isNaN(+token) ? { type: "name", name: token } : { type: "number", value: +token };
  }
  function binary(operators, operand) {
    return function () {
      var node = operand();
      while (operators.indexOf(tokens[at]) >= 0) node = { type: tokens[at++], left: node, right: operand() };
      return node;
    };
  }
  var sum = binary(["+", "-"], binary(["*", "/"], primary));
  return sum();
}

function evaluate(node, names) {
  switch (node.type) {
    case "number": return node.value;
    case "name": return names[node.name];
    case "+": return evaluate(node.left, names) + evaluate(node.right, names);
    case "-": return evaluate(node.left, names) - evaluate(node.right, names);
    case "*": return evaluate(node.left, names) * evaluate(node.right, names);
    default: return evaluate(node.left, names) / evaluate(node.right, names);
  }
}

["1 + 2 * 3", "(x - 1.5) * -(y + 4) / 2", "2 * (3 + "].map(function (text) {
  try {
    return evaluate(parse(tokenize(text)), { x: 4, y: 6 });
  } catch (error) {
    return error.message;
  }
}).join("; ");
