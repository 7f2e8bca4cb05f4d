"""How C++ firmware allocates, by the language and by its library. Whatever the choices, some input runs every site."""

from idiom import Idiom, fields

LANGUAGE = [
    Idiom(
        "new",
        {
            "widget.cpp": """
            #include <new>
            $definition
            void api_widget() { keep($new Widget); }
            """
        },
        sizes={"fields": fields("uint16_t x, y;"), "virtual": ["", "virtual void draw() {}"]},
        spellings={
            "definition": [
                "struct Widget { void *parent; $fields $virtual };",
                "struct Child { void *parent; };\nstruct Widget : Child { $fields $virtual };",
                "namespace ui { struct Widget { void *parent; $fields $virtual }; }\nusing ui::Widget;",
            ],
            "new": ["new", "new (std::nothrow)"],
        },
    ),
    Idiom(
        "array_cookie",
        {
            "cells.cpp": """
            struct Cell { $fields $destructor };
            static Cell *make_cells(size_t count) { return new Cell[count]; }
            void api_cells(uint8_t m) { Cell *cells = $request; keep(cells); $release }
            """
        },
        sizes={"destructor": ["", "~Cell() { keep(this); }"], "fields": fields("uint16_t value;")[:4]},
        flows={"release": ["delete[] cells;", ""]},
        spellings={"request": ["new Cell[m + 1u]", "make_cells(m + 1u)"]},
    ),
    Idiom(
        "constructors",
        {
            "codec.cpp": """
            class Buffer {
             public:
              explicit Buffer(size_t size) : data_(new uint8_t[size]) {}
              ~Buffer() { $release }
             private:
              uint8_t *data_;
            };
            class Codec {
             public:
              $constructor
             private:
              Buffer input_, output_;
            };
            void api_codec(uint16_t n) { $scopes }
            """
        },
        sizes={"input": [1, 4, 16], "output": [32, 33, 64]},
        flows={
            "release": ["delete[] data_;", "keep(data_);"],
            "scopes": ["Codec only(n);", "{ Codec first(n); } Codec second(n);", "Codec first(n); Codec second(n);"],
        },
        spellings={
            "constructor": [
                "explicit Codec(size_t size) : input_(size + $input), output_($output) {}",
                "Codec(size_t in, size_t out) : input_(in), output_(out) {}\n"
                "  explicit Codec(size_t size) : Codec(size + $input, $output) {}",
            ]
        },
    ),
    Idiom(
        "virtual_calls",
        {
            "sensor.cpp": """
            struct Sensor { virtual ~Sensor() {} virtual void start() {} $method };
            struct Compass $final : Sensor { $fields };
            struct Camera $final : Sensor {
              ~Camera() override { delete[] frame; }
              void start() override { frame = new uint8_t[$frame]; }
              uint8_t *frame = nullptr;
            };
            static Sensor *make_sensor(int mode) { if (mode == 2) return new Camera; return new Compass; }
            void api_sensor(int mode) { Sensor *sensor = make_sensor(mode); sensor->start(); $release }
            void api_default_sensor() { Sensor *sensor = make_sensor($default); sensor->start(); delete sensor; }
            """
        },
        sizes={"fields": fields("int16_t heading;"), "frame": [64, 96, 256]},
        flows={"release": ["delete sensor;", "keep(sensor);"], "default": [0, 2]},
        spellings={"method": ["", "virtual int rate() const { return 1; }"], "final": ["", "final"]},
    ),
]

LIBRARY = [
    Idiom(
        "unique_ptr",
        {
            "session.cpp": """
            #include <memory>
            struct Session { $fields std::unique_ptr<uint8_t[]> key; };
            static std::unique_ptr<Session> current;
            void api_session() {
              $reset
              auto session = $make;
              session->key = std::make_unique<uint8_t[]>($key);
              current = std::move(session);
            }
            """
        },
        sizes={"fields": fields("uint16_t id;"), "key": [16, 32, 33]},
        flows={"reset": ["current.reset();", "", "keep(current.release());"]},
        spellings={"make": ["std::make_unique<Session>()", "std::unique_ptr<Session>(new Session())"]},
    ),
    Idiom(
        "vector",
        {
            "track.cpp": """
            #include <vector>
            struct Point { $fields };
            static std::vector<Point> track;
            void api_track() { track.$append; }
            void api_smooth(uint8_t m) {
              std::vector<$sample> window;
              window.reserve(m + $spare);
              keep(window.data());
            }
            """
        },
        sizes={"fields": fields("int16_t x, y;"), "sample": ["uint8_t", "uint16_t", "uint32_t"], "spare": [1, 2, 16]},
        spellings={"append": ["push_back(Point{})", "emplace_back()", "insert(track.end(), Point{})"]},
    ),
    Idiom(
        "map",
        {
            "settings.cpp": """
            #include <map>
            struct Setting { $fields };
            static std::map<$key, Setting> settings;
            static uint16_t serial;
            void api_setting(int mode) {
              $evict
              $insert.value = mode;
            }
            """
        },
        sizes={"fields": fields("int32_t value;"), "key": ["uint16_t", "uint32_t", "uint64_t"]},
        flows={"evict": ["settings.clear();", "if (settings.size() == 3) settings.erase(settings.begin());", ""]},
        spellings={"insert": ["settings[serial++]", "settings.try_emplace(serial++).first->second"]},
    ),
    Idiom(
        "list",
        {
            "inbox.cpp": """
            #include <list>
            struct Mail { $fields };
            static std::list<Mail> inbox;
            void api_mail() {
              inbox.$append;
              if (inbox.size() > $depth) inbox.$drop;
            }
            """
        },
        sizes={"fields": fields("uint16_t sender;")},
        flows={"depth": [1, 2, 4, 6]},
        spellings={"append": ["push_back(Mail{})", "emplace_back()"], "drop": ["pop_front()", "erase(inbox.begin())"]},
    ),
    Idiom(
        "string",
        {
            "label.cpp": """
            #include <string>
            #include <utility>
            static void show($parameter text) { keep(const_cast<char *>($characters)); }
            void api_label(uint16_t n) {
              std::string text(n + $margin, ' ');
              show(text);
            }
            """
        },
        sizes={"margin": [0, 1, 8, 20]},
        flows={"parameter": ["const std::string &", "std::string"]},
        spellings={"characters": ["text.c_str()", "text.data()", "&text[0]"]},
    ),
    Idiom(
        "function",
        {
            "alarm.cpp": """
            #include <functional>
            struct Context { uint32_t words[$words]; };
            static std::function<void()> handler;
            void api_alarm() {
              Context context{};
              $reset
              $store
              handler();
            }
            """
        },
        sizes={"words": [1, 2, 3, 4, 8], "reply": [8, 12, 40]},
        flows={"reset": ["handler = nullptr;", ""]},
        spellings={
            "store": [
                "handler = [context] { keep(new char[$reply]); };",
                "auto ring = [context] { keep(new char[$reply]); };\n  handler = ring;",
            ]
        },
    ),
]

CXX_IDIOMS = LANGUAGE + LIBRARY
