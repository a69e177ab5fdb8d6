#pragma once

#include <doctest/doctest.h>

#include <stdexcept>

/// Checks that `call` throws std::invalid_argument, with `words` in its message.
#define CHECK_REFUSED(call, words) \
  CHECK_THROWS_WITH_AS((void)(call), doctest::Contains(words), std::invalid_argument)
