#pragma once

#include <cassert>

/// States a precondition or an invariant of the engine. Bad input never reaches one: it is refused
/// with an exception. Assertions are on unless NDEBUG is defined, so the sanitizer builds run them.
#define DBSCAN_ASSERT(condition) assert(condition)
