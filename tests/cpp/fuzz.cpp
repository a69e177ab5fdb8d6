#include <cstdlib>
#include <iostream>

#include "audit.hpp"
#include "random_problem.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Several leaves, and now and then enough rows for sketches.
  const std::size_t most_rows = size % 32 == 31 ? 1500 : 450;
  const std::string report = audit(problem_from_bytes({data, size}, most_rows));
  if (report.empty()) return 0;
  std::cerr << report << '\n';
  std::abort();
}
