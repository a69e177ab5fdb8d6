#include <cstdlib>
#include <iostream>

#include "audit.hpp"
#include "random_problem.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Several leaves, and now and then enough rows for sketches.
  const std::size_t most_rows = size % 32 == 31 ? 1500 : 450;
  const Problem problem = problem_from_bytes({data, size}, most_rows);
  const bool has_features = size % 3 == 2;
  const std::string report =
      has_features ? audit_features(as_features(problem, data[size - 1])) : audit(problem);
  if (report.empty()) return 0;
  std::cerr << report << '\n';
  std::abort();
}
