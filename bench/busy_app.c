/* Duktape on the host, allocating for as many rounds as its argument says. It knows nothing of the recorder.
 */
#include <duktape.h>

int main(int count, char** arguments) {
  duk_context* engine = duk_create_heap_default();
  duk_push_sprintf(
      engine,
      "var kept = [];"
      "for (var i = 0; i < %s; i++)"
      "  kept[i %% 2000] = JSON.parse(JSON.stringify({id: i, name: 'n' + i, list: [i, i + 1]}));",
      arguments[count - 1]);
  duk_eval(engine);
  duk_destroy_heap(engine);
  return 0;
}
