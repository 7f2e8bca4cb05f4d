#include "contract/heap_model.hpp"
